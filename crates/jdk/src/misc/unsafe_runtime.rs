//! What `jdk.internal.misc.Unsafe` asks of the runtime: layouts, classes, instances and parking.

use std::time::Duration;

use runtime::journal::shapes;
use runtime::reflection::field_of;
use runtime::threads::{java_thread, waiting};
use runtime::{Class, Cx, Handle, Result, names, throw};

use crate::builtin::{Unused, natives, nothing};
use crate::lang::class_loader;

natives! {
    "jdk/internal/misc/Unsafe" {
        "registerNatives()V" => nothing,
        "objectFieldOffset0(Ljava/lang/reflect/Field;)J" =>
            |cx: &mut Cx, _: Unused, field: Handle| field_of_kind(cx, field, false).map(shapes::reveal_offset),
        "staticFieldOffset0(Ljava/lang/reflect/Field;)J" =>
            |cx: &mut Cx, _: Unused, field: Handle| field_of_kind(cx, field, true).map(shapes::reveal_offset),
        "staticFieldBase0(Ljava/lang/reflect/Field;)Ljava/lang/Object;" =>
            |cx: &mut Cx, _: Unused, field: Handle| field_of_kind(cx, field, true).map(|field| field.holder),
        "objectFieldOffset1(Ljava/lang/Class;Ljava/lang/String;)J" => offset_by_name,
        "arrayBaseOffset0(Ljava/lang/Class;)I" =>
            |cx: &mut Cx, _: Unused, class: Class| element_size(cx, class).map(|_| heap::ARRAY_DATA_OFFSET as i32),
        "arrayIndexScale0(Ljava/lang/Class;)I" => |cx: &mut Cx, _: Unused, class: Class| element_size(cx, class),
        "shouldBeInitialized0(Ljava/lang/Class;)Z" => |_: &mut Cx, _: Unused, class: Class| !class.is_initialized(),
        "ensureClassInitialized0(Ljava/lang/Class;)V" => |cx: &mut Cx, _: Unused, class: Class| class.initialize(cx),
        "allocateInstance(Ljava/lang/Class;)Ljava/lang/Object;" => allocate_instance,
        "defineClass0(Ljava/lang/String;[BIILjava/lang/ClassLoader;\
            Ljava/security/ProtectionDomain;)Ljava/lang/Class;" => define_class,
        "throwException(Ljava/lang/Throwable;)V" => throw_exception,
        "getUncompressedObject(J)Ljava/lang/Object;" => object_by_pointer,
        "park(ZJ)V" => park,
        "unpark(Ljava/lang/Object;)V" => unpark,
        "getLoadAverage0([DI)I" => load_average,
    }
}

fn field_of_kind(cx: &mut Cx, object: Handle, is_static: bool) -> Result<runtime::Field> {
    let field = field_of(cx.get(object));
    if field.is_static() == is_static { Ok(field) } else { throw!(cx, IllegalArgumentException) }
}

fn offset_by_name(cx: &mut Cx, _: Unused, class: Class, name: Handle) -> Result<i64> {
    let name = cx.get(name).to_modified_utf8();
    match class.declared_fields().find(|field| field.name.bytes() == name) {
        Some(field) => Ok(shapes::reveal_offset(field)),
        None => throw!(cx, InternalError, "{}", names::text(&name)),
    }
}

fn element_size(cx: &mut Cx, class: Class) -> Result<i32> {
    match class.component {
        Some(component) => Ok(component.basic_type.size() as i32),
        None => throw!(cx, IllegalArgumentException, "{class} is not an array type"),
    }
}

fn allocate_instance(cx: &mut Cx, _: Unused, class: Class) -> Result<Handle> {
    if class == runtime::vm().classes().class {
        throw!(cx, IllegalAccessException, "{class}")
    } else if class.is_array() || class.is_primitive() || class.flags.is_abstract() {
        throw!(cx, InstantiationException, "{class}")
    } else {
        cx.instantiate(class)
    }
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn define_class(
    cx: &mut Cx,
    _: Unused,
    name: Option<Handle>,
    array: Handle,
    offset: i32,
    length: i32,
    loader: Option<Handle>,
    protection_domain: Option<Handle>,
) -> Result<Class> {
    class_loader::define_from_array(cx, loader, name, array, offset, length, protection_domain, None)
}

fn throw_exception(cx: &mut Cx, _: Unused, exception: Handle) -> Result<()> {
    Err(cx.throw(cx.get(exception)))
}

/// The object whose full address is stored at `place`.
fn object_by_pointer(cx: &mut Cx, _: Unused, place: i64) -> Option<Handle> {
    // SAFETY: as with all of `Unsafe`, the caller vouches for the place, and that it holds zero or an object's address.
    let object = unsafe {
        let address = std::ptr::with_exposed_provenance::<usize>(place as usize).read_unaligned();
        cx.raw((address >> heap::REFERENCE_SHIFT) as u32)
    };
    cx.root_nullable(object)
}

/// `time` is a deadline in milliseconds since the epoch, or else nanoseconds, of which zero means no limit.
fn park(cx: &mut Cx, _: Unused, is_deadline: bool, time: i64) {
    let limit = match time {
        ..0 => Some(Duration::ZERO),
        _ if is_deadline => Some(Duration::from_millis(time as u64).saturating_sub(os::clock::since_epoch())),
        0 => None,
        _ => Some(Duration::from_nanos(time as u64)),
    };
    waiting::park(cx, limit);
}

fn unpark(cx: &mut Cx, _: Unused, thread: Option<Handle>) {
    if let Some(thread) = cx.get_nullable(thread).and_then(java_thread::native_of) {
        thread.unpark();
    }
}

fn load_average(cx: &mut Cx, _: Unused, averages: Handle, wanted: i32) -> i32 {
    let mut samples = [0.0; 3];
    // SAFETY: the buffer holds as many samples as are asked for.
    let count = unsafe { libc::getloadavg(samples.as_mut_ptr(), wanted.min(samples.len() as i32)) };
    cx.get(averages).write_elements(0, &samples[..count.max(0) as usize]);
    count
}
