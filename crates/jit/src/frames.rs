//! Reading compiled frames.
//!
//! Frames are chained by their frame pointers. Each [`Link`] holds a return address, which names the
//! code and the site of the frame that it returns to. A run of compiled frames starts at the link that
//! its [`FrameRecord`] points to, and ends at the first return address outside the code space.
//!
//! To invalidate a frame, its return address is swapped for that of its code's deoptimisation pad. The
//! true address moves to a slot of the frame, so the frame reads as before.

use std::sync::atomic::Ordering::Relaxed;

use codegen::{Location, Site, Slot};
pub use os::cpu::compiled::FrameRecord as Link;
use runtime::frames::{Frame, FrameKind, FrameRecord};
use runtime::roots::FrameRoot;
use runtime::threads::Stopped;
use runtime::{Cx, Method, Raw, RootVisitor};

use crate::code::Code;
use crate::{layout, space};

/// One activation of compiled code, stopped at a site.
#[derive(Clone, Copy)]
pub struct CompiledFrame<'a> {
    /// The callee's link, which returns here.
    link: *mut Link,
    pub fp: usize,
    pub code: &'a Code,
    pub site: &'a Site,
    /// Where in the code the site's call returns to.
    pub return_offset: u32,
    /// Whether it must not run another instruction of its code.
    pub is_invalid: bool,
}

impl<'a> CompiledFrame<'a> {
    /// The frame that a link returns to, if that is a compiled one.
    ///
    /// # Safety
    /// The link is on the stack of the calling thread or of a stopped one, and the frame stays for `'a`.
    pub unsafe fn returned_to(link: *mut Link) -> Option<Self> {
        // SAFETY: the caller vouches for the link, and code that has a frame is not freed.
        let (Link { fp, pc }, code) = unsafe { (link.read(), space::code_at((*link).pc)?) };
        let (mut offset, pad) = ((pc - code.start()) as u32, &code.tables.deoptimization_pad);
        let is_invalid = offset >= pad.start;
        if is_invalid {
            // SAFETY: `invalidate` has filled this slot of the frame.
            offset = unsafe { code.tables.home(fp, Slot::RETURN_ADDRESS).read() } as u32;
        }
        let site = code.tables.site(offset).expect("compiled code calls only from its sites");
        Some(CompiledFrame { link, fp, code, site, return_offset: offset, is_invalid })
    }

    /// The frame's own link, to its caller.
    pub fn link_to_caller(&self) -> *mut Link {
        self.fp as *mut Link
    }

    /// The content of a home.
    pub fn read(&self, slot: Slot) -> u64 {
        // SAFETY: the frame is on the stack, and its tables gave the slot.
        unsafe { self.code.tables.home(self.fp, slot).read() }
    }

    pub fn write(&self, slot: Slot, bits: u64) {
        // SAFETY: as for `read`; the frame's thread is this one or is stopped.
        unsafe { self.code.tables.home(self.fp, slot).write(bits) };
    }

    /// Arranges for the frame to be deoptimised when its callee returns.
    pub fn invalidate(&self) {
        if !self.is_invalid {
            // SAFETY: the link is on the stack, and its thread is this one or is stopped.
            let pc = unsafe { &mut (*self.link).pc };
            self.write(Slot::RETURN_ADDRESS, (*pc - self.code.start()) as u64);
            *pc = self.code.start() + self.code.tables.deoptimization_pad.start as usize;
        }
    }

    /// The Java methods that are running in it, innermost first.
    pub fn java_frames(self) -> impl Iterator<Item = Frame> + 'a {
        let frames = self.code.tables.frames(self.site);
        frames.map(move |frame| Frame { method: self.code.method(frame.method), bci: frame.bci.into() })
    }

    /// What each of those has locked, outermost first, less the objects that escape analysis removed.
    pub fn locks<'cx>(self, cx: &'cx Cx) -> impl Iterator<Item = Vec<Raw<'cx>>> {
        let object = move |location: &Location| {
            let address = match *location {
                Location::Home(_, slot) => self.read(slot),
                Location::Object(cell) => self.code.cells()[usize::from(cell)].load(Relaxed),
                _ => return None,
            };
            // SAFETY: the collector keeps a frame's homes and its code's cells current.
            unsafe { cx.raw(layout::encode(address)) }
        };
        let tables = &self.code.tables;
        tables
            .frames(self.site)
            .map(move |frame| tables.slots_and_locks(frame).1.iter().filter_map(object).collect())
    }

    /// The references that each of those holds. What is in no local variable counts as the outermost one's.
    pub fn roots(self, cx: &Cx) -> Vec<Vec<FrameRoot<'_>>> {
        let tables = &self.code.tables;
        // SAFETY: the collector keeps a frame's homes and its code's cells current.
        let object = |address| unsafe { cx.raw(layout::encode(address)) };
        let homes = tables.roots(self.site);
        let locals = |(frame, java): (&codegen::Frame, Frame)| {
            let count = java.method.code().map_or(0, |code| code.max_locals());
            let named = (0..count).zip(tables.slots_and_locks(frame).0).filter_map(|(local, location)| {
                let Location::Home(_, home) = location else { return None };
                Some((Some(local), homes.contains(home).then(|| object(self.read(*home)))??))
            });
            named.collect()
        };
        let mut roots: Vec<Vec<_>> = tables.frames(self.site).zip(self.java_frames()).map(locals).collect();
        let cells = self.code.cells().iter().map(|cell| cell.load(Relaxed));
        let others = homes.iter().map(|&home| self.read(home)).chain(cells).filter_map(object);
        let unnamed: Vec<_> = others
            .filter(|&other| roots.iter().flatten().all(|&(_, named)| named != other))
            .map(|other| (None, other))
            .collect();
        roots.last_mut().into_iter().for_each(|outermost| outermost.extend(&unnamed));
        roots
    }
}

