//! C functions that call a method handle.

use os::MemoryError;
use os::cpu::callback;
use os::cpu::native_call::Registers;
use runtime::exceptions::backtrace;
use runtime::linking::handles;
use runtime::{Cx, Global, KnownField, Object, Raw, Slot, Thread, calls};
use smallvec::SmallVec;

use crate::places::{self, Move, Place, ResultBuffer, slot_of_word};

static HANDLE_TYPE: KnownField<Object> = KnownField::new("java/lang/invoke/MethodHandle", "type");

/// What an upcall stub does.
pub struct Upcall {
    handle: Global,
    moves: Box<[Move]>,
    /// Only if the result takes several registers.
    results: Option<ResultBuffer>,
}

impl Upcall {
    /// From a method handle, and arrays of `VMStorage` for its parameters and its results.
    pub fn new(handle: Raw<'_>, arguments: Raw<'_>, results: Raw<'_>) -> Option<Self> {
        let moves = places::moves(handle.get_ref(&HANDLE_TYPE)?, arguments)?;
        let results = if results.length() > 1 { Some(ResultBuffer::of(results)?) } else { None };
        Some(Self { handle: Global::new(handle), moves, results })
    }

    /// Makes the stub, and gives its address.
    pub fn into_stub(self) -> Result<usize, MemoryError> {
        let upcall = Box::into_raw(Box::new(self));
        // SAFETY: without a stub, nothing else has the box.
        callback::create(receive, upcall.cast()).inspect_err(|_| drop(unsafe { Box::from_raw(upcall) }))
    }

    /// Frees a stub, and lets go of its handle. A call that has begun goes on.
    ///
    /// # Safety
    /// The address came from [`into_stub`](Self::into_stub), and is freed once.
    pub unsafe fn free_stub(_: &Cx, address: usize) {
        // SAFETY: the caller's contract.
        drop(unsafe { Box::from_raw(callback::destroy(address).cast::<Self>().cast_mut()) });
    }
}

unsafe extern "C" fn receive(upcall: *const (), registers: &mut Registers, stack: *const u64) {
    let thread = Thread::current().or_else(jni::attach_until_exit);
    // SAFETY: it is the calling thread, which is in C code. The data is an `Upcall` until Java code runs, and C
    // has passed the arguments that its moves name.
    unsafe {
        let cx = Cx::of(thread.expect("there is no memory to attach a thread that makes an upcall"));
        cx.enter_vm();
        let Upcall { ref handle, ref moves, results } = *upcall.cast::<Upcall>();
        let mut buffer = [0_u64; ResultBuffer::WORDS];
        let mut slots = SmallVec::<[Slot; 32]>::new();
        slots.push(handle.get(cx).bits().into());
        for &Move { ty, place } in moves {
            let word = match place {
                Place::Integer(index) => registers.integers[usize::from(index)],
                Place::Float(index) => registers.floats[usize::from(index)].to_bits(),
                Place::Stack(index) => stack.add(index.into()).read(),
                Place::ResultAddress => registers.result_address,
                Place::ResultBuffer => buffer.as_mut_ptr().expose_provenance() as u64,
                _ => unreachable!("only a downcall has {place:?}"),
            };
            slots.push(slot_of_word(word, ty));
            if ty.slots() == 2 {
                slots.push(0);
            }
        }
        let entry = handles::entry_of(handle.get(cx)).expect("a method handle has an entry");
        let call = |cx: &mut Cx| cx.pinned(|cx| calls::invoke(cx, entry, slots.as_ptr()));
        let Ok(result) = jni::with_exception_aside(cx, call) else { fail(cx) };
        match results {
            Some(results) => results.for_each(registers, |register, word| *register = buffer[word]),
            None => (registers.integers[0], registers.floats[0]) = (result, f64::from_bits(result)),
        }
        cx.leave_for_c();
    }
}

/// The class library ends the VM if an upcall throws. This is for an exception that comes before its handler, or
/// from it, such as a stack overflow.
#[cold]
fn fail(cx: &Cx) -> ! {
    let trace = cx.exception().map(backtrace::describe).unwrap_or_default();
    panic!("an upcall threw, and C code cannot be unwound: {}", trace.trim_end())
}
