//! Instances and arrays, which are nearly all of a dump and of the time that it takes.

use classfile::BasicType;
use heap::ARRAY_DATA_OFFSET;
use runtime::threads::Stopped;
use runtime::{Class, Cx, Raw, Slot, logging, vm};
use rustc_hash::FxHashMap;

use super::classes::instance_fields;
use super::records::{Item, LARGEST_ITEM, NO_TRACE, Records, type_code};

/// The instance fields of a class in the format's order: its own, then those of each superclass.
struct Layout {
    offsets_and_sizes: Vec<(u32, u32)>,
    size: usize,
}

impl Layout {
    fn of(class: Class) -> Self {
        let fields = class.ancestry().flat_map(instance_fields);
        let offsets_and_sizes: Vec<_> = fields.map(|field| (field.offset, field.ty.size() as u32)).collect();
        Self { size: offsets_and_sizes.iter().map(|&(_, size)| size as usize).sum(), offsets_and_sizes }
    }
}

pub(super) fn write(cx: &Cx, world: &Stopped<'_>, out: &mut Records<'_>) {
    let (mut layouts, mirror_class) = (FxHashMap::default(), vm().classes().class);
    world.for_each_object(cx, |object| {
        let class = object.class();
        match class.component {
            _ if out.has_failed() => {}
            Some(component) => write_array(cx, object, component.basic_type, out),
            None if class == mirror_class && !Class::of_mirror(object).is_primitive() => {}
            None => {
                write_instance(cx, object, layouts.entry(class).or_insert_with(|| Layout::of(class)), out)
            }
        }
    });
}

/// The low `size` bytes of a value, the most significant first, and then zeros.
pub(super) fn big_endian(value: Slot, size: usize) -> [u8; 8] {
    (value << (64 - 8 * size)).to_be_bytes()
}

#[inline]
fn write_instance(cx: &Cx, object: Raw<'_>, layout: &Layout, out: &mut Records<'_>) {
    let head = [object.bits(), NO_TRACE, object.class().mirror(cx).bits(), layout.size as u32];
    out.begin_item(Item::Instance, size_of_val(&head) + layout.size);
    out.words(head);
    for &(offset, size) in &layout.offsets_and_sizes {
        let offset = offset as usize;
        // SAFETY: the layout is that of the object's class.
        unsafe {
            match size {
                4 => out.bytes(&object.read::<u32>(offset).to_be_bytes()),
                8 => out.bytes(&object.read::<u64>(offset).to_be_bytes()),
                1 => out.bytes(&object.read::<u8>(offset).to_be_bytes()),
                _ => out.bytes(&object.read::<u16>(offset).to_be_bytes()),
            }
        }
    }
}

#[inline]
fn write_array(cx: &Cx, array: Raw<'_>, element: BasicType, out: &mut Records<'_>) {
    const LARGEST_HEAD: usize = 16;
    let mut length = array.length();
    if length * element.size() > LARGEST_ITEM - LARGEST_HEAD {
        length = (LARGEST_ITEM - LARGEST_HEAD) / element.size();
        logging::warn(format_args!("the heap dump has only {length} elements of a {}", array.class()));
    }
    let head = [array.bits(), NO_TRACE, length as u32];
    let size = size_of_val(&head) + length * element.size();
    if element == BasicType::Reference {
        out.begin_item(Item::ReferenceArray, size + size_of::<u32>());
        out.words(head);
        out.words([array.class().mirror(cx).bits()]);
        // SAFETY: the array has at least this many references, and the world is stopped.
        let elements = unsafe { std::slice::from_raw_parts(array.pointer(ARRAY_DATA_OFFSET), length) };
        return out.values(elements, u32::to_be_bytes);
    }
    out.begin_item(Item::PrimitiveArray, size + 1);
    out.words(head);
    out.bytes(&[type_code(element)]);
    match element.size() {
        1 => out.values(&array.elements()[..length], u8::to_be_bytes),
        2 => out.values(&array.elements()[..length], u16::to_be_bytes),
        4 => out.values(&array.elements()[..length], u32::to_be_bytes),
        _ => out.values(&array.elements()[..length], u64::to_be_bytes),
    }
}
