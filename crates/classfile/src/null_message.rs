//! The text of a `NullPointerException`: which action failed, and which expression was null (JEP 358).
//!
//! Data flow tags each operand with the instruction that pushed it. Following the tags back from the
//! failed instruction rebuilds an access path such as `this.items[i].name`. The wording is HotSpot's.

use std::convert::Infallible;

use crate::bytecode::{Instruction, decode};
use crate::flow::solver::{Analysis, Frame, Solution, Value};
use crate::flow::stack_effect;
use crate::{BasicType, Code, Handler, Method, MethodDescriptor, Pool};

/// How many steps of an access path are shown. An index has as many as the element that it selects.
const MAX_STEPS: u32 = 5;
/// Without debugging tables, a parameter in a later slot is shown as a local.
const NAMED_PARAMETER_SLOTS: u16 = 64;

/// The message for an exception that the instruction at `bci` of a verified method raised.
///
/// `None` if that instruction cannot fail on null, as when the program made the exception itself.
pub fn null_message(method: Method, bci: u32) -> Option<String> {
    let code = method.code()?;
    let (instruction, _) = decode(code.bytes(), bci);
    let action = failed_action(instruction, code.pool())?;

    let arguments = vec![Origin::Argument; method.argument_slots().into()];
    let Ok(solution) = Solution::new(code, Frame::on_entry(code, arguments), &mut Origins(code.pool()));
    let tracer = Tracer { method, code, solution };
    // What must not be null is always the deepest operand.
    let cause = tracer.origin(bci, 0).and_then(|origin| {
        let is_call = matches!(decode(code.bytes(), origin).0, Instruction::Invoke(..));
        let path = tracer.expression(origin, MAX_STEPS)?;
        Some(format!(" because {}\"{path}\" is null", if is_call { "the return value of " } else { "" }))
    });
    Some(action + &cause.unwrap_or_default())
}

fn failed_action(instruction: Instruction, pool: Pool) -> Option<String> {
    use Instruction::*;
    let array =
        |component: BasicType| if component == BasicType::Byte { "byte/boolean" } else { component.name() };
    Some(match instruction {
        ArrayLoad(component) => format!("Cannot load from {} array", array(component)),
        ArrayStore(component) => format!("Cannot store to {} array", array(component)),
        ArrayLength => "Cannot read the array length".into(),
        Throw => "Cannot throw exception".into(),
        MonitorEnter => "Cannot enter synchronized block".into(),
        MonitorExit => "Cannot exit synchronized block".into(),
        GetField(index) => format!("Cannot read field \"{}\"", pool.member_ref(index).name),
        PutField(index) => format!("Cannot assign field \"{}\"", pool.member_ref(index).name),
        Invoke(kind, index) if kind.has_receiver() && pool.member_ref(index).name != "<init>" => {
            format!("Cannot invoke \"{}\"", method_name(pool, index))
        }
        _ => return None,
    })
}

/// A field or method with its class; `Object` and `String` go without their package.
fn member_name(pool: Pool, index: u16) -> String {
    let member = pool.member_ref(index);
    match pool.class_name(member.class_index) {
        owner if owner == "java/lang/Object" => format!("Object.{}", member.name),
        owner if owner == "java/lang/String" => format!("String.{}", member.name),
        owner => format!("{}.{}", owner.dotted(), member.name),
    }
}

/// Among parameters, every name that merely starts with `Object` or `String` loses the package too.
fn method_name(pool: Pool, index: u16) -> String {
    let shorten = |name: String| match name.strip_prefix("java.lang.") {
        Some(short) if short.starts_with("Object") || short.starts_with("String") => short.to_owned(),
        _ => name,
    };
    let parameters = MethodDescriptor(pool.member_ref(index).descriptor.bytes()).parameters();
    let parameters: Vec<String> = parameters.map(|parameter| shorten(parameter.to_string())).collect();
    format!("{}({})", member_name(pool, index), parameters.join(", "))
}

struct Tracer<'a> {
    method: Method<'a>,
    code: Code<'a>,
    solution: Solution<'a, Origin>,
}

