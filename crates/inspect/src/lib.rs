//! Looking into a running virtual machine: where its memory is, and what holds it.

pub mod histogram;
