//! A stack with its thread record, and the states that it goes through.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

use os::stack_pool::StackPool;
use parking_lot::Mutex;

use super::{packing, settling};
use crate::monitors::MAX_OWNER;
use crate::registry::Registry;
use crate::threads::stack;
use crate::{Cx, Raw, Thread, vm};

static FIBERS: Registry<Fiber> = Registry::new();
static STACKS: StackPool = StackPool::new();
static FREE: Mutex<Vec<&'static Fiber>> = Mutex::new(Vec::new());

/// The [id](Thread::id) of the first fiber. Linux has no more system threads than there are ids below it.
const FIRST_ID: u32 = (1 << 22) + 1;
/// Stacks start at this many different pages of their address range, or all would share one set of the TLB,
/// and their page table entries one set of each cache.
const COLOURS: usize = 64;
const COLOUR_STEP: usize = 4 << 10;

/// The frames of this many stacks are taken to stay in the cache. Of others, this many bytes are prefetched.
const CACHED_STACKS: u32 = 64;
const PREFETCHED: usize = 1536;
const CACHE_LINE: usize = 64;

/// What a fiber is used for, and where its frames and references are.
pub(super) enum State {
    /// Unused, and without memory.
    Released,
    /// Unused.
    Free,
    /// Its frames are roots. It is mounted, [parked](Fiber::is_parked), or a carrier's spare.
    Active,
    /// Its references are in the heap. If it is packed, its frames are in `packed`.
    Settled { packed: Option<Box<[u8]>>, holds_monitors: bool },
}

/// What a continuation runs on. It is recycled with its stack, and never freed.
#[repr(align(64))] // Neighbours run on different carriers.
pub(crate) struct Fiber {
    pub thread: Thread,
    /// Never held across a safepoint.
    pub(super) state: Mutex<State>,
    /// Whether it is active and suspended. Whoever clears this has the fiber, so a switch need not take the lock.
    is_parked: AtomicBool,
    /// How many collections it has been parked for.
    pub(super) age: AtomicU8,
    pub(super) stack: Range<usize>,
    /// Where it is suspended.
    pub(super) stack_pointer: Cell<usize>,
    /// Where the stack that mounted it is suspended.
    pub(super) parent_stack_pointer: Cell<usize>,
    /// A weak reference to its `StackChunk`, once it has yielded.
    pub(super) chunk: AtomicU32,
    /// Whether it is on the list that minor collections look at.
    pub(super) is_watched: AtomicBool,
    /// Whether it has been used since the packer last looked.
    pub(super) is_warm: AtomicBool,
}

// SAFETY: the cells are used by the thread that has mounted the fiber, or else under the lock.
unsafe impl Sync for Fiber {}

/// Why there is no fiber to be had.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error(transparent)]
    Memory(#[from] os::MemoryError),
    #[error("{} are alive already", MAX_OWNER - FIRST_ID + 1)]
    TooMany,
}