impl Tracer<'_> {
    fn frame(&self, bci: u32) -> Option<Frame<Origin>> {
        Some(self.solution.before(bci, &mut Origins(self.code.pool()))?.frame)
    }

    /// The one instruction that pushes an operand slot of the instruction at `bci`; 0 is the deepest.
    fn origin(&self, bci: u32, operand: usize) -> Option<u32> {
        let stack = self.frame(bci)?.stack;
        let pops = stack_effect(decode(self.code.bytes(), bci).0, self.code.pool()).pops;
        match stack[stack.len() - usize::from(pops) + operand] {
            Origin::Pushed(origin) => Some(origin),
            _ => None,
        }
    }

    /// Source text for the value that the instruction at `bci` pushes.
    fn expression(&self, bci: u32, steps: u32) -> Option<String> {
        use Instruction::*;
        let (pool, further) = (self.code.pool(), steps.checked_sub(1)?);
        let operand = |operand, steps| self.expression(self.origin(bci, operand)?, steps);
        Some(match decode(self.code.bytes(), bci).0 {
            ConstNull => "null".into(),
            ConstInt(value) => value.to_string(),
            Load(_, local) => self.local_name(bci, local),
            ArrayLoad(BasicType::Int | BasicType::Reference) => {
                let (array, index) = (operand(0, further), operand(1, steps));
                format!("{}[{}]", array.as_deref().unwrap_or("<array>"), index.as_deref().unwrap_or("..."))
            }
            GetStatic(index) => member_name(pool, index),
            GetField(index) => {
                let name = pool.member_ref(index).name;
                operand(0, further).map_or_else(|| name.to_string(), |owner| format!("{owner}.{name}"))
            }
            Invoke(_, index) => method_name(pool, index),
            _ => return None,
        })
    }

    fn local_name(&self, bci: u32, local: u16) -> String {
        if let Some(name) = self.code.local_name(local, bci) {
            return name.to_string();
        }
        // A parameter that only a later part of a loop assigns still goes by its position.
        let origin = self.frame(bci).map(|frame| frame.locals[usize::from(local)]);
        if local < NAMED_PARAMETER_SLOTS && !matches!(origin, Some(Origin::Stored(store)) if store < bci) {
            let mut slot = u16::from(!self.method.flags().is_static());
            if local < slot {
                return "this".into();
            }
            for (position, parameter) in (1..).zip(self.method.method_type().parameters()) {
                slot += parameter.basic.slots();
                if local < slot {
                    return format!("<parameter{position}>");
                }
            }
        }
        format!("<local{local}>")
    }
}

/// Where the contents of a slot come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    Unknown,
    /// A local that is as the caller passed it.
    Argument,
    /// A local, and the earliest store that may have set it.
    Stored(u32),
    /// An operand, and the instruction that pushed it.
    Pushed(u32),
    ReturnAddress(u32),
}

impl Value for Origin {
    const UNUSABLE: Origin = Origin::Unknown;

    fn return_address(subroutine: u32) -> Origin {
        Origin::ReturnAddress(subroutine)
    }

    fn subroutine(self) -> Option<u32> {
        if let Origin::ReturnAddress(subroutine) = self { Some(subroutine) } else { None }
    }
}

struct Origins<'a>(Pool<'a>);

impl Analysis for Origins<'_> {
    type Value = Origin;
    type Error = Infallible;

    fn step(
        &mut self,
        frame: &mut Frame<Origin>,
        bci: u32,
        instruction: Instruction,
    ) -> Result<(), Infallible> {
        // A cast leaves the same expression on the stack.
        if !matches!(instruction, Instruction::CheckCast(_)) {
            frame.execute(instruction, self.0, |_| Origin::Pushed(bci));
        }
        if let Instruction::Store(_, local) = instruction
            && frame.locals[usize::from(local)].subroutine().is_none()
        {
            frame.locals[usize::from(local)] = Origin::Stored(bci);
        }
        Ok(())
    }

    fn caught(&self, _handler: Handler) -> Origin {
        Origin::Unknown
    }

    fn join(&mut self, old: Origin, new: Origin) -> Origin {
        match (old, new) {
            (Origin::Stored(old), Origin::Stored(new)) => Origin::Stored(old.min(new)),
            (stored @ Origin::Stored(_), _) | (_, stored @ Origin::Stored(_)) => stored,
            _ => Origin::Unknown,
        }
    }
}
