//! Giving back the memory of stacks that lie idle.
//!
//! A stack takes at least a page and a page table, and keeps every page that it has ever reached, while the
//! frames of a parked thread often fill less than half a page. So a thread of the VM's, the *packer*, copies the
//! frames of idle fibers to buffers and releases their stacks, as well as those of unused fibers. The frames go
//! back to the same addresses when they are next needed.

use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use os::{Account, KIB};
use parking_lot::{Condvar, Mutex};

use super::Fiber;
use super::fiber::State;
use crate::threads::lifecycle;
use crate::{Cx, collection, vm};

/// The fibers whose stacks have memory, less those that the packer is looking at.
static RESIDENT: Mutex<Vec<&'static Fiber>> = Mutex::new(Vec::new());
static GROWN: Condvar = Condvar::new();

/// Up to this many stacks are left alone, so a program with few virtual threads has no packer.
const FEW: usize = 64;
/// A fiber is idle once it has not run for a period. Packing and unpacking it take a few microseconds.
const PERIOD: Duration = Duration::from_secs(2);
/// From this many stacks on, memory matters more.
const CROWD: usize = 1 << 17;
const CROWDED_PERIOD: Duration = Duration::from_millis(100);
/// How many fibers are locked at once, so that neighbours are released together.
const BATCH: usize = 128;
/// The least that a stack with memory takes: a page and a page table. What it takes beyond that is not known.
const RESIDENT_SIZE: usize = 8 * KIB;

/// Lists a fiber whose stack is about to be written.
#[cold]
pub(super) fn note_resident(fiber: &'static Fiber) {
    static PACKER: Once = Once::new();
    Account::Stacks.charge(RESIDENT_SIZE);
    let mut resident = RESIDENT.lock();
    resident.push(fiber);
    if [FEW + 1, CROWD].contains(&resident.len()) {
        GROWN.notify_one();
        // If the system has no thread to spare, stacks just keep their memory.
        PACKER.call_once(|| _ = lifecycle::system_thread("Stack packer", 0, vm().flags).spawn(work));
    }
}

fn work() {
    let cx = lifecycle::attach();
    loop {
        let mut fibers = cx.blocking(|| {
            let mut resident = RESIDENT.lock();
            GROWN.wait_while(&mut resident, |resident| resident.len() <= FEW);
            let period = if resident.len() < CROWD { PERIOD } else { CROWDED_PERIOD };
            GROWN.wait_for(&mut resident, period);
            std::mem::take(&mut *resident)
        });
        let idle: Vec<_> = fibers.extract_if(.., |fiber| !fiber.is_warm.swap(false, Relaxed)).collect();
        let mut heap_has_room = true;
        for batch in idle.chunks(BATCH) {
            heap_has_room = heap_has_room && batch.iter().all(|fiber| fiber.settle_if_idle(cx));
            cx.blocking(|| pack(batch, &mut fibers));
        }
        RESIDENT.lock().append(&mut fibers);
    }
}

/// Releases the stacks of those fibers that are still idle, and adds the others to `kept`.
fn pack(batch: &[&'static Fiber], kept: &mut Vec<&'static Fiber>) {
    let _account = Account::Stacks.enter();
    let (mut locks, mut stacks) = (Vec::new(), Vec::new());
    for &fiber in batch {
        let Some(mut state) = fiber.state.try_lock() else {
            kept.push(fiber);
            continue;
        };
        match &mut *state {
            State::Free => *state = State::Released,
            State::Settled { packed, .. } => *packed = Some(fiber.copy_frames()),
            State::Released | State::Active => {
                kept.push(fiber);
                continue;
            }
        }
        locks.push(state);
        stacks.push(fiber.stack.clone());
    }
    // SAFETY: the frames have been copied, and the locks keep the fibers from being used meanwhile.
    unsafe { os::stack_pool::release(&mut stacks) };
    Account::Stacks.credit(stacks.len() * RESIDENT_SIZE);
}

impl Fiber {
    /// Says whether the heap had room.
    fn settle_if_idle(&self, cx: &mut Cx) -> bool {
        let attempt = |cx: &Cx| {
            let settle = |state: &mut State| self.is_warm.load(Relaxed) || self.settle(cx, state).is_some();
            self.if_parked(&mut self.state.lock(), settle).unwrap_or(true)
        };
        attempt(cx) || {
            collection::collect_young(cx, "Idle Stacks");
            attempt(cx)
        }
    }

    fn copy_frames(&self) -> Box<[u8]> {
        let bottom = self.stack_pointer.get();
        // SAFETY: the fiber is suspended, so this is the part of its stack that is in use.
        unsafe { std::slice::from_raw_parts(bottom as *const u8, self.top() - bottom) }.into()
    }

    /// Puts the frames of a packed fiber back.
    pub(super) fn unpack(&self, frames: &[u8]) {
        // SAFETY: they came from there, and the stack is this fiber's.
        unsafe { frames.as_ptr().copy_to_nonoverlapping(self.stack_pointer.get() as *mut u8, frames.len()) }
    }
}
