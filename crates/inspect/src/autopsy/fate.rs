//! Foreseeing whether an `OutOfMemoryError` will be caught, from the handlers on the thread's stack.

use classfile::bytecode::{self, Instruction, StackOp};
use classfile::{Code, Handler, Kind};
use runtime::Cx;
use runtime::frames::Frame;
use rustc_hash::FxHashSet;

/// The classes whose handlers catch the error.
const CATCHERS: [&str; 4] =
    ["java/lang/OutOfMemoryError", "java/lang/VirtualMachineError", "java/lang/Error", "java/lang/Throwable"];

/// The first handler that does not throw the error on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Catch {
    /// The address of its method, and its bytecode index.
    pub site: (u32, u32),
    /// Whether any handler on the way has passed the error to other code, which may yet throw it, or wrap it.
    pub may_escape: bool,
}

/// Where an error that the calling thread threw now would stop; `None` if it would go uncaught.
pub(super) fn foresee(cx: &Cx) -> Option<Catch> {
    let (mut may_escape, mut passed) = (false, FxHashSet::default());
    cx.find_frame(|Frame { method, mut bci }| {
        let code = method.code()?;
        // A handler that was passed before, in a recursion or a cycle of handlers, is passed again.
        while let Some(handler) = code.handlers().find(|&handler| catches(code, handler, bci))
            && passed.insert((method, handler.target))
        {
            let handling = Handling::of(code, handler.target);
            may_escape |= handling.uses_error;
            match handling.rethrows_at {
                Some(throw) => bci = throw,
                None => return Some(Catch { site: (method.address(), handler.target), may_escape }),
            }
        }
        None
    })
}

fn catches(code: Code<'_>, handler: Handler, bci: u32) -> bool {
    let is_catcher = |index| CATCHERS.iter().any(|name| *code.pool().class_name(index) == *name.as_bytes());
    handler.covers(bci) && handler.catch_type.is_none_or(is_catcher)
}

/// What a handler's code may do with the error.
#[derive(Default)]
struct Handling {
    rethrows_at: Option<u32>,
    /// It does something else with it.
    uses_error: bool,
}

impl Handling {
    /// Compilers start a handler by storing the error in a local variable. This follows the code for as long as
    /// it is there.
    fn of(code: Code<'_>, start: u32) -> Self {
        let decode = |bci| bytecode::decode(code.bytes(), bci);
        let (local, next) = match decode(start) {
            (Instruction::Store(_, local), next) => (local, next),
            (Instruction::Stack(StackOp::Pop), _) => return Self::default(),
            (Instruction::Throw, _) => return Self { rethrows_at: Some(start), uses_error: false },
            _ => return Self { rethrows_at: None, uses_error: true },
        };
        let (mut handling, mut open, mut seen) = (Self::default(), vec![next], FxHashSet::default());
        while let Some(bci) = open.pop() {
            if bci as usize >= code.bytes().len() || !seen.insert(bci) {
                continue;
            }
            let (instruction, next) = decode(bci);
            match instruction {
                Instruction::Store(_, stored) if stored == local => continue,
                Instruction::Load(Kind::Reference, loaded) if loaded == local => match decode(next).0 {
                    Instruction::Throw => handling.rethrows_at = Some(next),
                    _ => handling.uses_error = true,
                },
                _ => {}
            }
            instruction.for_each_target(|target| open.push(target));
            open.extend(
                (instruction.falls_through() || matches!(instruction, Instruction::Jsr(_))).then_some(next),
            );
        }
        handling
    }
}
