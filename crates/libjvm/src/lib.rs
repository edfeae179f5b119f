//! Tenure as the shared library `libjvm.so`, for programs that embed a VM.
//!
//! It cannot be the same file as the executable: that one's thread-local variables have fixed offsets, which
//! hold only for a process's main program.

extern crate tenure;
