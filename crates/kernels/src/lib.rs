//! The inner loops of the class library, on slices, with the widest instructions that the processor has.
//!
//! Nothing here knows of Java objects: `jit::leaves` finds the slices. A function that returns an `Option` gives
//! `None`, having done nothing, if the processor lacks what it needs, and the library's own code then runs.
//!
//! Crates do the work wherever they can take it up from the state that the library keeps. The ciphers' crates cannot:
//! they start from a key, and the library has round keys and a half-finished sum.
//!
//! Another thread may write to a Java array meanwhile. So no index here depends on an element that is read twice.

pub mod aes;
pub mod base64;
pub mod big_integers;
mod blocks;
pub mod chacha20;
pub mod checksums;
mod dispatch;
pub mod ghash;
pub mod math;
pub mod md5;
pub mod p256;
pub mod poly1305;
pub mod sort;
pub mod text;
