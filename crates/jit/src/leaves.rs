//! The C functions that compiled code calls. None reaches a safepoint.

use optimizer::ir::Leaf;
use runtime::Class;

/// The address of a leaf's function.
pub fn address(leaf: Leaf) -> usize {
    let function = match leaf {
        Leaf::FloatRemainder => float_remainder as *const (),
        Leaf::DoubleRemainder => double_remainder as *const (),
        _ => panic!("{leaf:?} is not implemented"),
    };
    function as usize
}

pub extern "C" fn is_subtype(class: Class, supertype: Class) -> u32 {
    class.is_subtype_of(supertype).into()
}

extern "C" fn float_remainder(a: f32, b: f32) -> f32 {
    a % b
}

extern "C" fn double_remainder(a: f64, b: f64) -> f64 {
    a % b
}
