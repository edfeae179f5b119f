//! The exceptions that bytecodes throw when a check fails, with the messages that people know.

use super::{Thrown, kinds};
use crate::{Class, Cx};

/// `NullPointerException`. Its message is worked out later, if anyone asks.
#[cold]
pub fn null_pointer(cx: &mut Cx) -> Thrown {
    cx.throw_new(&kinds::NullPointerException, None)
}

/// `ArithmeticException`.
#[cold]
pub fn division_by_zero(cx: &mut Cx) -> Thrown {
    cx.throw_new(&kinds::ArithmeticException, Some("/ by zero"))
}

/// `ArrayIndexOutOfBoundsException`.
#[cold]
pub fn index_out_of_bounds(cx: &mut Cx, index: i32, length: usize) -> Thrown {
    let message = format!("Index {index} out of bounds for length {length}");
    cx.throw_new(&kinds::ArrayIndexOutOfBoundsException, Some(&message))
}

/// `ArrayStoreException`, for an instance of `class`.
#[cold]
pub fn array_store(cx: &mut Cx, class: Class) -> Thrown {
    cx.throw_new(&kinds::ArrayStoreException, Some(&class.to_string()))
}

/// `ClassCastException`.
#[cold]
pub fn class_cast(cx: &mut Cx, from: Class, to: Class) -> Thrown {
    let message =
        format!("class {from} cannot be cast to class {to} ({})", crate::modules::whereabouts(cx, from, to));
    cx.throw_new(&kinds::ClassCastException, Some(&message))
}
