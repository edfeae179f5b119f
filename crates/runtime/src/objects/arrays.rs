//! The elements of arrays.

use classfile::BasicType;
use heap::{ARRAY_DATA_OFFSET, REFERENCE_SIZE};

use super::Primitive;
use crate::metaspace::ClassKind;
use crate::{Class, Cx, Handle, Raw, Result, throw};

impl<'a> Raw<'a> {
    /// The length of this array.
    #[inline]
    pub fn length(self) -> usize {
        debug_assert!(self.class().is_array());
        self.object().array_length()
    }

    /// The offset of an element of this array.
    #[inline]
    pub fn element_offset(self, index: usize) -> usize {
        ARRAY_DATA_OFFSET + (index << self.class().shape.element_shift())
    }

    #[inline]
    #[track_caller]
    fn first_element<T: Primitive>(self) -> *mut T {
        let class = self.class();
        assert!(
            class.kind == ClassKind::PrimitiveArray && 1 << class.shape.element_shift() == size_of::<T>()
        );
        self.pointer(ARRAY_DATA_OFFSET)
    }

    /// The elements of this array of primitives. If Java code changes them meanwhile, it gets what it deserves.
    #[inline]
    #[track_caller]
    pub fn elements<T: Primitive>(self) -> &'a [T] {
        // SAFETY: the array has this many elements of this size, and cannot move.
        unsafe { std::slice::from_raw_parts(self.first_element(), self.length()) }
    }

    /// Overwrites elements of this array of primitives, from `start` on.
    #[inline]
    #[track_caller]
    pub fn write_elements<T: Primitive>(self, start: usize, values: &[T]) {
        let first = self.first_element::<T>();
        assert!(start <= self.length() && values.len() <= self.length() - start);
        // SAFETY: the range is inside the array.
        unsafe { first.add(start).copy_from(values.as_ptr(), values.len()) };
    }

    #[inline]
    #[track_caller]
    fn reference_offset(self, index: usize) -> usize {
        assert!(self.class().kind == ClassKind::ReferenceArray && index < self.length());
        ARRAY_DATA_OFFSET + index * REFERENCE_SIZE
    }

    /// An element of this array of references.
    #[inline]
    #[track_caller]
    pub fn element(self, index: usize) -> Option<Raw<'a>> {
        // SAFETY: the offset is checked.
        unsafe { self.read_ref(self.reference_offset(index)) }
    }

    /// The elements of this array of references.
    pub fn references(self) -> impl ExactSizeIterator<Item = Option<Raw<'a>>> {
        (0..self.length()).map(move |index| self.element(index))
    }

    /// Whether `aastore` would let this array of references hold `value`.
    #[inline]
    pub fn can_hold(self, value: Option<Raw<'_>>) -> bool {
        value.zip(self.class().component).is_none_or(|(value, component)| value.is_instance_of(component))
    }

    /// Overwrites an element of this array of references, which must be [able to hold](Self::can_hold) it.
    #[inline]
    #[track_caller]
    pub fn set_element<'b>(self, index: usize, value: impl Into<Option<Raw<'b>>>) {
        let value = value.into();
        assert!(self.can_hold(value));
        // SAFETY: the offset and the type are checked.
        unsafe { self.write_ref(self.reference_offset(index), value) }
    }

    /// `System.arraycopy`, if it cannot throw and no element needs a check. This is no safepoint.
    #[inline]
    pub fn try_copy_to(self, from: i32, target: Raw<'_>, to: i32, length: i32) -> bool {
        let (class, target_class) = (self.class(), target.class());
        let possible = target_class.is_array()
            && (class == target_class || class.is_subtype_of(target_class))
            && (from | to | length) >= 0
            && from as usize + length as usize <= self.length()
            && to as usize + length as usize <= target.length();
        if possible {
            let shift = class.shape.element_shift();
            let offset = |index: i32| ARRAY_DATA_OFFSET + ((index as usize) << shift);
            let (destination, bytes) = (target.pointer::<u8>(offset(to)), (length as usize) << shift);
            // SAFETY: both ranges are inside their arrays, and the target can hold the elements.
            unsafe { os::copying::copy_untorn(self.pointer(offset(from)), destination, bytes) };
            if class.kind == ClassKind::ReferenceArray {
                heap::mark_cards(destination.addr()..destination.addr() + bytes);
            }
        }
        possible
    }
}

/// `System.arraycopy`.
pub fn array_copy(
    cx: &mut Cx,
    source: Handle,
    from: i32,
    target: Handle,
    to: i32,
    length: i32,
) -> Result<()> {
    let (source, target) = (cx.get(source), cx.get(target));
    if source.try_copy_to(from, target, to, length) {
        return Ok(());
    }
    let (source_class, target_class) = (source.class(), target.class());
    let (Some(source_element), Some(target_element)) = (source_class.component, target_class.component)
    else {
        let (side, class) =
            if source_class.is_array() { ("destination", target_class) } else { ("source", source_class) };
        return throw!(cx, ArrayStoreException, "arraycopy: {side} type {class} is not an array");
    };
    if source_element.basic_type != target_element.basic_type {
        let (source, target) = (element_name(source_element), element_name(target_element));
        return throw!(
            cx,
            ArrayStoreException,
            "arraycopy: type mismatch: can not copy {source}[] into {target}[]"
        );
    }
    let sides = [("source", from, source.length()), ("destination", to, target.length())];
    if let Some(problem) = range_problem(sides, length, element_name(source_element)) {
        return throw!(cx, ArrayIndexOutOfBoundsException, "arraycopy: {problem}");
    }
    for index in 0..length as usize {
        let element = source.element(from as usize + index);
        if !target.can_hold(element) {
            let problem = if target_element.is_subtype_of(source_element) {
                format!(
                    "element type mismatch: can not cast one of the elements of {source_element}[] to the type of \
                     the destination array, {target_element}"
                )
            } else {
                format!("type mismatch: can not copy {source_element}[] into {target_element}[]")
            };
            return throw!(cx, ArrayStoreException, "arraycopy: {problem}");
        }
        target.set_element(to as usize + index, element);
    }
    Ok(())
}

fn element_name(element: Class) -> &'static str {
    if element.basic_type == BasicType::Reference { "object array" } else { element.basic_type.name() }
}

fn range_problem(sides: [(&str, i32, usize); 2], length: i32, element: &str) -> Option<String> {
    let negative = sides.iter().find(|(_, start, _)| *start < 0);
    if let Some((side, start, size)) = negative {
        return Some(format!("{side} index {start} out of bounds for {element}[{size}]"));
    } else if length < 0 {
        return Some(format!("length {length} is negative"));
    }
    sides.into_iter().find_map(|(side, start, size)| {
        let end = start as usize + length as usize;
        (end > size).then(|| format!("last {side} index {end} out of bounds for {element}[{size}]"))
    })
}
