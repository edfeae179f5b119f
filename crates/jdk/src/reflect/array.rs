//! `java.lang.reflect.Array`.

use classfile::BasicType;
use classfile::descriptor::MAX_DIMENSIONS;
use runtime::objects::{Primitive, boxes};
use runtime::{Class, Cx, Handle, Result, Value, reflection, throw};

use crate::builtin::natives;

natives! {
    "java/lang/reflect/Array" {
        "newArray(Ljava/lang/Class;I)Ljava/lang/Object;" => new_array,
        "multiNewArray(Ljava/lang/Class;[I)Ljava/lang/Object;" => new_multi_array,
        "getLength(Ljava/lang/Object;)I" => length,
        "get(Ljava/lang/Object;I)Ljava/lang/Object;" => get,
        "set(Ljava/lang/Object;ILjava/lang/Object;)V" => set,
        "getBoolean(Ljava/lang/Object;I)Z" => get_primitive::<bool>,
        "getByte(Ljava/lang/Object;I)B" => get_primitive::<i8>,
        "getChar(Ljava/lang/Object;I)C" => get_primitive::<u16>,
        "getShort(Ljava/lang/Object;I)S" => get_primitive::<i16>,
        "getInt(Ljava/lang/Object;I)I" => get_primitive::<i32>,
        "getLong(Ljava/lang/Object;I)J" => get_primitive::<i64>,
        "getFloat(Ljava/lang/Object;I)F" => get_primitive::<f32>,
        "getDouble(Ljava/lang/Object;I)D" => get_primitive::<f64>,
        "setBoolean(Ljava/lang/Object;IZ)V" => set_primitive::<bool>,
        "setByte(Ljava/lang/Object;IB)V" => set_primitive::<i8>,
        "setChar(Ljava/lang/Object;IC)V" => set_primitive::<u16>,
        "setShort(Ljava/lang/Object;IS)V" => set_primitive::<i16>,
        "setInt(Ljava/lang/Object;II)V" => set_primitive::<i32>,
        "setLong(Ljava/lang/Object;IJ)V" => set_primitive::<i64>,
        "setFloat(Ljava/lang/Object;IF)V" => set_primitive::<f32>,
        "setDouble(Ljava/lang/Object;ID)V" => set_primitive::<f64>,
    }
}

fn new_array(cx: &mut Cx, component: Class, length: i32) -> Result<Handle> {
    let class = array_class(cx, component, &[length])?;
    cx.new_array(class, length)
}

fn new_multi_array(cx: &mut Cx, component: Class, lengths: Handle) -> Result<Handle> {
    let lengths = cx.get(lengths).elements::<i32>().to_vec();
    if !(1..=MAX_DIMENSIONS).contains(&lengths.len()) {
        return throw!(cx, IllegalArgumentException, "Wrong number of dimensions");
    }
    let class = array_class(cx, component, &lengths)?;
    cx.new_multi_array(class, &lengths)
}

/// The type with one more dimension than `component` for each length, if there can be such an array.
fn array_class(cx: &mut Cx, component: Class, lengths: &[i32]) -> Result<Class> {
    if let Some(length) = lengths.iter().find(|&&length| length < 0) {
        return throw!(cx, NegativeArraySizeException, "{length}");
    }
    let dimensions = std::iter::successors(component.component, |class| class.component).count();
    if component.basic_type == BasicType::Void || dimensions + lengths.len() > MAX_DIMENSIONS {
        return throw!(cx, IllegalArgumentException);
    }
    lengths.iter().try_fold(component, |class, _| class.array_class(cx))
}

fn length(cx: &mut Cx, array: Handle) -> Result<i32> {
    element_type(cx, array).map(|_| cx.get(array).length() as i32)
}

fn get(cx: &mut Cx, array: Handle, index: i32) -> Result<Option<Handle>> {
    let ty = element_type(cx, array)?;
    let value = read(cx, array, index)?;
    boxes::wrap(cx, value, ty)
}

fn get_primitive<T: Primitive>(cx: &mut Cx, array: Handle, index: i32) -> Result<Value> {
    let ty = primitive_element_type(cx, array)?;
    let value = read(cx, array, index)?;
    reflection::widen(cx, value, ty, T::TYPE)
}

fn set(cx: &mut Cx, array: Handle, index: i32, value: Option<Handle>) -> Result<()> {
    let ty = element_type(cx, array)?;
    let index = check_index(cx, array, index)?;
    if ty != BasicType::Reference {
        return reflection::unbox_as(cx, value, ty).map(|value| write_primitive(cx, array, index, value));
    }
    let (array, value) = (cx.get(array), cx.get_nullable(value));
    if !array.can_hold(value) {
        return throw!(cx, IllegalArgumentException, "array element type mismatch");
    }
    array.set_element(index, value);
    Ok(())
}

fn set_primitive<T: Primitive + Into<Value>>(cx: &mut Cx, array: Handle, index: i32, value: T) -> Result<()> {
    let ty = primitive_element_type(cx, array)?;
    let index = check_index(cx, array, index)?;
    reflection::widen(cx, value.into(), T::TYPE, ty).map(|value| write_primitive(cx, array, index, value))
}

fn element_type(cx: &mut Cx, array: Handle) -> Result<BasicType> {
    match cx.get(array).class().component {
        Some(component) => Ok(component.basic_type),
        None => throw!(cx, IllegalArgumentException, "Argument is not an array"),
    }
}

fn primitive_element_type(cx: &mut Cx, array: Handle) -> Result<BasicType> {
    match element_type(cx, array)? {
        BasicType::Reference => {
            throw!(cx, IllegalArgumentException, "Argument is not an array of primitive type")
        }
        ty => Ok(ty),
    }
}

fn check_index(cx: &mut Cx, array: Handle, index: i32) -> Result<usize> {
    match usize::try_from(index) {
        Ok(index) if index < cx.get(array).length() => Ok(index),
        _ => throw!(cx, ArrayIndexOutOfBoundsException),
    }
}

fn read(cx: &mut Cx, array: Handle, index: i32) -> Result<Value> {
    let (ty, index) = (element_type(cx, array)?, check_index(cx, array, index)?);
    let array = cx.get(array);
    // SAFETY: the array has an element of this type at this index.
    Ok(unsafe { Value::from_slot(cx, array.read_slot(array.element_offset(index), ty), ty) })
}

fn write_primitive(cx: &Cx, array: Handle, index: usize, value: Value) {
    let array = cx.get(array);
    let component = array.class().component.filter(|component| component.is_primitive());
    let ty = component.expect("the array holds primitives").basic_type;
    assert!(index < array.length());
    // SAFETY: the array has a primitive of this type at this index.
    unsafe { array.write_slot(array.element_offset(index), ty, value.to_slot(cx)) }
}
