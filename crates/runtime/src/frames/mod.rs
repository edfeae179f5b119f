//! The chain of frames on a thread's stack, and the one walker over it.
//!
//! Each interpreted or native-method frame starts with a [`FrameRecord`]. Compiled frames have none, so that
//! calls between them cost nothing; when compiled code calls out, one record stands for the whole run of them.

mod values;

use std::fmt;
use std::ops::ControlFlow;

pub use values::FrameValues;

use crate::metaspace::ClassTraits;
use crate::threads::Stopped;
use crate::{Class, Cx, Method, Raw, RootVisitor, Thread, continuations, names, vm};

/// What a [`FrameRecord`] stands for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u32)]
pub enum FrameKind {
    /// A frame of the [`Engine`](crate::Engine).
    Interpreted,
    /// A call of a native method.
    Native,
    /// A run of the [`Compiler`](crate::Compiler)'s frames.
    Compiled,
    /// A method that deoptimisation will resume when its inlined callee ends. The position is its bytecode index.
    Waiting,
}

/// A link in a thread's chain of frames. It lives on that thread's stack.
#[repr(C)]
pub struct FrameRecord {
    /// The next older record.
    pub previous: *mut FrameRecord,
    /// The interpreter's program counter, or the frame pointer from which compiled frames are found.
    pub position: usize,
    /// The running method. In a record of compiled frames, it is the compiler's to use.
    pub method: Option<Method>,
    /// Whose frame it is.
    pub kind: FrameKind,
}

impl FrameRecord {
    /// A record that is on no chain yet.
    #[inline]
    pub fn new(kind: FrameKind, method: Option<Method>, position: usize) -> Self {
        Self { previous: std::ptr::null_mut(), position, method, kind }
    }

    /// Reports the Java frames that the record stands for, innermost first.
    #[inline]
    pub fn walk(&self, visit: &mut impl FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        match (self.kind, self.method) {
            (FrameKind::Interpreted, Some(method)) => visit(Frame { method, bci: vm().engine.bci(self) }),
            (FrameKind::Native | FrameKind::Waiting, Some(method)) => {
                visit(Frame { method, bci: self.position as u32 })
            }
            _ => vm().expect_compiler().walk(self, visit),
        }
    }
}

/// One activation of a Java method, as a stack trace shows it.
#[derive(Clone, Copy, Debug)]
pub struct Frame {
    /// The method.
    pub method: Method,
    /// The bytecode index; zero in a native method.
    pub bci: u32,
}

/// As a stack trace shows it, less the module: `java.lang.Thread.run(Thread.java:1474)`.
impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = self.method;
        write!(f, "{}.{}(", method.holder, method.name)?;
        match (method.holder.body().source_file(), method.line_of(self.bci)) {
            _ if method.flags.is_native() => write!(f, "Native Method)"),
            (None, _) => write!(f, "Unknown Source)"),
            (Some(file), None) => write!(f, "{})", names::text(&file)),
            (Some(file), Some(line)) => write!(f, "{}:{line})", names::text(&file)),
        }
    }
}

impl Cx {
    /// Puts a record on the chain.
    ///
    /// # Safety
    /// The record stays where it is, and fit to be walked at every safepoint, until it is popped.
    #[inline]
    pub unsafe fn push_frame(&self, record: *mut FrameRecord) {
        // SAFETY: the caller vouches for the record.
        unsafe { (*record).previous = self.top_frame.replace(record) };
    }

    /// The newest record on the chain.
    #[inline]
    pub fn top_record(&self) -> Option<&FrameRecord> {
        // SAFETY: a record is valid while it is on the chain.
        unsafe { self.top_frame.get().as_ref() }
    }

    /// Takes the newest record off the chain.
    ///
    /// # Safety
    /// `record` is that record.
    #[inline]
    pub unsafe fn pop_frame(&self, record: *mut FrameRecord) {
        debug_assert_eq!(self.top_frame.get(), record);
        // SAFETY: the record is on the chain.
        self.top_frame.set(unsafe { (*record).previous });
    }

    /// Runs `work` as the body of a native method, which stack traces then show.
    #[inline]
    pub fn in_native_frame<T>(&mut self, method: Method, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut record = FrameRecord::new(FrameKind::Native, Some(method), 0);
        let record = &raw mut record;
        // SAFETY: the record outlives `work`, which leaves the chain as it found it.
        unsafe { self.push_frame(record) };
        let result = work(self);
        // SAFETY: as above.
        unsafe { self.pop_frame(record) };
        result
    }

    /// Reports the calling thread's frames, innermost first, until `visit` breaks.
    pub fn walk_stack(&self, visit: impl FnMut(Frame) -> ControlFlow<()>) {
        self.walk(visit);
    }

