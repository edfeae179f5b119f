//! Class files: parsing, format checks, bytecode decoding and verification.