/// The compiled frames that a record stands for, newest first.
pub fn under(record: &FrameRecord) -> impl Iterator<Item = CompiledFrame<'_>> {
    // SAFETY: a record on the chain points to a link, and the frames outlast the record.
    let at = |link| unsafe { CompiledFrame::returned_to(link) };
    std::iter::successors(at(record.position as *mut Link), move |frame| at(frame.link_to_caller()))
}

/// Every compiled frame that has not been [set aside](set_aside).
pub fn all<'a>(world: &'a Stopped<'_>) -> impl Iterator<Item = CompiledFrame<'a>> {
    let records = world.stacks().flat_map(|thread| world.records(thread));
    records.filter(|record| record.kind == FrameKind::Compiled).flat_map(under)
}

/// See [`runtime::Compiler::set_aside`].
pub fn set_aside(record: &FrameRecord) {
    under(record).for_each(|frame| _ = frame.code.frames_set_aside.fetch_add(1, Relaxed));
}

/// See [`runtime::Compiler::take_back`].
pub fn take_back(record: &FrameRecord) {
    for frame in under(record) {
        frame.code.frames_set_aside.fetch_sub(1, Relaxed);
        if frame.code.is_invalid.load(Relaxed) {
            frame.invalidate();
        }
    }
}

/// Whether any of a record's frames has locked an object. Most code takes no lock, so its site is not looked up.
pub fn hold_locks(record: &FrameRecord) -> bool {
    let mut link = record.position as *mut Link;
    // SAFETY: as in `under`.
    unsafe {
        while let Some(code) = space::code_at((*link).pc) {
            let frame = code.takes_locks.then(|| CompiledFrame::returned_to(link)).flatten();
            let has_lock = |inner| !code.tables.slots_and_locks(inner).1.is_empty();
            if frame.is_some_and(|frame| code.tables.frames(frame.site).any(has_lock)) {
                return true;
            }
            link = (*link).fp as *mut Link;
        }
    }
    false
}

/// Visits the references in a record's frames, and keeps their code's objects alive.
pub fn visit_roots(record: &FrameRecord, visit: &mut RootVisitor<'_>) {
    let mut previous = std::ptr::null();
    for frame in under(record) {
        for &slot in frame.code.tables.roots(frame.site) {
            let mut reference = layout::encode(frame.read(slot));
            visit(&mut reference);
            frame.write(slot, layout::decode(reference));
        }
        // The cells themselves are updated later, as weak roots.
        if std::mem::replace(&mut previous, frame.code) != frame.code {
            frame.code.cells().iter().for_each(|cell| visit(&mut layout::encode(cell.load(Relaxed))));
        }
    }
}

/// Runs `work` with the compiled frames from `link` down on the thread's chain. `resumed_loop` marks
/// the record as standing under the interpreter's continuation of on-stack replacement code.
///
/// # Safety
/// The link is on this thread's stack, and no newer frame is on the chain.
#[inline]
pub unsafe fn anchored<T>(
    cx: &mut Cx,
    link: *mut Link,
    resumed_loop: Option<Method>,
    work: impl FnOnce(&mut Cx) -> T,
) -> T {
    let mut record = FrameRecord::new(FrameKind::Compiled, resumed_loop, link as usize);
    let record = &raw mut record;
    // SAFETY: the record outlives `work`, which leaves the chain as it found it.
    unsafe { cx.push_frame(record) };
    let result = work(cx);
    // SAFETY: as above.
    unsafe { cx.pop_frame(record) };
    result
}
