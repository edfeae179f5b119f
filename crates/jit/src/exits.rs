//! What compiled code asks of the runtime. The site that the call returns to says which thing that is.

use codegen::{Holding, SavedRegister, SiteKind, Slot};
use optimizer::ir::{Routine, Type};
use os::cpu::compiled::{ArgumentReader, CallOut, Handler};
use runtime::{Class, Cx, Handle, Raw, Result, Thrown, monitors};

use crate::deoptimize::{self, deoptimize};
use crate::frames::{self, CompiledFrame};
use crate::{allocation, layout, policy, routines, space, unwind};

/// The arguments of a call to the runtime. Objects must be read before the first safepoint.
pub struct Operands(ArgumentReader);

impl Operands {
    pub fn int(&mut self) -> i32 {
        self.0.next(false) as i32
    }

    pub fn class(&mut self) -> Class {
        // SAFETY: the operation says that this operand is a class.
        unsafe { Class::at(self.int() as u32) }
    }

    /// An object, which is not null.
    pub fn object<'a>(&mut self, cx: &'a Cx) -> Raw<'a> {
        // SAFETY: the operation says that this operand is a reference.
        unsafe { cx.raw(layout::encode(self.0.next(false))) }.expect("compiled code has checked for null")
    }
}

/// An object, as a result for compiled code.
pub fn address_of(cx: &Cx, object: Handle) -> u64 {
    layout::decode(cx.get(object).bits())
}

/// The handler behind [`codegen::Symbol::Runtime`].
pub struct Runtime;

impl Handler for Runtime {
    unsafe extern "C" fn handle(call: *mut CallOut, thread: *mut ()) {
        // SAFETY: the stub passes its frame and the thread, and a compiled frame is the caller.
        unsafe {
            let (cx, link) = (Cx::of(thread.cast()), &raw mut (*call).record);
            let frame = CompiledFrame::returned_to(link).expect("compiled code is the caller");
            if !frame.is_invalid {
                if matches!(frame.site.kind, SiteKind::New | SiteKind::NewArray)
                    && allocation::try_to_serve(cx, frame)
                {
                    return;
                }
                save_registers(&mut *call, frame);
            }
            let mut operands = Operands(CallOut::arguments(call));
            let result = match frame.site.kind {
                // This is the deoptimisation pad: the site's call has returned, or has thrown.
                SiteKind::New | SiteKind::NewArray if frame.is_invalid => frame.read(Slot::EXCHANGE),
                _ if frame.is_invalid => (*call).result(frame.site.result.is_float()),
                SiteKind::Deoptimize(site) => {
                    policy::speculation_failed(frame.code, site);
                    0
                }
                SiteKind::Unwind | SiteKind::Routine(Routine::Throw) => {
                    let thrown = cx.throw(operands.object(cx));
                    return unwind::deliver(call, link, Err(thrown));
                }
                _ => {
                    deoptimize::stress(link);
                    match frames::anchored(cx, link, None, |cx| {
                        cx.scope(|cx| serve(cx, link, frame, operands))
                    }) {
                        Ok(Some(result)) => (*call).set_result(result),
                        Ok(None) => refresh_registers(&mut *call, frame),
                        Err(thrown) => unwind::deliver(call, link, Err(thrown)),
                    }
                    return;
                }
            };
            let outcome = if cx.exception().is_some() { Err(Thrown) } else { Ok(result) };
            let outcome = deoptimize(cx, frame, outcome);
            unwind::deliver(call, frame.link_to_caller(), outcome);
        }
    }
}

/// Completes the frame's homes.
fn save_registers(call: &mut CallOut, frame: CompiledFrame<'_>) {
    for &SavedRegister { register, holding, slot } in frame.code.tables.saved_registers(frame.site) {
        let bits = *call.register(register);
        frame.write(slot, if holding == Holding::Compressed { layout::decode(bits as u32) } else { bits });
    }
}

/// Objects may have moved.
fn refresh_registers(call: &mut CallOut, frame: CompiledFrame<'_>) {
    for &SavedRegister { register, holding, slot } in frame.code.tables.saved_registers(frame.site) {
        match holding {
            Holding::Number => {}
            Holding::Address => *call.register(register) = frame.read(slot),
            Holding::Compressed => *call.register(register) = layout::encode(frame.read(slot)).into(),
        }
    }
}

/// See [`os::fault::NullChecks`].
pub fn null_check_at(pc: usize) -> Option<(usize, usize)> {
    // SAFETY: code is not freed while it runs.
    let code = unsafe { space::code_at(pc) }?;
    let site = code.tables.site((pc + 1 - code.start()) as u32)?;
    matches!(site.kind, SiteKind::Deoptimize(_)).then_some((space::RUNTIME, pc + 1))
}

/// Does the work of a site that is a safepoint, and gives what goes in the result register, if anything.
fn serve(
    cx: &mut Cx,
    link: *mut frames::Link,
    frame: CompiledFrame<'_>,
    mut operands: Operands,
) -> Result<Option<u64>> {
    match frame.site.kind {
        SiteKind::Routine(routine) => {
            let result = routines::run(cx, routine, &mut operands)?;
            return Ok((frame.site.result != Type::Void).then_some(result));
        }
        SiteKind::Poll | SiteKind::Tick => {
            let goes_to_interpreter = if matches!(frame.site.kind, SiteKind::Tick) {
                policy::quick_code_is_hot(cx, frame.code)
            } else {
                cx.poll();
                cx.has_pending_error()
            };
            if goes_to_interpreter {
                // The frame is read again, since a safepoint may have invalidated it meanwhile.
                // SAFETY: the link still returns to this frame.
                unsafe { CompiledFrame::returned_to(link) }.inspect(CompiledFrame::invalidate);
            }
        }
        SiteKind::New | SiteKind::NewArray => allocation::serve(cx, frame)?,
        SiteKind::MonitorEnter => {
            // SAFETY: the code has just put the object there.
            let object = unsafe { cx.raw(layout::encode(frame.read(Slot::EXCHANGE))) }
                .expect("compiled code has checked for null");
            monitors::enter_for_bytecode(cx, cx.root(object));
        }
        kind => unreachable!("{kind:?} is not a safepoint in the runtime"),
    }
    Ok(None)
}
