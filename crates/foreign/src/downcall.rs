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
    /// The registers of its result.
    pub results: ResultBuffer,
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

/// What a call needs besides its arguments.
#[repr(C)]
pub struct Target {
    /// The address of the function.
    pub function: usize,
    /// Where to store `errno`, or null.
    pub errno: *mut i32,
    /// Where to store a result that takes several registers, or null.
    pub buffer: *mut u64,
    /// The registers of that result.
    pub results: ResultBuffer,
    /// How many words of arguments are on the stack.
    pub stack_words: u32,
}

impl Target {
    /// Makes the call. The VM's own calls may change `errno`, so a thread does all of this before it comes back.
    ///
    /// # Safety
    /// As for [`Registers::call`], and the addresses are writable.
    #[inline(always)]
    pub unsafe fn call(&self, registers: &mut Registers, stack: *const u64) {
        // SAFETY: the caller's contract.
        unsafe {
            registers.call(self.function, std::slice::from_raw_parts(stack, self.stack_words as usize));
            if !self.errno.is_null() {
                self.errno.write_unaligned(os::errno::get());
            }
            if !self.buffer.is_null() {
                // Indexing the registers themselves would keep them in memory for every call.
                let mut results = Registers::default();
                results.integers[..2].copy_from_slice(&registers.integers[..2]);
                results.floats[..4].copy_from_slice(&registers.floats[..4]);
                self.results
                    .for_each(&mut results, |bits, word| self.buffer.add(word).write_unaligned(*bits));
            }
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
        let mut stack = SmallVec::<[u64; 16]>::new();
        stack.resize(downcall.stack_words, 0);
        // The entry point may die during the call.
        let Downcall { is_critical, results, stack_words, .. } = *downcall;
        let (errno, buffer) = (ptr::null_mut(), ptr::null_mut());
        let mut target = Target { function: 0, errno, buffer, results, stack_words: stack_words as u32 };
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
                Place::Function => target.function = word as usize,
                Place::ResultBuffer => target.buffer = word as *mut u64,
                Place::CapturedErrno => target.errno = word as *mut i32,
            }
        }
        let mut call = || target.call(&mut registers, stack.as_ptr());
        if is_critical {
            call()
        } else {
            cx.in_c(call)
        }
        let ty = method.return_type;
        let result = registers.result(matches!(ty, BasicType::Float | BasicType::Double));
        // The function may have used JNI.
        if cx.exception().is_some() { Err(Thrown) } else { Ok(slot_of_word(result, ty)) }
    }
}
