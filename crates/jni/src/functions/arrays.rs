//! Arrays.

use std::ffi::c_void;
use std::ops::Range;
use std::{ptr, slice};

use classfile::BasicType;
use jni_sys::{JNI_ABORT, JNI_COMMIT};
use runtime::objects::Primitive;
use runtime::{Class, Cx, Result, exceptions, throw};

use crate::types::{self, Boolean, Out};
use crate::{Env, Reference};

pub extern "C" fn length(env: Env, array: Reference) -> i32 {
    env.visit(|cx| array.object(cx).length() as i32)
}

pub extern "C" fn new_primitive<const DESCRIPTOR: u8>(env: Env, length: i32) -> Reference {
    let element = const { BasicType::from_descriptor(DESCRIPTOR).expect("it is a primitive's descriptor") };
    env.object(|cx| cx.new_array(Class::primitive_array(element), length))
}

pub extern "C" fn new_of_objects(env: Env, length: i32, element: Reference, initial: Reference) -> Reference {
    env.object(|cx| {
        let element = element.class(cx);
        element.initialize(cx)?;
        let class = element.array_class(cx)?;
        let array = cx.new_array(class, length)?;
        if let Some(initial) = initial.get(cx) {
            if !initial.is_instance_of(element) {
                let class = initial.class();
                return Err(exceptions::array_store(cx, class));
            }
            (0..length as usize).for_each(|index| cx.get(array).set_element(index, initial));
        }
        Ok(array)
    })
}

fn checked_index(cx: &mut Cx, array: Reference, index: i32) -> Result<usize> {
    let length = array.object(cx).length();
    let valid = usize::try_from(index).ok().filter(|&index| index < length);
    valid.ok_or_else(|| exceptions::index_out_of_bounds(cx, index, length))
}

pub extern "C" fn get_element(env: Env, array: Reference, index: i32) -> Reference {
    env.object(|cx| {
        let index = checked_index(cx, array, index)?;
        Ok(cx.root_nullable(array.object(cx).element(index)))
    })
}

pub extern "C" fn set_element(env: Env, array: Reference, index: i32, value: Reference) {
    let _ = env.with_cx(|cx| {
        let index = checked_index(cx, array, index)?;
        let (array, value) = (array.object(cx), value.get(cx));
        if let Some(class) = value.filter(|_| !array.can_hold(value)).map(|value| value.class()) {
            let element = array.class().element();
            let dimensions = array.class().name.iter().take_while(|&&byte| byte == b'[').count();
            let rest = "[]".repeat(dimensions - 1);
            return throw!(
                cx,
                ArrayStoreException,
                "type mismatch: can not store {class} to {element}[{index}]{rest}"
            );
        }
        array.set_element(index, value);
        Ok(())
    });
}

pub extern "C" fn get_elements<T: Primitive + Default>(
    env: Env,
    array: Reference,
    is_copy: Out<Boolean>,
) -> *mut T {
    is_copy.set(true.into());
    let copy = env.with_cx(|cx| {
        let copy = types::lend::<T>(cx, array.object(cx).length())?;
        let elements = array.object(cx).elements();
        // SAFETY: the copy has room for them.
        unsafe { copy.copy_from_nonoverlapping(elements.as_ptr(), elements.len()) };
        Ok(copy)
    });
    copy.unwrap_or(ptr::null_mut())
}

pub unsafe extern "C" fn release_elements<T: Primitive>(
    env: Env,
    array: Reference,
    copy: *const T,
    mode: i32,
) {
    if mode != JNI_ABORT {
        env.visit(|cx| {
            let array = array.object(cx);
            // SAFETY: it is the copy of this array.
            array.write_elements(0, unsafe { slice::from_raw_parts(copy, array.length()) });
        });
    }
    if mode != JNI_COMMIT {
        // SAFETY: the copy was lent, and the mode gives it back.
        unsafe { types::take_back(copy) };
    }
}

fn checked_region(cx: &mut Cx, array: Reference, start: i32, count: i32) -> Result<Range<usize>> {
    let (length, end) = (array.object(cx).length(), i64::from(start) + i64::from(count));
    if count < 0 {
        throw!(cx, ArrayIndexOutOfBoundsException, "Length {count} is negative")
    } else if start < 0 || end > length as i64 {
        throw!(
            cx,
            ArrayIndexOutOfBoundsException,
            "Array region {start}..{end} out of bounds for length {length}"
        )
    } else {
        Ok(start as usize..end as usize)
    }
}

pub unsafe extern "C" fn get_region<T: Primitive>(
    env: Env,
    array: Reference,
    start: i32,
    count: i32,
    to: *mut T,
) {
    let _ = env.with_cx(|cx| {
        let region = checked_region(cx, array, start, count)?;
        let elements = &array.object(cx).elements::<T>()[region];
        // SAFETY: the buffer has room for `count` elements. C code does not always align it.
        unsafe { to.cast::<u8>().copy_from(elements.as_ptr().cast(), size_of_val(elements)) };
        Ok(())
    });
}

pub unsafe extern "C" fn set_region<T: Primitive>(
    env: Env,
    array: Reference,
    start: i32,
    count: i32,
    from: *const T,
) {
    let _ = env.with_cx(|cx| {
        let region = checked_region(cx, array, start, count)?;
        let array = array.object(cx);
        let bytes = size_of_val(&array.elements::<T>()[region.clone()]);
        // SAFETY: the region is in the array, and the buffer has that many elements.
        unsafe { array.pointer::<u8>(array.element_offset(region.start)).copy_from(from.cast(), bytes) };
        Ok(())
    });
}

pub extern "C" fn get_critical(env: Env, array: Reference, is_copy: Out<Boolean>) -> *mut c_void {
    is_copy.set(false.into());
    env.visit(|cx| {
        cx.begin_critical_region();
        array.object(cx).pointer(heap::ARRAY_DATA_OFFSET)
    })
}

pub extern "C" fn release_critical(env: Env, _array: Reference, _elements: *mut c_void, _mode: i32) {
    env.end_critical();
}
