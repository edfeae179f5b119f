//! The calls into the runtime that the optimiser makes by name.

use optimizer::ir::Routine;
use runtime::{Cx, Result, exceptions};

use crate::exits::{Operands, address_of};

/// Runs a routine in a handle scope, and gives the bits of its result as compiled code holds them.
pub fn run(cx: &mut Cx, routine: Routine, operands: &mut Operands) -> Result<u64> {
    match routine {
        Routine::Throw => Err(cx.throw(operands.object(cx))),
        Routine::ThrowNullPointer => Err(exceptions::null_pointer(cx)),
        Routine::ThrowIndexOutOfBounds => {
            Err(exceptions::index_out_of_bounds(cx, operands.int(), operands.int() as usize))
        }
        Routine::ThrowDivisionByZero => Err(exceptions::division_by_zero(cx)),
        Routine::ThrowClassCast => {
            let from = operands.object(cx).class();
            Err(exceptions::class_cast(cx, from, operands.class()))
        }
        Routine::ThrowArrayStore => {
            let class = operands.object(cx).class();
            Err(exceptions::array_store(cx, class))
        }
        Routine::InitializeClass => operands.class().initialize(cx).map(|()| 0),
        Routine::NewInstance => cx.instantiate(operands.class()).map(|object| address_of(cx, object)),
        Routine::NewMultiArray => {
            let (class, lengths) = (operands.class(), operands.object(cx).elements::<i32>().to_vec());
            cx.new_multi_array(class, &lengths).map(|array| address_of(cx, array))
        }
    }
}
