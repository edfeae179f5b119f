//! The blocks of `Unsafe.allocateMemory`, by the call that asked for them.
//!
//! Every large block is recorded. Small ones are sampled, so that most calls walk no stack and take no lock: about
//! one for each [`INTERVAL`] bytes is recorded, and stands for that many.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use os::KIB;
use parking_lot::Mutex;
use runtime::Cx;

use crate::holders::is_library;
use crate::text::printable;

const INTERVAL: usize = 16 * KIB;
/// How far down the stack the program's own code is looked for.
const MOST_FRAMES: usize = 16;

struct Block {
    size: usize,
    site: Box<str>,
    /// Whether it is the content of a direct buffer.
    is_buffer: bool,
}

impl Block {
    fn is_sample(&self) -> bool {
        self.size < INTERVAL
    }

    /// The bytes that it stands for.
    fn weight(&self) -> usize {
        self.size.max(INTERVAL)
    }
}

static BLOCKS: Mutex<BTreeMap<usize, Block>> = Mutex::new(BTreeMap::new());
/// How many recorded blocks have each hash of an address.
static FILTER: [AtomicU32; 1024] = [const { AtomicU32::new(0) }; _];

thread_local! {
    static RANDOM: Cell<u64> = const { Cell::new(0) };
}

fn scatter(number: u64) -> usize {
    (number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize
}

fn filter_entry(address: usize) -> &'static AtomicU32 {
    &FILTER[scatter(address as u64) % FILTER.len()]
}

/// The calling thread has just been given a block.
#[inline]
pub fn allocated(cx: &Cx, address: usize, size: usize) {
    RANDOM.set(RANDOM.get().wrapping_add(address as u64 | 1).rotate_left(23).wrapping_mul(5));
    if scatter(RANDOM.get()) % INTERVAL < size {
        record(cx, address, size);
    }
}

/// A block is about to be freed.
#[inline]
pub fn freed(address: usize) {
    if filter_entry(address).load(Relaxed) != 0 && BLOCKS.lock().remove(&address).is_some() {
        filter_entry(address).fetch_sub(1, Relaxed);
    }
}

#[cold]
fn record(cx: &Cx, address: usize, size: usize) {
    let (mut site, mut is_buffer, mut frames) = (None, false, 0);
    cx.walk_stack(|frame| {
        let holder = frame.method.holder;
        is_buffer |= holder.name == "java/nio/DirectByteBuffer";
        if !is_library(holder) || site.is_none() && !holder.name.ends_with(b"/Unsafe") {
            site = Some(frame);
        }
        frames += 1;
        if is_library(holder) && frames < MOST_FRAMES {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    let site = site.map_or_else(|| "native code".into(), |frame| frame.to_string().into());
    if BLOCKS.lock().insert(address, Block { size, site, is_buffer }).is_none() {
        filter_entry(address).fetch_add(1, Relaxed);
    }
}

/// What the recorded blocks of one kind add up to.
#[derive(Default)]
pub(super) struct Summary {
    /// The bytes of the large blocks.
    pub large: usize,
    pub large_resident: usize,
    /// The bytes of each site, and whether that is an estimate.
    pub sites: BTreeMap<String, (usize, bool)>,
}

pub(super) fn summarise(buffers: bool) -> Summary {
    let mut summary = Summary::default();
    for (&address, block) in BLOCKS.lock().iter().filter(|(_, block)| block.is_buffer == buffers) {
        let site = summary.sites.entry(printable(&block.site)).or_default();
        *site = (site.0 + block.weight(), site.1 || block.is_sample());
        if !block.is_sample() {
            summary.large += block.size;
            summary.large_resident += os::regions::resident(address..address + block.size);
        }
    }
    summary
}
