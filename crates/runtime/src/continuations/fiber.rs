//! A thread record with its frames, and the states that it goes through.

use std::cell::Cell;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};

use os::CACHE_LINE;
use parking_lot::Mutex;

use super::moving::Bare;
use super::stacks::{self, Stack};
use super::{packing, settling};
use crate::monitors::MAX_OWNER;
use crate::registry::Registry;
use crate::{Cx, Raw, Thread};

static FIBERS: Registry<Fiber> = Registry::new();
static FREE: Mutex<Vec<&'static Fiber>> = Mutex::new(Vec::new());

/// The [id](Thread::id) of the first fiber. Linux has no more system threads than there are ids below it.
const FIRST_ID: u32 = (1 << 22) + 1;

/// The frames of this many fibers are taken to stay in the cache. Of others, this many bytes are prefetched.
const CACHED_FIBERS: u32 = 64;
const PREFETCHED: usize = 1536;

/// How many fibers ahead a walk over many prefetches each step.
const LOOK_AHEAD: usize = 6;

/// What a fiber is used for, and where its frames and references are.
pub(super) enum State {
    /// Unused.
    Free,
    /// Its frames are roots. It is mounted, [parked](Fiber::is_parked), or a carrier's spare.
    Active,
    /// Its references are in the heap. If it is packed, its frames are in `packed`.
    Settled { packed: Option<Box<[u8]>>, holds_monitors: bool },
}

/// What a continuation runs on. It is recycled, and never freed.
#[repr(align(64))] // Neighbours run on different carriers.
pub(crate) struct Fiber {
    pub thread: Thread,
    /// Never held across a safepoint.
    pub(super) state: Mutex<State>,
    /// Whether it is active and suspended. Whoever clears this has the fiber, so a switch need not take the lock.
    is_parked: AtomicBool,
    /// How many collections it has been parked for.
    pub(super) age: AtomicU8,
    /// How many cache lines from `stack_pointer` up are worth prefetching.
    lines_in_use: AtomicU8,
    /// It has none while it is unused, or its frames have been [moved](super::moving), or it runs on its parent's.
    pub(super) stack: Cell<Option<Stack>>,
    pub(super) bare: Bare,
    /// Where the frames of a suspended fiber start.
    pub(super) stack_pointer: Cell<usize>,
    /// Where the stack that mounted it is suspended.
    pub(super) parent_stack_pointer: Cell<usize>,
    /// A weak reference to its `StackChunk`, once it has yielded.
    pub(super) chunk: AtomicU32,
    /// Whether it is on the list that minor collections look at.
    pub(super) is_watched: AtomicBool,
    /// Whether it is on the list that only full collections look at.
    pub(super) is_set_aside: AtomicBool,
    /// Whether it is on the packer's list.
    pub(super) is_listed: Cell<bool>,
    /// Whether it has been used since the packer last looked.
    pub(super) is_warm: AtomicBool,
}

// SAFETY: the cells are used by the thread that has mounted the fiber, or else under the lock.
unsafe impl Sync for Fiber {}
// SAFETY: as above.
unsafe impl Send for Fiber {}

/// Why there is no fiber to be had.
#[derive(Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error(transparent)]
    Memory(#[from] os::MemoryError),
    #[error("{} are alive already", MAX_OWNER - FIRST_ID + 1)]
    TooMany,
}

impl Fiber {
    /// An unused fiber, claimed for mounting, and its stack.
    #[inline]
    pub(super) fn acquire(cx: &Cx) -> Result<(&'static Self, Stack), Refusal> {
        let stack = stacks::take(cx)?;
        let fiber = cx.platform().mount.spare.take().map_or_else(Self::activate_one, Ok);
        let fiber = fiber.inspect_err(|_| stacks::put_back(cx, stack))?;
        fiber.adopt(stack);
        Ok((fiber, stack))
    }

