//! The functions of a `JNIEnv`, by subject. [`table`](crate::table) gives them their JNI names.
//!
//! The safety contract of each `unsafe` one is the JNI specification's for that name.

pub mod arrays;
pub mod buffers;
pub mod classes;
pub mod exceptions;
pub mod fields;
pub mod methods;
pub mod monitors;
pub mod objects;
pub mod strings;
