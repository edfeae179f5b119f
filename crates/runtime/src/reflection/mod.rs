//! Core reflection: the objects of `java.lang.reflect`, calls through them, and how classes nest.

mod invocation;
mod members;
mod nesting;

pub use invocation::{construct, invoke, unbox_as, widen};
pub use members::{
    annotation_bytes, field_object, field_of, generic_signature, method_object, method_of, mirror_array,
    parameter_objects, record_component_object,
};
