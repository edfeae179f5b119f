//! The running virtual machine: classes, objects, threads, monitors and exceptions.
//!
//! This crate does not know how code runs. It declares [`Engine`], [`Compiler`] and [`Natives`], and later
//! crates implement them.
//!
//! # References
//! The collector moves objects at safepoints. A [`Raw`] reference borrows the thread's [`Cx`], and whatever
//! may reach a safepoint takes `&mut Cx`, so the borrow checker rejects a stale reference. A [`Handle`]
//! survives safepoints and dies with its [scope](Cx::scope); a [`Global`] lives until it is dropped.
//!
//! # Locks
//! A thread that waits for a Rust lock does not answer safepoints. So no lock is held across anything that
//! takes `&mut Cx`, and long waits happen inside [`Cx::blocking`].

pub mod calls;
pub mod collection;
pub mod continuations;
mod ergonomics;
pub mod exceptions;
pub mod frames;
pub mod image;
pub mod journal;
pub mod linking;
pub mod loading;
pub mod logging;
pub mod metaspace;
pub mod modules;
pub mod monitors;
pub mod names;
pub mod objects;
pub mod observation;
pub mod reflection;
pub mod registry;
pub mod roots;
mod services;
pub mod statistics;
pub mod store;
pub mod threads;
mod value;
mod vm;

pub use exceptions::{Result, Thrown};
pub use metaspace::{Class, Field, Method};
pub use objects::{Generation, Global, Handle, KnownClass, KnownField, KnownMethod, Object, Raw, Weak};
pub use services::{Compiler, Engine, Natives, Resumption, RootVisitor, WeakVisitor};
pub use threads::{Cx, Thread};
pub use value::{Slot, Value};
pub use vm::{Services, Start, StartError, Vm, at_exit, vm};
