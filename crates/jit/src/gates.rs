//! Calls from compiled code to C, which are JNI methods and foreign functions, and to other stacks.
//!
//! The code puts the arguments where C wants them, and calls a [gate](os::cpu::gate), which makes the compiled
//! frames walkable and leaves the VM. A call that no gate suits goes the interpreter's way, through the adapter.

use classfile::BasicType;
use foreign::downcall::{Downcall, Target};
use foreign::places::Place;
use optimizer::ir;
use optimizer::world::{ForeignArgument, ForeignCall};
use os::cpu::compiled::{CallOut, Handler};
use os::cpu::gate::{self, Gate, Returned};
use os::cpu::native_call::{FLOAT_REGISTERS, INTEGER_REGISTERS, Registers};
use runtime::{Cx, Result, Thread, Thrown, continuations};

use crate::frames::{self, Link};
use crate::{crossing, deoptimize, layout, unwind};

/// The address of a gate's stub.
pub fn address(gate: ir::Gate) -> usize {
    match gate {
        ir::Gate::Jni { is_synchronized: true, .. } => {
            gate::stub::<Jni<FLOAT_REGISTERS, true>> as *const () as usize
        }
        ir::Gate::Jni { floats: 0, .. } => gate::stub::<Jni<0>> as *const () as usize,
        ir::Gate::Jni { floats: 1 | 2, .. } => gate::stub::<Jni<2>> as *const () as usize,
        ir::Gate::Jni { .. } => gate::stub::<Jni<FLOAT_REGISTERS>> as *const () as usize,
        ir::Gate::Foreign => gate::stub::<Foreign> as *const () as usize,
        ir::Gate::EnterContinuation => gate::stub::<Switch<true>> as *const () as usize,
        ir::Gate::Yield => gate::stub::<Switch<false>> as *const () as usize,
    }
}

/// Delivers an exception that C code has left pending.
struct Unwind;

impl Handler for Unwind {
    unsafe extern "C" fn handle(call: *mut CallOut, _thread: *mut ()) {
        // SAFETY: the stub passes its frame and the thread, and compiled code is the caller.
        unsafe { unwind::deliver(call, &raw mut (*call).record, Err(Thrown)) }
    }
}

/// Most methods take few floats or none, and their gate need keep only that many of those registers.
struct Jni<const FLOATS: usize, const LOCKS: bool = false>;

impl<const FLOATS: usize, const LOCKS: bool> Gate for Jni<FLOATS, LOCKS> {
    const FAILURE_OFFSET: usize = Thread::EXCEPTION_OFFSET;
    type OnFailure = Unwind;

    #[inline(always)]
    unsafe fn pass(mut registers: Registers, link: *mut Link, thread: *mut ()) -> Returned {
        registers.floats[FLOATS..].fill(0.0);
        // SAFETY: compiled code has arranged the arguments of a method that suits this gate.
        unsafe {
            let (cx, stack) = (Cx::of(thread.cast()), link.add(1).cast());
            // The stub finds an exception by itself.
            let _ = frames::anchored(
                cx,
                link,
                None,
                #[inline(always)]
                |cx| jni::call_arranged(cx, &mut registers, stack, LOCKS),
            );
        }
        Returned::from(registers)
    }
}

/// Its stack arguments are a [`Target`], and then the function's own.
struct Foreign;

impl Gate for Foreign {
    const FAILURE_OFFSET: usize = Thread::EXCEPTION_OFFSET;
    type OnFailure = Unwind;

    #[inline(always)]
    unsafe fn pass(mut registers: Registers, link: *mut Link, thread: *mut ()) -> Returned {
        // SAFETY: compiled code has passed what `arrange` lists, and the program vouches for the function.
        unsafe {
            let target = link.add(1).cast::<Target>();
            frames::anchored(
                Cx::of(thread.cast()),
                link,
                None,
                #[inline(always)]
                |cx| {
                    cx.in_c(
                        #[inline(always)]
                        || (*target).call(&mut registers, target.add(1).cast()),
                    );
                },
            );
        }
        Returned::from(registers)
    }
}

