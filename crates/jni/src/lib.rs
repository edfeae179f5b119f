//! The Java Native Interface: calls from Java to C, and the functions through which C calls back.
//!
//! A thread that runs C code is outside the VM, so safepoints pass without it, and it holds objects only as
//! [`Reference`]s, which are indices. Every entry from C takes an [`Env`], which steps back inside.
//!
//! The parameter types of an entry ([`Env`], [`Reference`], [`Text`] and the like) have the layout of their C
//! counterparts, and assume what the specification demands of the caller. Where a broken demand is cheap to
//! see, such as a null object, it is a crash report that names it.

mod binding;
mod call;
pub mod embedding;
mod env;
mod functions;
mod invocation;
pub mod library;
mod locals;
mod reference;
mod table;
mod types;

pub use binding::rebind;
pub use call::{call_arranged, call_native, can_be_arranged};
pub use env::{Env, call_out, with_exception_aside};
pub use invocation::{
    attach_java_thread, attach_main_thread, attach_system_thread, attach_until_exit, is_supported_version,
    resume_main_thread,
};
pub use library::start;
pub use reference::Reference;
pub use table::JavaVm;
pub use types::{Out, Text};
