//! A method's argument types, in a form that is quick to go through at each crossing.

use std::sync::atomic::Ordering::Relaxed;

use classfile::BasicType;
use runtime::Method;

/// The types that the compiled convention tells apart. None is numbered 0.
const TYPES: [BasicType; 6] = [
    BasicType::Void,
    BasicType::Int,
    BasicType::Long,
    BasicType::Float,
    BasicType::Double,
    BasicType::Reference,
];
const BITS: u32 = 3;
/// Set in a method's word once the types are packed below it.
const PACKED: u32 = 1 << 31;

fn parse(method: Method) -> impl Iterator<Item = BasicType> {
    let receiver = (!method.is_static()).then_some(BasicType::Reference);
    let widen = |ty: BasicType| if TYPES.contains(&ty) { ty } else { BasicType::Int };
    receiver.into_iter().chain(method.signature().parameters().map(move |parameter| widen(parameter.basic)))
}

/// Reports the type of each argument, the receiver first. Types narrower than `int` count as `int`.
#[inline]
pub fn for_each_argument(method: Method, mut visit: impl FnMut(BasicType)) {
    let word = method.compilation.load(Relaxed);
    if word == 0 {
        return parse_and_pack(method, &mut visit);
    }
    let mut packed = word & !PACKED;
    while packed != 0 {
        visit(TYPES[(packed % (1 << BITS)) as usize]);
        packed >>= BITS;
    }
}

#[inline(never)]
fn parse_and_pack(method: Method, visit: &mut dyn FnMut(BasicType)) {
    let (mut packed, mut shift) = (0, 0);
    for ty in parse(method) {
        visit(ty);
        packed |= (TYPES.iter().position(|&listed| listed == ty).expect("it was widened") as u32)
            .unbounded_shl(shift);
        shift += BITS;
    }
    if shift < u32::BITS - 1 {
        method.compilation.store(packed | PACKED, Relaxed);
    }
}
