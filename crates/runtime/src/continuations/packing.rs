//! Giving back the memory of stacks that lie idle.
//!
//! A stack takes at least a page and two page tables, and keeps every page that it has ever reached, while the
//! frames of a parked thread often fill less than half a page. So where frames cannot be [moved](super::moving), a
//! thread of the VM's, the *packer*, copies those of idle fibers to buffers and releases their stacks, as well as
//! unused ones. The frames go back to the same addresses when they are next needed.

use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use os::Account;
use parking_lot::{Condvar, Mutex};

use super::fiber::State;
use super::{Fiber, stacks};
use crate::objects::allocation::Generation;
use crate::threads::lifecycle;
use crate::{Cx, collection, vm};

/// The fibers that have parked on a stack, less those that the packer has seen to or is looking at.
static LISTED: Mutex<Vec<&'static Fiber>> = Mutex::new(Vec::new());
static GROWN: Condvar = Condvar::new();

/// Up to this many stacks are left alone, so a program with few virtual threads has no packer.
pub(super) const FEW: usize = 64;
/// A fiber is idle once it has not run for a period. Packing and unpacking it take a few microseconds.
const PERIOD: Duration = Duration::from_secs(2);
/// From this many stacks on, memory matters more.
const CROWD: usize = 1 << 17;
const CROWDED_PERIOD: Duration = Duration::from_millis(100);
/// How many fibers are locked at once, so that neighbours are released together.
const BATCH: usize = 128;

/// Tells the packer that this many stacks have memory now.
pub(super) fn note_growth(resident: usize) {
    static PACKER: Once = Once::new();
    if [FEW + 1, CROWD].contains(&resident) {
        let _listed = LISTED.lock();
        GROWN.notify_one();
        // If the system has no thread to spare, stacks just keep their memory.
        PACKER.call_once(|| _ = lifecycle::system_thread("Stack packer", 0, vm().flags).spawn(work));
    }
}

/// Lists a fiber that is about to park on its stack.
#[inline]
pub(super) fn list(fiber: &'static Fiber) {
    if !fiber.is_listed.replace(true) {
        LISTED.lock().push(fiber);
    }
}

fn work() {
    let cx = lifecycle::attach();
    loop {
        let mut fibers = cx.blocking(|| {
            let mut listed = LISTED.lock();
            GROWN.wait_while(&mut listed, |_| stacks::resident() <= FEW);
            GROWN.wait_for(&mut listed, if stacks::resident() < CROWD { PERIOD } else { CROWDED_PERIOD });
            std::mem::take(&mut *listed)
        });
        cx.blocking(stacks::release_idle);
        let idle: Vec<_> = fibers.extract_if(.., |fiber| !fiber.is_warm.swap(false, Relaxed)).collect();
        let mut heap_has_room = true;
        for batch in idle.chunks(BATCH) {
            heap_has_room = heap_has_room && batch.iter().all(|fiber| fiber.settle_if_idle(cx));
            cx.blocking(|| pack(batch, &mut fibers));
        }
        LISTED.lock().append(&mut fibers);
    }
}

/// Releases the stacks of those fibers that are still idle, and adds the others to `kept`.
fn pack(batch: &[&'static Fiber], kept: &mut Vec<&'static Fiber>) {
    let _account = Account::Stacks.enter();
    let mut packed_ones = Vec::new();
    for &fiber in batch {
        let Some(mut state) = fiber.state.try_lock().filter(|state| !matches!(**state, State::Active)) else {
            kept.push(fiber);
            continue;
        };
        fiber.is_listed.set(false);
        if let State::Settled { packed: packed @ None, .. } = &mut *state
            && let Some(stack) = fiber.stack.get()
        {
            *packed = Some(fiber.copy_frames(stacks::top(stack)));
            packed_ones.push((stack, fiber, state));
        }
    }
    // SAFETY: the frames have been copied, and the locks keep the fibers from being used meanwhile.
    unsafe { stacks::release(&mut packed_ones.iter_mut().map(|(stack, ..)| stack).collect::<Vec<_>>()) };
    packed_ones.into_iter().for_each(|(stack, fiber, _lock)| fiber.stack.set(Some(stack)));
}

impl Fiber {
    /// Says whether the heap had room.
    fn settle_if_idle(&self, cx: &mut Cx) -> bool {
        let attempt = |cx: &Cx| {
            let settle = |state: &mut State| {
                self.is_warm.load(Relaxed) || self.settle(cx, state, Generation::Young).is_some()
            };
            self.if_parked(&mut self.state.lock(), settle).unwrap_or(true)
        };
        attempt(cx) || {
            collection::collect_young(cx, "Idle Stacks");
            attempt(cx)
        }
    }

    fn copy_frames(&self, top: usize) -> Box<[u8]> {
        let bottom = self.stack_pointer.get();
        // SAFETY: the fiber is suspended, so this is the part of its stack that is in use.
        unsafe { std::slice::from_raw_parts(bottom as *const u8, top - bottom) }.into()
    }

    /// Puts the frames of a packed fiber back.
    pub(super) fn unpack(&self, frames: &[u8]) {
        let mut stack = self.stack.get().expect("a packed fiber keeps its addresses");
        stacks::make_resident(&mut stack);
        self.stack.set(Some(stack));
        // SAFETY: they came from there, and the stack is this fiber's.
        unsafe { frames.as_ptr().copy_to_nonoverlapping(self.stack_pointer.get() as *mut u8, frames.len()) }
    }
}
