//! Questions about classes that are not known at compile time.

use runtime::{Class, Raw};

pub extern "C" fn is_subtype(class: Class, supertype: Class) -> u32 {
    class.is_subtype_of(supertype).into()
}

pub extern "C" fn is_instance(mirror: Raw<'_>, object: Option<Raw<'_>>) -> u32 {
    object.is_some_and(|object| object.is_instance_of(Class::of_mirror(mirror))).into()
}

pub extern "C" fn is_assignable_from(mirror: Raw<'_>, other: Raw<'_>) -> u32 {
    let (class, other) = (Class::of_mirror(mirror), Class::of_mirror(other));
    (class == other || (!other.is_primitive() && other.is_subtype_of(class))).into()
}

pub extern "C" fn is_array(mirror: Raw<'_>) -> u32 {
    Class::of_mirror(mirror).is_array().into()
}

pub extern "C" fn is_interface(mirror: Raw<'_>) -> u32 {
    Class::of_mirror(mirror).is_interface().into()
}

pub extern "C" fn is_primitive(mirror: Raw<'_>) -> u32 {
    Class::of_mirror(mirror).is_primitive().into()
}

pub extern "C" fn reference_array_class(mirror: Raw<'_>) -> Option<Class> {
    let component = Class::of_mirror(mirror);
    component.existing_array_class().filter(|_| !component.is_primitive())
}
