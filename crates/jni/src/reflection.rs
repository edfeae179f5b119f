//! Conversions between members and their reflective objects, which the runtime does not provide yet.

use runtime::{Cx, Field, Handle, Method, Raw, Result};

pub fn method_object(_: &mut Cx, _: Method) -> Result<Handle> {
    panic!("ToReflectedMethod is not supported")
}

pub fn field_object(_: &mut Cx, _: Field) -> Result<Handle> {
    panic!("ToReflectedField is not supported")
}

pub fn method_of(_: Raw<'_>) -> Method {
    panic!("FromReflectedMethod is not supported")
}

pub fn field_of(_: Raw<'_>) -> Field {
    panic!("FromReflectedField is not supported")
}
