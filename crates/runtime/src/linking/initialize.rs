//! Running a class's static initialiser, once (JVMS 5.5).

use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashSet;

use crate::exceptions::backtrace::{BACKTRACE, DEPTH, headline};
use crate::exceptions::kinds;
use crate::loading::Moment;
use crate::metaspace::{ClassState, ClassTraits, Meta};
use crate::observation::{self, Event};
use crate::threads::java_thread;
use crate::{Class, Cx, Handle, KnownMethod, Result, Thrown, args, loading};

/// Guards the changes of every class's state. It is held only for a moment.
static STATES: Mutex<()> = Mutex::new(());
static FINISHED: Condvar = Condvar::new();

static INITIALIZER_ERROR: KnownMethod =
    KnownMethod::new("java/lang/ExceptionInInitializerError", "<init>", "(Ljava/lang/Throwable;)V");

impl Class {
    /// Initialises the class, or waits for the thread that is doing so. If that is this thread, it returns at once.
    #[inline]
    pub fn initialize(self, cx: &mut Cx) -> Result<()> {
        if self.is_initialized() || self.is_being_initialized_by(cx) {
            Ok(())
        } else {
            cx.scope(|cx| self.initialize_slowly(cx))
        }
    }

    /// Whether the calling thread is running the class's initialiser.
    #[inline]
    pub fn is_being_initialized_by(self, cx: &Cx) -> bool {
        self.state() == ClassState::Initializing && self.initializer.load(Relaxed) == cx.id()
    }

    #[cold]
    fn initialize_slowly(self, cx: &mut Cx) -> Result<()> {
        self.root(cx);
        cx.check_stack()?;
        self.link(cx)?;
        let thread = cx.id();
        match cx.blocking(|| self.claim(thread)) {
            ClassState::Linked => {}
            ClassState::Erroneous => return Err(self.failed_earlier(cx)),
            _ => return Ok(()),
        }
        self.initialization[0].store(Moment::next().0, Relaxed);
        let mut result = self.set_constant_fields(cx).and_then(|()| self.initialize_supertypes(cx));
        if result.is_ok()
            && let Some(initializer) =
                self.declared_method(b"<clinit>", b"()V").filter(|method| method.is_static())
        {
            result = cx.call_exact(initializer, &[]).map(drop);
        }
        let exception = result.err().and_then(|Thrown| cx.take_exception());
        let record = exception.and_then(|exception| self.record_failure(cx, exception).ok());

        self.initialization[1].store(Moment::next().0, Relaxed);
        let states = STATES.lock();
        // An erroneous class needs the word no longer, and keeps there where its failure is retained, plus one.
        self.set_state(if exception.is_some() { ClassState::Erroneous } else { ClassState::Initialized });
        self.initializer.store(record.map_or(0, |index| index + 1), Relaxed);
        drop(states);
        FINISHED.notify_all();

        let Some(exception) = exception else {
            observation::report(cx, Event::Initialized(self));
            return Ok(());
        };
        if kinds::Error.has_instance(cx.get(exception)) {
            return Err(cx.throw(cx.get(exception)));
        }
        cx.take_raw_exception();
        Err(cx.throw_made(|cx| INITIALIZER_ERROR.construct(cx, args![exception])))
    }

    /// Makes the next use of the class run its initialiser again. Its fields are zeroed, and pool entries that
    /// would use it unchecked are emptied. No other thread runs, and no code has been compiled.
    pub fn forget_initialization(self, cx: &Cx) {
        let statics = self.declared_fields().filter(|field| field.is_static());
        // SAFETY: zero suits every type.
        statics.for_each(|field| unsafe { self.mirror(cx).store(field, 0) });
        let members =
            self.fields.pointers().map(Meta::address).chain(self.methods.pointers().map(Meta::address));
        let targets: FxHashSet<u32> = members.chain([self.address()]).collect();
        let entries = loading::loaded_classes(cx).into_iter().flat_map(|class| class.pool.get());
        entries
            .filter(|entry| targets.contains(&(entry.load(Relaxed) as u32)))
            .for_each(|e| e.store(0, Relaxed));
        self.has_constants.store(false, Relaxed);
        self.set_state(self.state().min(ClassState::Linked));
    }

    /// Waits out any other initialiser, and returns the state then. If it is `Linked`, the job is now this thread's.
    fn claim(self, thread: u32) -> ClassState {
        let mut states = STATES.lock();
        FINISHED.wait_while(&mut states, |()| {
            self.state() == ClassState::Initializing && self.initializer.load(Relaxed) != thread
        });
        let state = self.state();
        if state == ClassState::Linked {
            self.initializer.store(thread, Relaxed);
            self.set_state(ClassState::Initializing);
        }
        state
    }

    /// A boot image has done this already for the classes that it does not initialise.
    pub(crate) fn set_constant_fields(self, cx: &mut Cx) -> Result<()> {
        if self.has_constants.swap(true, Relaxed) {
            return Ok(());
        }
        for field in self.declared_fields().filter(|field| field.is_static()) {
            if let Some(index) = field.body().constant_value() {
                let value = self.resolve_constant(cx, index)?;
                // SAFETY: the parser has checked that the constant suits the field.
                unsafe { self.mirror(cx).store(field, value.to_slot(cx)) };
            }
        }
        Ok(())
    }

    fn initialize_supertypes(self, cx: &mut Cx) -> Result<()> {
        let Some(superclass) = self.superclass.filter(|_| !self.is_interface()) else { return Ok(()) };
        superclass.initialize(cx)?;
        let is_pending = |i: Class| i.traits.contains(ClassTraits::DECLARES_DEFAULTS) && !i.is_initialized();
        if self.all_interfaces().any(is_pending) {
            self.initialize_interfaces(cx, &mut FxHashSet::default())
        } else {
            Ok(())
        }
    }

    /// Initialises the superinterfaces that declare default methods, each after its own.
    fn initialize_interfaces(self, cx: &mut Cx, seen: &mut FxHashSet<Class>) -> Result<()> {
        for &interface in self.interfaces.get() {
            if seen.insert(interface) {
                interface.initialize_interfaces(cx, seen)?;
                if interface.traits.contains(ClassTraits::DECLARES_DEFAULTS) {
                    interface.initialize(cx)?;
                }
            }
        }
        Ok(())
    }

    /// Retains an error that tells later users what went wrong, without holding on to the exception itself.
    fn record_failure(self, cx: &mut Cx, exception: Handle) -> Result<u32> {
        let thread = cx.java_thread().map(java_thread::name).unwrap_or_default();
        let message = format!("Exception {} [in thread \"{thread}\"]", headline(cx.get(exception)));
        let (class, message) = (kinds::ExceptionInInitializerError.get(cx)?, cx.new_string(&message)?);
        let record = cx.new_exception(class, Some(message), None)?;
        cx.get(record).set_ref(&BACKTRACE, cx.get(exception).get_ref(&BACKTRACE));
        cx.get(record).set(&DEPTH, cx.get(exception).get(&DEPTH));
        self.retain(cx, Some(record))
    }

    fn failed_earlier(self, cx: &mut Cx) -> Thrown {
        let record = self.initializer.load(Relaxed).checked_sub(1).and_then(|index| self.retained(cx, index));
        let cause = cx.root_nullable(record);
        cx.throw_with_cause(
            &kinds::NoClassDefFoundError,
            Some(&format!("Could not initialize class {self}")),
            cause,
        )
    }
}
