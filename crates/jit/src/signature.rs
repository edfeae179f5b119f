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
const TYPES_IN_WORD: usize = 10;
/// Set in a word of packed types if no more follow.
const IS_LAST: u32 = 1 << 31;

fn parse(method: Method) -> impl Iterator<Item = BasicType> {
    let receiver = (!method.is_static()).then_some(BasicType::Reference);
    let widen = |ty: BasicType| if TYPES.contains(&ty) { ty } else { BasicType::Int };
    receiver.into_iter().chain(method.signature().parameters().map(move |parameter| widen(parameter.basic)))
}

/// Reports the type of each argument, the receiver first. Types narrower than `int` count as `int`.
#[inline(always)]
pub fn for_each_argument(method: Method, mut visit: impl FnMut(BasicType)) {
    let (mut packed, mut seen) = (method.compilation.load(Relaxed), 0);
    loop {
        if packed == 0 {
            packed = pack(method, seen);
        }
        let mut types = packed & !IS_LAST;
        while types != 0 {
            visit(TYPES[(types % (1 << BITS)) as usize]);
            types >>= BITS;
        }
        if packed & IS_LAST != 0 {
            return;
        }
        (packed, seen) = (0, seen + TYPES_IN_WORD);
    }
}

/// As many types as fit a word, from the one at `start`. The method keeps the word if that is all of them.
#[inline(never)]
fn pack(method: Method, start: usize) -> u32 {
    let number = |ty| TYPES.iter().position(|&listed| listed == ty).expect("it was widened") as u32;
    let mut types = parse(method).skip(start);
    let shifts = (0..).step_by(BITS as usize).take(TYPES_IN_WORD);
    let mut packed = shifts.zip(&mut types).map(|(shift, ty): (u32, _)| number(ty) << shift).sum();
    if types.next().is_none() {
        packed |= IS_LAST;
        if start == 0 {
            method.compilation.store(packed, Relaxed);
        }
    }
    packed
}