    fn activate_one() -> Result<&'static Self, Refusal> {
        let mut free = FREE.lock();
        let recycled = free.pop();
        // Threads tend to start in crowds.
        if let [.., later, next] = free[..] {
            later.prefetch_record();
            next.prefetch_buffer();
        }
        drop(free);
        let fiber = recycled.map_or_else(Self::create, Ok)?;
        let state = &mut *fiber.state.lock();
        *state = State::Active;
        settling::watch(fiber);
        Ok(fiber)
    }

    #[cold]
    fn create() -> Result<&'static Self, Refusal> {
        static CREATED: AtomicU32 = AtomicU32::new(0);
        let _account = os::Account::Stacks.enter();
        let count_one = |created| (created <= MAX_OWNER - FIRST_ID).then_some(created + 1);
        CREATED.fetch_update(Relaxed, Relaxed, count_one).map_err(|_| Refusal::TooMany)?;
        let (_, fiber) = FIBERS.acquire(|index| Self {
            thread: Thread::new(FIRST_ID + index),
            state: Mutex::new(State::Free),
            is_parked: AtomicBool::new(false),
            age: AtomicU8::new(0),
            lines_in_use: AtomicU8::new(0),
            stack: Cell::new(None),
            bare: Bare::default(),
            stack_pointer: Cell::new(0),
            parent_stack_pointer: Cell::new(0),
            chunk: AtomicU32::new(0),
            is_watched: AtomicBool::new(false),
            is_set_aside: AtomicBool::new(false),
            is_listed: Cell::new(false),
            is_warm: AtomicBool::new(false),
        });
        Ok(fiber)
    }

    #[inline]
    pub(super) fn adopt(&self, stack: Stack) {
        self.stack.set(Some(stack));
        self.thread.adopt_stack(stack.usable());
    }

    /// Takes the suspended fiber with this index, for mounting.
    #[inline]
    pub(super) fn claim(cx: &Cx, index: u32) -> &'static Self {
        let fiber = Self::at(index);
        if index >= CACHED_FIBERS {
            fiber.prefetch_record();
            fiber.prefetch_frames();
        }
        if !fiber.is_parked.swap(false, Acquire) {
            let state = &mut *fiber.state.lock();
            fiber.reactivate(cx, state);
            assert!(fiber.is_parked.swap(false, Acquire), "the fiber is not suspended");
        }
        fiber
    }

    /// Among many threads the frames are not in the cache, and returning through them would miss one at a time.
    #[inline]
    fn prefetch_frames(&self) {
        (self.stack_pointer.get()..)
            .step_by(CACHE_LINE)
            .take(self.lines_in_use.load(Relaxed).into())
            .for_each(os::prefetch);
    }

    /// Goes through a list of fibers, for a pass that reads their records and perhaps their frames. The world is stopped.
    pub(super) fn walk(
        fibers: Vec<&'static Self>,
        reads_frames: bool,
    ) -> impl Iterator<Item = &'static Self> {
        (0..fibers.len()).map(move |index| {
            match fibers.get(index + 2 * LOOK_AHEAD) {
                Some(later) if reads_frames => {
                    later.prefetch_record();
                    fibers[index + LOOK_AHEAD].prefetch_frames();
                }
                Some(later) => os::prefetch(later.chunk.as_ptr().addr()),
                None => {}
            }
            fibers[index]
        })
    }

    #[inline]
    fn prefetch_record(&self) {
        let record = std::ptr::from_ref(self).addr();
        (record..record + size_of::<Self>()).step_by(CACHE_LINE).for_each(os::prefetch);
    }

    /// Brings a settled fiber back to being parked.
    pub(super) fn reactivate(&'static self, cx: &Cx, state: &mut State) {
        if let State::Settled { packed, .. } = state {
            if let Some(frames) = packed.take() {
                self.unpack(&frames);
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
    fn park(&'static self) {
        if self.stack.get().is_some() {
            packing::list(self);
        }
        self.age.store(0, Relaxed);
        self.is_warm.store(true, Relaxed);
        self.is_parked.store(true, Release);
    }

    /// Takes back a fiber that has just been unmounted.
    #[inline]
    pub(super) fn put_down(&'static self, cx: &Cx) {
        if !self.thread.top_frame.get().is_null() {
            self.vacate_stack(cx);
            self.bare_link().inspect(|link| self.stack_pointer.set(link.addr()));
            let size = self
                .stack
                .get()
                .map_or_else(|| self.moved_size(), |stack| stacks::top(stack) - self.stack_pointer.get());
            self.lines_in_use.store(size.min(PREFETCHED).div_ceil(CACHE_LINE) as u8, Relaxed);
            return self.park();
        }
        self.stack.take().inspect(|&stack| stacks::put_back(cx, stack));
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
        self.trim_buffer(size_of::<Self>());
        FREE.lock().push(self);
    }

    /// Frees the small buffers that unused fibers keep for their next frames.
    pub(crate) fn trim_unused() {
        FREE.lock().iter().for_each(|fiber| fiber.trim_buffer(0));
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

    #[inline]
    pub(super) fn chunk<'a>(&self, cx: &'a Cx) -> Option<Raw<'a>> {
        // SAFETY: each collection updates the reference.
        unsafe { cx.raw(self.chunk.load(Relaxed)) }
    }
}