impl Fiber {
    /// An unused fiber, claimed for mounting.
    pub(super) fn acquire(cx: &Cx) -> Result<&'static Self, Refusal> {
        if let Some(spare) = cx.platform().mount.spare.take() {
            return Ok(spare);
        }
        let recycled = FREE.lock().pop();
        let fiber = recycled.map_or_else(Self::create, Ok)?;
        let state = &mut *fiber.state.lock();
        if let State::Released = std::mem::replace(state, State::Active) {
            packing::note_resident(fiber);
        }
        settling::watch(fiber);
        Ok(fiber)
    }

    #[cold]
    fn create() -> Result<&'static Self, Refusal> {
        static CREATED: AtomicU32 = AtomicU32::new(0);
        let _account = os::Account::Stacks.enter();
        let count_one = |created| (created <= MAX_OWNER - FIRST_ID).then_some(created + 1);
        CREATED.fetch_update(Relaxed, Relaxed, count_one).map_err(|_| Refusal::TooMany)?;
        let stack = STACKS.take(stack::fiber_size(vm().flags.thread_stack_size));
        let stack = stack.inspect_err(|_| _ = CREATED.fetch_sub(1, Relaxed))?;
        let (_, fiber) = FIBERS.acquire(|index| Self {
            thread: Thread::new(FIRST_ID + index),
            state: Mutex::new(State::Released),
            is_parked: AtomicBool::new(false),
            age: AtomicU8::new(0),
            stack,
            stack_pointer: Cell::new(0),
            parent_stack_pointer: Cell::new(0),
            chunk: AtomicU32::new(0),
            is_watched: AtomicBool::new(false),
            is_warm: AtomicBool::new(false),
        });
        fiber.thread.adopt_stack(fiber.stack.clone());
        Ok(fiber)
    }

    /// Takes a suspended fiber, for mounting.
    #[inline]
    pub(super) fn claim(&'static self, cx: &Cx) {
        self.prefetch_frames();
        if !self.is_parked.swap(false, Acquire) {
            let state = &mut *self.state.lock();
            self.reactivate(cx, state);
            assert!(self.is_parked.swap(false, Acquire), "the fiber is not suspended");
        }
    }

    /// Among many threads the frames are not in the cache, and returning through them would miss one at a time.
    #[inline]
    fn prefetch_frames(&self) {
        if self.index() >= CACHED_STACKS {
            let record = std::ptr::from_ref(self).addr();
            (record..record + size_of::<Self>()).step_by(CACHE_LINE).for_each(os::prefetch);
            let bottom = self.stack_pointer.get();
            (bottom..self.top().min(bottom + PREFETCHED)).step_by(CACHE_LINE).for_each(os::prefetch);
        }
    }

    /// Brings a settled fiber back to being parked.
    pub(super) fn reactivate(&'static self, cx: &Cx, state: &mut State) {
        if let State::Settled { packed, .. } = state {
            if let Some(frames) = packed.take() {
                self.unpack(&frames);
                packing::note_resident(self);
            }
            self.unsettle(cx);
            *state = State::Active;
            settling::watch(self);
            self.park();
        }
    }

    /// Runs `work` if the fiber is parked, and keeps it so meanwhile. `state` is from its lock.
    pub(super) fn if_parked<T>(&self, state: &mut State, work: impl FnOnce(&mut State) -> T) -> Option<T> {
        self.is_parked.swap(false, Acquire).then(|| {
            let result = work(state);
            self.is_parked.store(matches!(state, State::Active), Release);
            result
        })
    }

    #[inline]
    fn park(&self) {
        self.age.store(0, Relaxed);
        self.is_warm.store(true, Relaxed);
        self.is_parked.store(true, Release);
    }

    /// Takes back a fiber that has just been unmounted.
    #[inline]
    pub(super) fn put_down(&'static self, cx: &Cx) {
        if !self.thread.top_frame.get().is_null() {
            return self.park();
        }
        self.chunk.store(0, Relaxed);
        self.is_warm.store(true, Relaxed);
        // Native code may have left it the owner of a monitor, which its next user must not inherit.
        if self.thread.mount.forget_pins() {
            *self.state.lock() = State::Free;
        } else if let Some(older) = cx.platform().mount.spare.replace(Some(self)) {
            *older.state.lock() = State::Free;
            older.recycle();
        }
    }

    pub(super) fn recycle(&'static self) {
        FREE.lock().push(self);
    }

    pub(super) fn all() -> impl Iterator<Item = &'static Self> {
        FIBERS.iter().map(|(_, fiber)| fiber)
    }

    #[inline]
    pub(super) fn at(index: u32) -> &'static Self {
        FIBERS.get(index)
    }

    /// The fiber that has this id, if it is a fiber's.
    #[inline]
    pub(crate) fn with_id(id: u32) -> Option<&'static Self> {
        id.checked_sub(FIRST_ID).map(Self::at)
    }

    pub(super) fn index(&self) -> u32 {
        self.thread.own_id - FIRST_ID
    }

    /// Where its first frame ends.
    pub(super) fn top(&self) -> usize {
        self.stack.end - self.index() as usize % COLOURS * COLOUR_STEP
    }

    #[inline]
    pub(super) fn chunk<'a>(&self, cx: &'a Cx) -> Option<Raw<'a>> {
        // SAFETY: each collection updates the reference.
        unsafe { cx.raw(self.chunk.load(Relaxed)) }
    }
}
