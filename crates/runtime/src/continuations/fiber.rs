//! A stack with its thread record, and the states that it goes through.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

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
/// Stacks start at this many different pages of their address range, or all would share one set of the TLB.
const COLOURS: usize = 16;
const COLOUR_STEP: usize = 4 << 10;

/// What a fiber is used for, and where its frames and references are.
pub(super) enum State {
    /// Unused, and without memory.
    Released,
    /// Unused.
    Free,
    /// It runs, or has mounted another.
    Mounted,
    /// It has yielded, this many collections ago.
    Parked { collections: u8 },
    /// Its references are in the heap. If it is packed, its frames are in `packed`.
    Settled { packed: Option<Box<[u8]>>, holds_monitors: bool },
}

/// What a continuation runs on. It is recycled with its stack, and never freed.
pub(crate) struct Fiber {
    pub thread: Thread,
    /// Never held across a safepoint.
    pub(super) state: Mutex<State>,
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
        let recycled = cx.platform().mount.spare.take().or_else(|| FREE.lock().pop());
        let fiber = recycled.map_or_else(Self::create, Ok)?;
        let state = &mut *fiber.state.lock();
        if let State::Released = std::mem::replace(state, State::Mounted) {
            packing::note_resident(fiber);
        }
        fiber.note_use();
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

    /// Makes a suspended fiber ready for mounting.
    pub(super) fn claim(&'static self, cx: &Cx) {
        let state = &mut *self.state.lock();
        assert!(self.restore(cx, state), "the fiber is not suspended");
        *state = State::Mounted;
    }

    /// Brings a suspended fiber back to being just parked. Says whether it is one.
    #[inline]
    pub(super) fn restore(&'static self, cx: &Cx, state: &mut State) -> bool {
        match state {
            State::Parked { .. } => {}
            State::Settled { packed, .. } => {
                if let Some(frames) = packed.take() {
                    self.unpack(&frames);
                    packing::note_resident(self);
                }
                self.unsettle(cx);
                *state = State::Parked { collections: 0 };
            }
            State::Released | State::Free | State::Mounted => return false,
        }
        self.note_use();
        true
    }

    #[inline]
    fn note_use(&'static self) {
        self.is_warm.store(true, Relaxed);
        if !self.is_watched.load(Relaxed) {
            settling::watch(self);
        }
    }

    /// Takes back a fiber that has just been unmounted.
    pub(super) fn put_down(&'static self, cx: &Cx) {
        if !self.thread.top_frame.get().is_null() {
            *self.state.lock() = State::Parked { collections: 0 };
            return;
        }
        self.chunk.store(0, Relaxed);
        *self.state.lock() = State::Free;
        // Native code may have left it the owner of a monitor, which its next user must not inherit.
        if !self.thread.mount.forget_pins() {
            cx.platform().mount.spare.replace(Some(self)).inspect(|older| older.recycle());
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
