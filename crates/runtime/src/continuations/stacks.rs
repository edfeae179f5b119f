//! The stacks that fibers run on.

use std::cell::Cell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub(super) use os::stack_pool::Stack;
use os::stack_pool::StackPool;
use os::{Account, KIB, MemoryError};
use parking_lot::Mutex;

use super::packing;
use crate::threads::stack;
use crate::{Cx, vm};

static POOL: StackPool = StackPool::new();
static UNUSED: Mutex<Unused> = Mutex::new(Unused { resident: Vec::new(), idle: 0, released: Vec::new() });
static RESIDENT: AtomicUsize = AtomicUsize::new(0);

/// The least that a stack with memory takes: a page, its page table and the guard's. What it takes beyond that is
/// not known.
const RESIDENT_SIZE: usize = 12 * KIB;
/// Stacks start at this many different pages of their address range, or all would share one set of the TLB,
/// and their page table entries one set of each cache.
const COLOUR_BITS: u32 = 6;
const COLOUR_STEP: usize = 4 * KIB;

struct Unused {
    /// Those with memory, the last used at the end.
    resident: Vec<Stack>,
    /// How many of them have not been taken since [`release_idle`].
    idle: usize,
    released: Vec<Stack>,
}

/// A stack with memory and a guard.
#[inline]
pub(super) fn take(cx: &Cx) -> Result<Stack, MemoryError> {
    spare(cx).take().map_or_else(take_shared, Ok)
}

fn take_shared() -> Result<Stack, MemoryError> {
    let mut unused = UNUSED.lock();
    if let Some(stack) = unused.resident.pop() {
        unused.idle = unused.idle.min(unused.resident.len());
        return Ok(stack);
    }
    let released = unused.released.pop();
    drop(unused);
    let mut stack =
        released.map_or_else(|| POOL.take(stack::fiber_size(vm().flags.thread_stack_size)), Ok)?;
    make_resident(&mut stack);
    Ok(stack)
}

/// Takes back a stack that has memory.
#[inline]
pub(super) fn put_back(cx: &Cx, stack: Stack) {
    if let Some(older) = spare(cx).replace(Some(stack)) {
        put_back_shared(older);
    }
}

pub(super) fn put_back_shared(stack: Stack) {
    UNUSED.lock().resident.push(stack);
}

#[inline]
fn spare(cx: &Cx) -> &Cell<Option<Stack>> {
    &cx.platform().mount.spare_stack
}

/// Where the first frame on a stack ends.
#[inline]
pub(super) fn top(stack: Stack) -> usize {
    let end = stack.usable().end;
    end - (end.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (usize::BITS - COLOUR_BITS)) * COLOUR_STEP
}

/// How many stacks have memory.
#[inline]
pub(super) fn resident() -> usize {
    RESIDENT.load(Relaxed)
}

/// Readies a new or released stack to be written.
#[cold]
pub(super) fn make_resident(stack: &mut Stack) {
    stack.keep_guard();
    Account::Stacks.charge(RESIDENT_SIZE);
    packing::note_growth(RESIDENT.fetch_add(1, Relaxed) + 1);
}

/// Gives back the memory of some resident stacks.
///
/// # Safety
/// Nothing needs their content.
pub(super) unsafe fn release(stacks: &mut [&mut Stack]) {
    // SAFETY: the caller's contract.
    unsafe { os::stack_pool::release(stacks) };
    Account::Stacks.credit(stacks.len() * RESIDENT_SIZE);
    RESIDENT.fetch_sub(stacks.len(), Relaxed);
}

/// Releases resident stacks that nobody has, and keeps their addresses for later.
pub(super) fn retire(mut stacks: Vec<Stack>) {
    // SAFETY: nobody has them.
    unsafe { release(&mut stacks.iter_mut().collect::<Vec<_>>()) };
    UNUSED.lock().released.append(&mut stacks);
}

/// Releases the stacks that have been unused since the last call.
pub(super) fn release_idle() {
    let mut unused = UNUSED.lock();
    let count = unused.idle;
    let idle = unused.resident.drain(..count).collect();
    unused.idle = unused.resident.len();
    drop(unused);
    retire(idle);
}
