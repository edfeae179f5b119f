//! Exceptions. In Rust one is `Err(Thrown)`, and the object waits in the thread.

pub mod backtrace;
mod coroner;
mod errors;
pub mod kinds;
mod runtime_checks;

pub use coroner::{Area, Coroner, Shortage};
pub(crate) use errors::preallocate;
pub use errors::{out_of_memory, stack_overflow};
pub use runtime_checks::*;

use crate::logging::Stream;
use crate::{Class, Cx, Handle, KnownClass, KnownField, KnownMethod, Object, Raw, args, vm};

pub(crate) const THROWABLE: &str = "java/lang/Throwable";

/// `Throwable.detailMessage`.
pub static MESSAGE: KnownField<Object> = KnownField::new(THROWABLE, "detailMessage");
/// `Throwable.cause`, which is the throwable itself until one is set.
pub static CAUSE: KnownField<Object> = KnownField::new(THROWABLE, "cause");
static PRINT_STACK_TRACE: KnownMethod = KnownMethod::new(THROWABLE, "printStackTrace", "()V");

/// Says that the thread has a pending exception.
#[derive(Debug)]
pub struct Thrown;

/// What anything that may throw a Java exception returns.
pub type Result<T> = std::result::Result<T, Thrown>;

/// Throws a new exception of one of the [`kinds`], and gives the `Err` to return:
/// `return throw!(cx, IllegalArgumentException, "bad index {index}")`.
#[macro_export]
macro_rules! throw {
    ($cx:expr, $kind:ident) => {
        Err($cx.throw_new(&$crate::exceptions::kinds::$kind, None))
    };
    ($cx:expr, $kind:ident, $($message:tt)+) => {{
        let message = format!($($message)+);
        Err($cx.throw_new(&$crate::exceptions::kinds::$kind, Some(&message)))
    }};
}

impl Cx {
    /// Makes this the pending exception.
    #[inline]
    pub fn throw(&self, exception: Raw<'_>) -> Thrown {
        self.exception.set(exception.bits());
        Thrown
    }

    /// The pending exception.
    #[inline]
    pub fn exception(&self) -> Option<Raw<'_>> {
        // SAFETY: the field is a root.
        unsafe { self.raw(self.exception.get()) }
    }

    /// Catches the pending exception, without making a handle.
    #[inline]
    pub fn take_raw_exception(&self) -> Option<Raw<'_>> {
        let exception = self.exception();
        self.exception.set(0);
        exception
    }

    /// Catches the pending exception.
    pub fn take_exception(&self) -> Option<Handle> {
        self.root_nullable(self.take_raw_exception())
    }

    /// Catches the pending exception if it is an instance of `kind`, and otherwise lets it go on.
    pub fn catch(&self, kind: &KnownClass) -> Result<Handle> {
        let caught = self.exception().filter(|&exception| kind.has_instance(exception));
        caught.and_then(|_| self.take_exception()).ok_or(Thrown)
    }

    /// Throws a new exception. If making it fails, that failure is thrown instead.
    #[cold]
    pub fn throw_new(&mut self, kind: &KnownClass, message: Option<&str>) -> Thrown {
        self.throw_with_cause(kind, message, None)
    }

    /// Throws a new exception with a cause.
    #[cold]
    pub fn throw_with_cause(
        &mut self,
        kind: &KnownClass,
        message: Option<&str>,
        cause: Option<Handle>,
    ) -> Thrown {
        assert!(vm().can_collect(), "{} while starting: {}", kind.name(), message.unwrap_or_default());
        self.exception.set(0);
        self.throw_made(|cx| {
            let class = kind.get(cx)?;
            let message = message.map(|message| cx.new_string(message)).transpose()?;
            cx.new_exception(class, message, cause)
        })
    }

    /// Throws what `make` returns, or what it throws.
    pub fn throw_made(&mut self, make: impl FnOnce(&mut Self) -> Result<Handle>) -> Thrown {
        self.scope(|cx| make(cx).map_or(Thrown, |exception| cx.throw(cx.get(exception))))
    }

    /// Makes an exception with the constructor that takes a message, or the one that takes nothing.
    pub fn new_exception(
        &mut self,
        class: Class,
        message: Option<Handle>,
        cause: Option<Handle>,
    ) -> Result<Handle> {
        let descriptor = if message.is_some() { "(Ljava/lang/String;)V" } else { "()V" };
        let Some(constructor) = class.declared_method(b"<init>", descriptor.as_bytes()) else {
            return throw!(self, NoSuchMethodError, "{class}: method <init>{descriptor} not found");
        };
        let exception = self.construct(constructor, message.map(Into::into).as_slice())?;
        if let Some(cause) = cause {
            self.get(exception).set_ref(&CAUSE, self.get(cause));
        }
        Ok(exception)
    }

    /// Catches the pending exception, and prints it with its stack trace on standard error.
    pub fn print_exception(&mut self) {
        if let Some(exception) = self.take_exception()
            && PRINT_STACK_TRACE.call(self, args![exception]).is_err()
        {
            // Early in the boot there is no `System.err` to print to.
            self.take_exception();
            Stream::Stderr.print(backtrace::describe(self.get(exception)));
        }
    }
}
