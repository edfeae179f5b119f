//! Direct buffers over memory that the VM or native code owns.

use crate::{Cx, Handle, KnownMethod, Result, args};

const DIRECT_BYTE_BUFFER: &str = "java/nio/DirectByteBuffer";

/// Each release has one of these constructors.
static WITH_LONG_CAPACITY: KnownMethod = KnownMethod::new(DIRECT_BYTE_BUFFER, "<init>", "(JJ)V");
static WITH_INT_CAPACITY: KnownMethod = KnownMethod::new(DIRECT_BYTE_BUFFER, "<init>", "(JI)V");

impl Cx {
    /// A `ByteBuffer` over memory that outlives it. Like JNI, this takes the range on trust.
    pub fn new_direct_buffer(&mut self, address: usize, capacity: usize) -> Result<Handle> {
        match WITH_LONG_CAPACITY.find(self)? {
            Some(constructor) => self.construct(constructor, args![address as i64, capacity as i64]),
            None => WITH_INT_CAPACITY.construct(self, args![address as i64, capacity as i32]),
        }
    }
}
