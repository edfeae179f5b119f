//! Address space, futexes, signals, memory accounts and per-CPU assembly.
