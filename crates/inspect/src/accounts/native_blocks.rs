//! The blocks of `Unsafe.allocateMemory`, by the call that asked for them.
//!
//! Only [samples](os::blocks) are recorded.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use os::blocks::{self, SAMPLING_INTERVAL};
use parking_lot::Mutex;
use runtime::Cx;

use crate::holders::is_library;
use crate::text::printable;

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
        self.size < SAMPLING_INTERVAL
    }

    /// The bytes that it stands for.
    fn weight(&self) -> usize {
        self.size.max(SAMPLING_INTERVAL)
    }
}

static BLOCKS: Mutex<BTreeMap<usize, Block>> = Mutex::new(BTreeMap::new());

/// A block is about to be freed.
#[inline]
pub fn freed(address: usize) {
    if blocks::may_be_marked(address) && BLOCKS.lock().remove(&address).is_some() {
        blocks::unmark(address);
    }
}

/// The calling thread has just been given a block that is a sample.
#[cold]
pub fn record(cx: &Cx, address: usize, size: usize) {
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
        blocks::mark(address);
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
