//! The functions that the JDK's C libraries import from `libjvm.so`, which the executable stands in for.
//!
//! The safety contract of each `unsafe` one is that of its declaration in the JDK's `jvm.h`.

mod collection;
mod libraries;
mod platform;
mod printing;
mod properties;
mod unreached;