    /// Reports the frames on one of the calling thread's stacks, each with what it has locked, outermost first.
    pub fn walk_segment(&self, stack: &Thread, visit: &mut dyn FnMut(Frame, &[Raw<'_>])) {
        assert!(std::ptr::eq(stack.platform(), self.platform()), "the stack is another thread's");
        // SAFETY: the stack is this thread's.
        unsafe { stack.walk_with_locks(self, visit) }
    }

    /// The innermost frame for which `wanted` gives an answer.
    pub fn find_frame<T>(&self, mut wanted: impl FnMut(Frame) -> Option<T>) -> Option<T> {
        let mut found = None;
        self.walk(|frame| {
            found = wanted(frame);
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        found
    }

    /// The limiting context and the caller's mirror that the innermost [privileged
    /// action](Method::runs_privileged_action) was given.
    pub fn privileged_arguments(&self) -> Option<[Option<Raw<'_>>; 2]> {
        // SAFETY: a record is valid while it is on the chain.
        let record = self.records().map(|record| unsafe { &*record }).find(|record| {
            record.kind == FrameKind::Interpreted && record.method.is_some_and(Method::runs_privileged_action)
        })?;
        // SAFETY: these parameters are references, and the method keeps them live for this purpose.
        Some([1, 2].map(|index| unsafe { self.raw(vm().engine.local(record, index) as u32) }))
    }

    /// The class of the caller `depth` frames down, not counting the frames of reflection and method handles.
    pub fn caller_class(&self, mut depth: usize) -> Option<Class> {
        self.find_frame(|frame| {
            if frame.method.is_call_plumbing() {
                return None;
            }
            depth = depth.wrapping_sub(1);
            (depth == usize::MAX).then_some(frame.method.holder)
        })
    }
}

impl Stopped<'_> {
    /// Reports the frames on any one [stack](Self::stacks), innermost first, until `visit` breaks.
    pub fn walk_stack(&self, thread: &Thread, visit: impl FnMut(Frame) -> ControlFlow<()>) {
        let _ = thread.walk_own(visit);
    }

    /// The records of any thread, newest first.
    pub fn records<'a>(&'a self, thread: &'a Thread) -> impl Iterator<Item = &'a FrameRecord> {
        // SAFETY: the records stay on the stack while the thread is stopped.
        thread.records().map(|record| unsafe { &*record })
    }
}

/// These are for the calling thread, or for one that is stopped.
impl Thread {
    pub(crate) fn records(&self) -> impl Iterator<Item = *mut FrameRecord> {
        let present = |record: *mut FrameRecord| (!record.is_null()).then_some(record);
        std::iter::successors(present(self.top_frame.get()), move |&record| {
            // SAFETY: a record is valid while it is on the chain.
            present(unsafe { (*record).previous })
        })
    }

    fn walk(&self, mut visit: impl FnMut(Frame) -> ControlFlow<()>) {
        let _ = self.segments().try_for_each(|segment| segment.walk_own(&mut visit));
    }

    pub(crate) fn walk_own(&self, mut visit: impl FnMut(Frame) -> ControlFlow<()>) -> ControlFlow<()> {
        // SAFETY: a record is valid while it is on the chain.
        self.records().try_for_each(|record| unsafe { &*record }.walk(&mut visit))
    }

    /// Reports each frame with what it has locked, outermost first. That includes the object of `Object.wait`.
    ///
    /// # Safety
    /// The stack stands still, and its references are current.
    pub(crate) unsafe fn walk_with_locks(&self, cx: &Cx, visit: &mut dyn FnMut(Frame, &[Raw<'_>])) {
        let mut lock_height = self.interpreter_locks.height();
        // SAFETY: a record is valid while it is on the chain.
        for record in self.records().map(|record| unsafe { &*record }) {
            if record.kind == FrameKind::Compiled {
                vm().expect_compiler().walk_with_locks(cx, record, visit);
                continue;
            }
            let mut locks = Vec::new();
            if record.kind == FrameKind::Interpreted
                && let Some(base) = vm().engine.lock_base(record)
            {
                locks.extend((base..lock_height).filter_map(|index| self.interpreter_locks.get(index)));
                lock_height = base;
            }
            let _ = record.walk(&mut |frame| {
                visit(frame, &locks);
                ControlFlow::Continue(())
            });
        }
    }

    /// Visits the references in every frame.
    ///
    /// # Safety
    /// As for [`visit_roots`](Self::visit_roots).
    pub(crate) unsafe fn visit_frame_roots(&self, visit: &mut RootVisitor<'_>) {
        for record in self.records() {
            // SAFETY: the record is on the chain of a stopped thread, and goes to the owner of its kind.
            unsafe {
                match (*record).kind {
                    FrameKind::Interpreted => vm().engine.visit_roots(record, visit),
                    FrameKind::Compiled => vm().expect_compiler().visit_frame_roots(&*record, visit),
                    FrameKind::Native | FrameKind::Waiting => {}
                }
            }
        }
    }
}

impl Method {
    /// Whether the method only passes a call on, for reflection or a method handle, and so is never "the caller".
    pub fn is_call_plumbing(self) -> bool {
        let holder = self.holder;
        holder.traits.contains(ClassTraits::METHOD_ACCESSOR)
            || (self.name == "invoke" && holder.name == "java/lang/reflect/Method")
            || self.annotations().contains(classfile::VmAnnotations::LAMBDA_FORM_COMPILED)
    }

    /// Whether it is the frame under `doPrivileged` whose arguments permission checks read. Only an
    /// interpreted frame can show them, so it is neither compiled nor inlined.
    pub fn runs_privileged_action(self) -> bool {
        self.name == "executePrivileged" && self.holder.name == "java/security/AccessController"
    }

    /// Whether stack traces leave the method out.
    pub fn is_hidden(self) -> bool {
        self.holder.is_hidden()
            || self.annotations().contains(classfile::VmAnnotations::HIDDEN)
            || (self.flags.is_native() && self.holder.name == continuations::CONTINUATION)
    }
}
