//! Where one thread of a minor collection puts what it promotes.
//!
//! It bumps a pointer through a hole. When an object does not fit, it goes on to the smallest kind of hole that has room,
//! and last to old's top. So a compact old is filled in order, and a swept one hole by hole.

use std::ops::Range;

use os::KIB;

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

pub(crate) struct Promoter<'a> {
    spaces: &'a Spaces,
    pub buffer: Buffer,
    chains: [Chain; CLASSES],
    /// The classes that the free list has run out of.
    is_exhausted: [bool; CLASSES],
    refusals: [u8; CLASSES],
}

impl<'a> Promoter<'a> {
    pub fn new(spaces: &'a Spaces) -> Self {
        let (buffer, chains, is_exhausted, refusals) = Default::default();
        Self { spaces, buffer, chains, is_exhausted, refusals }
    }

    /// Memory for an object that does not fit the buffer.
    #[inline(never)]
    pub fn allocate(&mut self, size: usize) -> Option<usize> {
        let is_kept = self.buffer.len() >= WORTH_KEEPING;
        let mut fresh = Buffer::from(self.next_small_hole(size).or_else(|| self.claim(size, is_kept))?);
        let address = fresh.take(size);
        if fresh.len() > self.buffer.len() {
            std::mem::swap(&mut fresh, &mut self.buffer);
        }
        self.retire(fresh.into());
        address
    }

    #[inline(always)]
    fn next_small_hole(&mut self, size: usize) -> Option<Range<usize>> {
        let own_class = class_of(size);
        for class in own_class..CLASSES {
            let chain = &mut self.chains[class];
            if chain.bytes == 0 && !self.is_exhausted[class] {
                *chain = self.spaces.free.lock().take_chain(class).unwrap_or_default();
                self.is_exhausted[class] = chain.bytes == 0;
            }
            if chain.first_size() >= size {
                self.refusals[class] = 0;
                return chain.pop();
            } else if class == own_class {
                self.refusals[class] = (self.refusals[class] + 1) % MOST_REFUSALS;
                if self.refusals[class] == 0 {
                    chain.pop();
                }
            }
        }
        None
    }

    fn claim(&mut self, size: usize, is_buffer_kept: bool) -> Option<Range<usize>> {
        let (spaces, free) = (self.spaces, &mut *self.spaces.free.lock());
        let is_at_top = self.buffer.end() == spaces.old.top.get();
        if is_at_top {
            free.put_back(spaces, std::mem::take(&mut self.buffer).into());
        }
        let most = if is_buffer_kept && !is_at_top { size } else { size.max(BUFFER_SIZE) };
        let from_top = |free: &mut super::FreeList| {
            free.take_from_top(spaces, size, most).inspect(|taken| spaces.old.prefault(taken.clone()))
        };
        free.take_from_hole(spaces, size, most).or_else(|| from_top(free)).or_else(|| {
            free.sweep_for(spaces, usize::MAX);
            free.take_from_hole(spaces, size, most).or_else(|| from_top(free))
        })
    }

    /// Gives up memory that holds no object.
    #[inline(always)]
    pub fn retire(&mut self, rest: Range<usize>) {
        if rest.is_empty() {
            return;
        }
        // Memory from the top has never been recorded.
        self.spaces.starts.record(rest.start, rest.len());
        Header::fill(&rest);
        if rest.len() >= WORTH_KEEPING {
            match self.chains.get_mut(class_of(rest.len())) {
                Some(chain) => chain.push(rest),
                None => self.spaces.free.lock().put_back(self.spaces, rest),
            }
        }
    }

    /// Hands back all that is unused. The caller corrects old's count of gaps, once every thread has done so.
    pub fn finish(&mut self) {
        let rest: Range<usize> = std::mem::take(&mut self.buffer).into();
        self.spaces.starts.record(rest.start, rest.len());
        let free = &mut *self.spaces.free.lock();
        free.put_back(self.spaces, rest);
        free.add_chains(std::mem::take(&mut self.chains));
    }
}
