//! Where one thread puts what it promotes, or [pretenures](crate::pretenuring).
//!
//! It bumps a pointer through a hole. When an object does not fit, it goes on to the smallest kind of hole that has room,
//! and last to old's top. So a compact old is filled in order, and a swept one hole by hole.
//!
//! All that a thread holds counts as used, until it is given back.

use std::ops::Range;

use os::KIB;

use super::FreeList;
use super::holes::{CLASSES, Chain, class_of};
use crate::object::Header;
use crate::space::Buffer;
use crate::spaces::Spaces;

/// How much is taken at once from a large hole, or from the top.
const BUFFER_SIZE: usize = 64 * KIB;
/// With this much left, a buffer is kept, and an object that does not fit goes elsewhere.
const WORTH_KEEPING: usize = 512;
/// A hole that has been too small for this many objects of its class is passed over.
const MOST_REFUSALS: u8 = 4;

#[derive(Default)]
pub(crate) struct Promoter {
    pub buffer: Buffer,
    chains: [Chain; CLASSES],
    /// The classes that the free list has run out of.
    is_exhausted: [bool; CLASSES],
    refusals: [u8; CLASSES],
    /// The bytes that it has left as gaps.
    wasted: usize,
}

impl Promoter {
    /// Memory for an object that does not fit the buffer.
    #[inline(never)]
    pub fn allocate(&mut self, spaces: &Spaces, size: usize) -> Option<usize> {
        let most = if self.buffer.len() >= WORTH_KEEPING { size } else { BUFFER_SIZE };
        let mut fresh = Buffer::from(self.next_buffer(spaces, size, most)?);
        let address = fresh.take(size);
        if fresh.len() > self.buffer.len() {
            std::mem::swap(&mut fresh, &mut self.buffer);
        }
        self.retire(spaces, fresh.into());
        address
    }

    /// A small hole with room for `size` bytes, or else about `most` bytes of a large one or of the top.
    #[inline(always)]
    pub fn next_buffer(&mut self, spaces: &Spaces, size: usize, most: usize) -> Option<Range<usize>> {
        self.next_small_hole(spaces, size).or_else(|| self.claim(spaces, size, most))
    }

    #[inline(always)]
    fn next_small_hole(&mut self, spaces: &Spaces, size: usize) -> Option<Range<usize>> {
        let own_class = class_of(size);
        for class in own_class..CLASSES {
            let chain = &mut self.chains[class];
            if chain.bytes == 0 && !self.is_exhausted[class] {
                *chain = spaces.free.lock().take_chain(spaces, class).unwrap_or_default();
                self.is_exhausted[class] = chain.bytes == 0;
            }
            if chain.first_size() >= size {
                self.refusals[class] = 0;
                return chain.pop();
            } else if class == own_class {
                self.refusals[class] = (self.refusals[class] + 1) % MOST_REFUSALS;
                if self.refusals[class] == 0 {
                    self.wasted += chain.pop().map_or(0, |hole| hole.len());
                }
            }
        }
        None
    }

    fn claim(&mut self, spaces: &Spaces, size: usize, mut most: usize) -> Option<Range<usize>> {
        let free = &mut *spaces.free.lock();
        if self.buffer.end() == spaces.old.top.get() {
            free.give_back(spaces, std::mem::take(&mut self.buffer).into());
            most = BUFFER_SIZE;
        }
        // The sweeper may have found more.
        self.is_exhausted = std::array::from_fn(|class| !free.has_chain(class));
        let most = most.max(size);
        let take = |free: &mut FreeList| {
            free.take_from_hole(spaces, size, most).or_else(|| {
                free.take_from_top(spaces, size, most).inspect(|taken| spaces.old.prefault(taken.clone()))
            })
        };
        take(free).or_else(|| {
            free.sweep_for(spaces, usize::MAX);
            take(free)
        })
    }

    /// Gives up memory that holds no object.
    #[inline(always)]
    pub fn retire(&mut self, spaces: &Spaces, rest: Range<usize>) {
        if rest.is_empty() {
            return;
        }
        // Memory from the top has never been recorded.
        spaces.starts.record(rest.start, rest.len());
        Header::fill(&rest);
        match self.chains.get_mut(class_of(rest.len())) {
            _ if rest.len() < WORTH_KEEPING => self.wasted += rest.len(),
            Some(chain) => chain.push(rest),
            None => spaces.free.lock().give_back(spaces, rest),
        }
    }

    /// Hands back all that is unused.
    pub fn finish(&mut self, spaces: &Spaces) {
        let Self { buffer, chains, wasted, .. } = std::mem::take(self);
        let rest: Range<usize> = buffer.into();
        spaces.starts.record(rest.start, rest.len());
        let free = &mut *spaces.free.lock();
        spaces.old.add_gaps(wasted + chains.iter().map(|chain| chain.bytes).sum::<usize>());
        free.give_back(spaces, rest);
        free.add_chains(chains);
    }
}