/// Enters a continuation, or yields. It leaves no record but that of the compiled frames, so that those can be moved.
struct Switch<const ENTERS: bool>;

impl<const ENTERS: bool> Switch<ENTERS> {
    #[inline(always)]
    fn run(cx: &mut Cx, arguments: [u64; INTEGER_REGISTERS]) -> Result<i32> {
        if cx.has_pending_error() {
            return cx.throw_pending_error();
        } else if !ENTERS {
            return continuations::yield_innermost(cx).map(continuations::pin_code);
        }
        cx.scope(|cx| {
            // SAFETY: compiled code has just passed the reference.
            let continuation = unsafe { cx.raw(layout::encode(arguments[0])) }.expect("it enters itself");
            continuations::enter(cx, cx.root(continuation), arguments[1] as u8 != 0, arguments[2] as u8 != 0)
                .map(|()| 0)
        })
    }
}

impl<const ENTERS: bool> Gate for Switch<ENTERS> {
    const FAILURE_OFFSET: usize = Thread::EXCEPTION_OFFSET;
    type OnFailure = Unwind;

    #[inline(always)]
    unsafe fn pass(registers: Registers, link: *mut Link, thread: *mut ()) -> Returned {
        // SAFETY: the stub passes the link and the thread, and finds an exception by itself.
        let result = unsafe {
            deoptimize::stress(link);
            frames::anchored(
                Cx::of(thread.cast()),
                link,
                None,
                #[inline(always)]
                |cx| Self::run(cx, registers.integers),
            )
        };
        Returned { integer: result.unwrap_or(0) as u64, float: 0 }
    }
}

/// The arguments with which compiled code makes a downcall, if it can.
pub fn arrange(downcall: &Downcall) -> Option<ForeignCall> {
    const ZERO: ForeignArgument = ForeignArgument::Constant(0);
    let (mut function, mut errno, mut buffer, mut is_variadic) = (None, None, None, false);
    let (mut in_registers, mut on_stack, mut integers, mut floats) = (Vec::new(), Vec::new(), 0, 0);
    let mut parameters = (0..).map(ForeignArgument::Passed);
    for step in &downcall.moves {
        let (argument, is_float) = (parameters.next()?, crossing::is_float(step.ty));
        // Compiled code places arguments by their order and types, which has to come to the same.
        match step.place {
            Place::Integer(index) if usize::from(index) == integers && !is_float => {
                in_registers.push(argument);
                integers += 1;
            }
            Place::Float(index) if usize::from(index) == floats && is_float => {
                in_registers.push(argument);
                floats += 1;
            }
            Place::Stack(word)
                if usize::from(word) == on_stack.len() && (!is_float || floats == FLOAT_REGISTERS) =>
            {
                on_stack.push(argument);
            }
            Place::Function => function = Some(argument),
            Place::CapturedErrno => errno = Some(argument),
            Place::ResultBuffer => buffer = Some(argument),
            Place::FloatCount => is_variadic = true,
            _ => return None,
        }
        if step.ty == BasicType::Reference {
            in_registers.push(parameters.next().filter(|_| matches!(step.place, Place::Integer(_)))?);
        }
    }
    let padding = std::iter::repeat_n(ZERO, INTEGER_REGISTERS - integers);
    let arguments = if downcall.is_critical {
        let rest = (!on_stack.is_empty()).then(|| padding.chain(on_stack)).into_iter().flatten();
        let function = function.filter(|_| errno.or(buffer).is_none() && !is_variadic)?;
        [function].into_iter().chain(in_registers).chain(rest).collect()
    } else {
        let counts = ForeignArgument::Constant(i64::from(downcall.results.0) | (on_stack.len() as i64) << 32);
        let target = [function?, errno.unwrap_or(ZERO), buffer.unwrap_or(ZERO), counts];
        in_registers.into_iter().chain(padding).chain(target).chain(on_stack).collect()
    };
    Some(ForeignCall { is_critical: downcall.is_critical, arguments })
}
