//! Calls from Java to C.

use std::ptr;

use classfile::BasicType;
use os::cpu::native_call::Registers;
use runtime::{Cx, KnownClass, KnownField, Method, Raw, Result, Slot, Thrown, exceptions};
use smallvec::SmallVec;

use crate::places::{self, Move, Place, ResultBuffer, slot_of_word};

const ENTRY_POINT: &str = "jdk/internal/foreign/abi/NativeEntryPoint";

static ENTRY_POINT_CLASS: KnownClass = KnownClass::new(ENTRY_POINT);
/// The address of the entry point's [`Downcall`].
static DOWNCALL: KnownField<i64> = KnownField::new(ENTRY_POINT, "downcallStubAddress");

/// How to call the functions that have one signature.
pub struct Downcall {
    /// The arguments.
    pub moves: Box<[Move]>,
    /// How many words of them are on the stack.
    pub stack_words: usize,
    /// Whether the function is brief and never calls Java, so that safepoints may wait for it.
    pub is_critical: bool,
    results: ResultBuffer,
}

impl Downcall {
    /// From a `MethodType`, and arrays of `VMStorage` for its parameters and its results.
    pub fn new(
        method_type: Raw<'_>,
        arguments: Raw<'_>,
        results: Raw<'_>,
        is_critical: bool,
    ) -> Option<Self> {
        let moves = places::moves(method_type, arguments)?;
        let end = |step: &Move| if let Place::Stack(word) = step.place { usize::from(word) + 1 } else { 0 };
        let stack_words = moves.iter().map(end).max()?;
        Some(Self { moves, stack_words, is_critical, results: ResultBuffer::of(results)? })
    }

    /// That of a `NativeEntryPoint`, which frees it some time after its own death.
    #[inline]
    pub fn of(entry_point: Raw<'_>) -> Option<&Self> {
        let address = ENTRY_POINT_CLASS.has_instance(entry_point).then(|| entry_point.get(&DOWNCALL))?;
        // SAFETY: the object is alive.
        unsafe { ptr::with_exposed_provenance::<Self>(address as usize).as_ref() }
    }
}

/// Calls a function, and stores `errno` at an address unless that is zero. The VM's own calls may change `errno`,
/// so this is what a thread runs between leaving the VM and coming back.
///
/// # Safety
/// As for [`Registers::call`], and the address is writable.
#[inline(always)]
pub unsafe fn call_capturing(registers: &mut Registers, function: usize, stack: &[u64], errno: u64) {
    // SAFETY: the caller's contract.
    unsafe {
        registers.call(function, stack);
        if errno != 0 {
            (errno as *mut i32).write_unaligned(os::errno::get());
        }
    }
}

/// Runs `MethodHandle.linkToNative`.
///
/// # Safety
/// As for [`runtime::calls::invoke`].
pub unsafe fn link_to_native(cx: &mut Cx, method: Method, arguments: *const Slot) -> Result<Slot> {
    // SAFETY: the last argument is a reference. The class library has matched the others to its moves, and the
    // program vouches for the function.
    unsafe {
        let entry_point = cx.raw(*arguments.add(usize::from(method.argument_slots) - 1) as u32);
        let Some(downcall) = entry_point.and_then(Downcall::of) else {
            return Err(exceptions::null_pointer(cx));
        };
        let mut registers = Registers::default();
        let mut stack = SmallVec::<[u64; 16]>::from_elem(0, downcall.stack_words);
        let (mut function, mut buffer, mut errno) = (0, ptr::null_mut::<u64>(), 0);
        let mut slot = arguments;
        for &Move { ty, place } in &downcall.moves {
            let mut word = slot.read();
            slot = slot.add(ty.slots().into());
            if ty == BasicType::Reference {
                let base =
                    cx.raw(word as u32).map_or(0, |object| object.pointer::<u8>(0).expose_provenance());
                word = slot.read().wrapping_add(base as u64);
                slot = slot.add(BasicType::Long.slots().into());
            }
            match place {
                Place::Integer(index) => registers.integers[usize::from(index)] = word,
                Place::Float(index) => registers.floats[usize::from(index)] = f64::from_bits(word),
                Place::Stack(index) => stack[usize::from(index)] = word,
                Place::ResultAddress => registers.result_address = word,
                Place::FloatCount => {}
                Place::Function => function = word as usize,
                Place::ResultBuffer => buffer = word as *mut u64,
                Place::CapturedErrno => errno = word,
            }
        }
        // The entry point may die during the call.
        let Downcall { is_critical, results, .. } = *downcall;
        let mut call = || call_capturing(&mut registers, function, &stack, errno);
        if is_critical {
            call()
        } else {
            cx.blocking(call)
        }
        if !buffer.is_null() {
            results.for_each(&mut registers, |register, word| buffer.add(word).write_unaligned(*register));
        }
        let ty = method.return_type;
        let result = registers.result(matches!(ty, BasicType::Float | BasicType::Double));
        // The function may have used JNI.
        if cx.exception().is_some() { Err(Thrown) } else { Ok(slot_of_word(result, ty)) }
    }
}
