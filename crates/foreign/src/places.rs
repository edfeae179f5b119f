//! Where the values of a call are, in C's convention.

use classfile::BasicType;
use os::cpu::native_call::Registers;
use runtime::{Class, KnownField, Object, Raw, Slot};

const METHOD_TYPE: &str = "java/lang/invoke/MethodType";
const STORAGE: &str = "jdk/internal/foreign/abi/VMStorage";

static PARAMETER_TYPES: KnownField<Object> = KnownField::new(METHOD_TYPE, "ptypes");
static STORAGE_KIND: KnownField<i8> = KnownField::new(STORAGE, "type");
static STORAGE_INDEX: KnownField<i32> = KnownField::new(STORAGE, "indexOrOffset");

/// The numbers by which the class library names kinds of storage and registers.
#[cfg(target_arch = "x86_64")]
mod numbers {
    pub const STACK: i8 = 3;
    pub const PLACEHOLDER: i8 = 4;
    /// `rdi`, `rsi`, `rdx`, `rcx`, `r8` and `r9`.
    pub const ARGUMENTS: &[i32] = &[7, 6, 2, 1, 8, 9];
    /// `rax` and `rdx`.
    pub const RESULTS: &[i32] = &[0, 2];
    /// The one other register that takes an argument: `rax`.
    pub const OTHER: (i32, super::Place) = (0, super::Place::FloatCount);
}

#[cfg(target_arch = "aarch64")]
mod numbers {
    pub const STACK: i8 = 2;
    pub const PLACEHOLDER: i8 = 3;
    pub const ARGUMENTS: &[i32] = &[0, 1, 2, 3, 4, 5, 6, 7];
    pub const RESULTS: &[i32] = &[0, 1];
    pub const OTHER: (i32, super::Place) = (8, super::Place::ResultAddress);
}

const INTEGER: i8 = 0;
const VECTOR: i8 = 1;

/// Where an argument is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    /// In this one of [`Registers::integers`].
    Integer(u8),
    /// In this one of [`Registers::floats`].
    Float(u8),
    /// In this word of the stack.
    Stack(u16),
    /// In [`Registers::result_address`].
    ResultAddress,
    /// It is the number of float registers that a variadic function gets. Every call passes a bound of that.
    FloatCount,
    /// It is the address of the function.
    Function,
    /// It is the address of the [`ResultBuffer`].
    ResultBuffer,
    /// It is the address at which to store `errno`.
    CapturedErrno,
}

impl Place {
    fn of(storage: Raw<'_>, integers: &[i32]) -> Option<Self> {
        let index = storage.get(&STORAGE_INDEX);
        match storage.get(&STORAGE_KIND) {
            INTEGER => match integers.iter().position(|&number| number == index) {
                Some(position) => Some(Self::Integer(position as u8)),
                None => (index == numbers::OTHER.0).then_some(numbers::OTHER.1),
            },
            VECTOR if (0..8).contains(&index) => Some(Self::Float(index as u8)),
            numbers::STACK if index % 8 == 0 => u16::try_from(index / 8).ok().map(Self::Stack),
            numbers::PLACEHOLDER => {
                [Self::Function, Self::ResultBuffer, Self::CapturedErrno].get(index as usize).copied()
            }
            _ => None,
        }
    }
}

/// One argument.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// Its type in Java. A reference is the object of a heap segment, or null, and stands for the address that
    /// is as far into it as the next parameter says. That one has no move.
    pub ty: BasicType,
    /// Where C has it.
    pub place: Place,
}

/// The moves for a `MethodType`'s parameters, from an array of `VMStorage`. `None` if any is of an unknown kind.
pub(crate) fn moves(method_type: Raw<'_>, storages: Raw<'_>) -> Option<Box<[Move]>> {
    let types = method_type.get_ref(&PARAMETER_TYPES)?;
    let stored =
        (0..storages.length()).filter_map(|index| Some((types.element(index)?, storages.element(index)?)));
    stored
        .map(|(ty, storage)| {
            Some(Move { ty: Class::of_mirror(ty).basic_type, place: Place::of(storage, numbers::ARGUMENTS)? })
        })
        .collect()
}

/// A value as a slot, from a word whose bits beyond the type are arbitrary.
#[inline]
pub(crate) fn slot_of_word(word: u64, ty: BasicType) -> Slot {
    if ty.slots() == 2 { word } else { (word as u32).into() }
}

/// The memory through which Java passes a result that takes several registers: eight bytes for each integer
/// register, and sixteen for each float register.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct ResultBuffer(
    /// From the low end, a bit for each register that is set if it is a float's; then a set bit.
    pub u32,
);

impl ResultBuffer {
    /// Room for the largest.
    pub(crate) const WORDS: usize = 8;

    /// The buffer for an array of `VMStorage`, which takes the registers of each kind in their order.
    pub(crate) fn of(storages: Raw<'_>) -> Option<Self> {
        let (mut kinds, mut integers, mut floats) = (0, 0, 0);
        for index in 0..storages.length() {
            match Place::of(storages.element(index)?, numbers::RESULTS)? {
                Place::Integer(next) if next == integers => integers += 1,
                Place::Float(next) if next == floats => (kinds, floats) = (kinds | 1 << index, floats + 1),
                _ => return None,
            }
        }
        (storages.length() <= Self::WORDS / 2).then(|| Self(kinds | 1 << storages.length()))
    }

    /// Reports each register, with the index of its word in the buffer.
    #[inline]
    pub(crate) fn for_each(self, registers: &mut Registers, mut visit: impl FnMut(&mut u64, usize)) {
        let (mut integers, mut floats) = (0, 0);
        for index in 0..self.0.ilog2() {
            let word = integers + 2 * floats;
            if self.0 >> index & 1 == 0 {
                visit(&mut registers.integers[integers], word);
                integers += 1;
            } else {
                let mut bits = registers.floats[floats].to_bits();
                visit(&mut bits, word);
                registers.floats[floats] = f64::from_bits(bits);
                floats += 1;
            }
        }
    }
}
