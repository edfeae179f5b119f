//! `jdk.internal.perf.Perf`: the class library's own counters, and reading those of any VM, as `jstat` does.

use std::io::ErrorKind;
use std::time::Duration;

use inspect::perf;
use parking_lot::Mutex;
use runtime::{Cx, Handle, KnownField, Result, throw};

use crate::builtin::{Unused, natives, nothing};

/// The mode in which a tool only reads.
const READ_ONLY: i32 = 0;

static ADDRESS: KnownField<i64> = KnownField::new("java/nio/Buffer", "address");
/// The files that buffers show. A cleaner detaches each when its buffer dies.
static ATTACHED: Mutex<Vec<perf::Mapping>> = Mutex::new(Vec::new());

natives! {
    "jdk/internal/perf/Perf" {
        "registerNatives()V" => nothing,
        "attach(Ljava/lang/String;II)Ljava/nio/ByteBuffer;" => attach_in_mode,
        "attach0(I)Ljava/nio/ByteBuffer;" => attach,
        "detach(Ljava/nio/ByteBuffer;)V" => detach,
        "createLong(Ljava/lang/String;IIJ)Ljava/nio/ByteBuffer;" => create_long,
        "createByteArray(Ljava/lang/String;II[BI)Ljava/nio/ByteBuffer;" => create_byte_array,
        "highResCounter()J" => |_: &mut Cx| os::clock::monotonic().as_nanos() as i64,
        "highResFrequency()J" => |_: &mut Cx| Duration::from_secs(1).as_nanos() as i64,
    }
}

fn attach_in_mode(cx: &mut Cx, this: Unused, _user: Unused, pid: i32, mode: i32) -> Result<Handle> {
    if mode != READ_ONLY {
        return throw!(cx, IllegalArgumentException, "Unsupported access mode");
    }
    attach(cx, this, pid)
}

fn attach(cx: &mut Cx, _this: Unused, pid: i32) -> Result<Handle> {
    let mapping = match cx.blocking(|| perf::map(pid as u32)) {
        Ok(mapping) => mapping,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return throw!(cx, IllegalArgumentException, "Process not found");
        }
        Err(error) => return throw!(cx, IOException, "{error}"),
    };
    let buffer = cx.new_direct_buffer(mapping.as_ptr().expose_provenance(), mapping.len())?;
    ATTACHED.lock().push(mapping);
    Ok(buffer)
}

fn detach(cx: &mut Cx, _this: Unused, buffer: Handle) {
    let address = cx.get(buffer).get(&ADDRESS) as usize;
    ATTACHED.lock().retain(|mapping| mapping.as_ptr().addr() != address);
}

fn create_long(
    cx: &mut Cx,
    _: Unused,
    name: Handle,
    variability: i32,
    unit: i32,
    value: i64,
) -> Result<Handle> {
    create(cx, name, variability, unit, value.to_ne_bytes().into())
}

fn create_byte_array(
    cx: &mut Cx,
    _: Unused,
    name: Handle,
    variability: i32,
    unit: i32,
    value: Handle,
    capacity: i32,
) -> Result<Handle> {
    let mut bytes = cx.get(value).elements::<u8>().to_vec();
    bytes.resize(capacity.max(0) as usize, 0);
    create(cx, name, variability, unit, bytes)
}

fn create(cx: &mut Cx, name: Handle, variability: i32, unit: i32, value: Vec<u8>) -> Result<Handle> {
    let size = value.len();
    match perf::library::create(cx.get(name).to_rust_string(), variability, unit, value) {
        Ok(address) => cx.new_direct_buffer(address, size),
        Err(problem) => throw!(cx, IllegalArgumentException, "{problem}"),
    }
}
