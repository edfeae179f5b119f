//! What the JDK's class library needs of a virtual machine: its boot order, and its `native` methods.
//!
//! A native method that the VM must supply, or whose C body would only forward to the VM, is bound straight to
//! a Rust function, in a file named for its class. The others run the JDK's own C code, through `jni`.

mod binding;
mod boot;
mod builtin;
mod exports;
pub mod image;
mod launcher;

mod invoke;
mod lang;
mod management;
mod misc;
mod reflect;

pub use binding::JdkNatives;
pub use boot::{BootError, boot};
pub use launcher::{launch, shut_down};
pub use misc::instrumentation::start_agents;
