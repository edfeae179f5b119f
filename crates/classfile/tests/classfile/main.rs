//! Tests of the public API, on classes built in memory.

mod builder;
mod decoding;
mod flow;
mod format;
mod mutation;
mod null_message;
mod verification;
mod world;
