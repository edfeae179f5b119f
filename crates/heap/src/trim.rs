//! Giving memory back while the program is idle, and giving way to the rest of the process.

use os::MIB;

use crate::concurrent::Cycle;
use crate::space::Space;
use crate::{HEADER_SIZE, Heap, Host, OldState};

/// Compacting this much takes a few hundredths of a second.
const QUICKLY_COMPACTED: usize = 64 * MIB;

impl Heap {
    /// The bytes that the spaces have committed, the spare survivor's and a boot image's included.
    pub fn committed(&self) -> usize {
        self.spaces.committed()
    }

    /// The part of them that has been written to, and so is in memory.
    pub fn touched(&self) -> usize {
        let end = |space: &Space| space.top.get().max(space.pristine.get());
        let touched: usize =
            self.spaces.all().iter().map(|space| end(space).saturating_sub(space.start.get())).sum();
        touched.saturating_sub(self.config.image_size)
    }

    /// The most that may be [committed](Self::committed).
    pub fn ceiling(&self) -> usize {
        self.spaces.ceiling.get()
    }

    /// Sets that. No space grows past it from now on, and the next collection shrinks them as far as it can.
    pub fn set_ceiling(&self, bytes: usize) {
        self.spaces.ceiling.set(bytes);
    }

    /// Has the next minor collection start to mark old. False if old is better compacted at once.
    pub fn ask_for_marking(&self) -> bool {
        let mut collector = self.collector.lock();
        collector.is_marking_wanted = collector.is_concurrent(&self.spaces);
        collector.is_marking_wanted
    }

    /// Waits until the marker has swept old, or needs a pause to go on.
    pub fn wait_for_marker(&self) -> OldState {
        Cycle::wait(&self.cycle);
        self.old_state()
    }

    /// Whether a full collection of a swept heap would be brief, or would free much that trimming cannot.
    pub fn is_worth_compacting(&self) -> bool {
        let old = &self.spaces.old;
        let large_holes: usize = self.spaces.free.lock().large_holes().map(|hole| hole.len()).sum();
        old.used() <= QUICKLY_COMPACTED || old.objects().len() - large_holes > 2 * old.used()
    }

    /// Takes young back to its first size, and gives the system every page that holds no object, unless `-Xms` has asked
    /// for it.
    ///
    /// # Safety
    /// As for [`collect`](Self::collect).
    pub unsafe fn trim(&self, host: &mut impl Host) {
        self.pause(host, |collector, _, _| {
            let spaces = &*self.spaces;
            collector.sizing.young.reset();
            if self.config.initial_size == 0 {
                // The pause commits what is needed again, untouched.
                for space in spaces.all() {
                    let _ = spaces.resize(space, 0);
                }
            }
            let asked_for = spaces.old.start.get() + collector.sizing.least_old();
            for hole in spaces.free.lock().large_holes().filter(|hole| hole.end > asked_for) {
                spaces.discard((hole.start + HEADER_SIZE).max(asked_for)..hole.end);
            }
        });
    }
}
