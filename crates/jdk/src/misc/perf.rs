//! `jdk.internal.perf.Perf`. Counters live in the process's own memory; no file shows them to other processes.

use std::time::Duration;

use runtime::{Cx, Handle, Result, throw};

use crate::builtin::{Unused, natives, nothing};

natives! {
    "jdk/internal/perf/Perf" {
        "registerNatives()V" | "detach(Ljava/nio/ByteBuffer;)V" => nothing,
        "attach(Ljava/lang/String;II)Ljava/nio/ByteBuffer;" | "attach0(I)Ljava/nio/ByteBuffer;" => attach,
        "createLong(Ljava/lang/String;IIJ)Ljava/nio/ByteBuffer;" => create_long,
        "createByteArray(Ljava/lang/String;II[BI)Ljava/nio/ByteBuffer;" => create_byte_array,
        "highResCounter()J" => |_: &mut Cx| os::clock::monotonic().as_nanos() as i64,
        "highResFrequency()J" => |_: &mut Cx| Duration::from_secs(1).as_nanos() as i64,
    }
}

fn attach(cx: &mut Cx) -> Result<Handle> {
    throw!(cx, IllegalArgumentException, "performance counters are not shared between processes")
}

fn create_long(
    cx: &mut Cx,
    _: Unused,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: i64,
) -> Result<Handle> {
    let counter: *mut i64 = Box::leak(Box::new(value));
    cx.new_direct_buffer(counter.expose_provenance(), size_of::<i64>())
}

fn create_byte_array(
    cx: &mut Cx,
    _: Unused,
    _name: Handle,
    _variability: i32,
    _units: i32,
    value: Handle,
    capacity: i32,
) -> Result<Handle> {
    let mut bytes = cx.get(value).elements::<u8>().to_vec();
    bytes.resize(capacity.max(0) as usize, 0);
    let bytes = bytes.leak();
    cx.new_direct_buffer(bytes.as_mut_ptr().expose_provenance(), bytes.len())
}
