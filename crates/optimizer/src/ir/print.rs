//! The graph as text, for logs and tests.

use std::fmt::{self, Display, Formatter};

use super::{Access, Constant, Graph, Op, Order, StateId, Terminator, Type, Value};

impl Display for Graph {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for &block in &self.order {
            let data = &self[block];
            write!(f, "b{}:", block.0)?;
            data.preds.iter().try_for_each(|pred| write!(f, " <-b{}", pred.0))?;
            writeln!(f, " x{:.3}", data.frequency)?;
            for &value in data.phis.iter().chain(&data.insts) {
                self.write_inst(f, value)?;
            }
            self.write_terminator(f, &data.terminator)?;
        }
        Ok(())
    }
}

impl Graph {
    fn name(&self, value: Value) -> impl Display {
        fmt::from_fn(move |f| match (value != Value::NONE).then(|| self[value].op) {
            None => f.write_str("_"),
            Some(Op::Const(constant)) => match constant {
                Constant::Int(number) => write!(f, "{number}"),
                Constant::Long(number) => write!(f, "{number}L"),
                Constant::Float(bits) => write!(f, "{:?}F", f32::from_bits(bits)),
                Constant::Double(bits) => write!(f, "{:?}", f64::from_bits(bits)),
                Constant::Null => f.write_str("null"),
                Constant::Object(object) => write!(f, "object{}", object.0),
                Constant::Class(class) => write!(f, "class{}", class.0),
                Constant::Method(method) => write!(f, "method{}", method.0),
                Constant::ReturnAddress(bci) => write!(f, "return{bci}"),
            },
            Some(_) => write!(f, "v{}", value.0),
        })
    }

    fn write_values(&self, f: &mut Formatter<'_>, values: &[Value]) -> fmt::Result {
        values.iter().try_for_each(|&value| write!(f, " {}", self.name(value)))
    }

    fn write_inst(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let inst = &self[value];
        f.write_str("  ")?;
        if inst.ty != Type::Void {
            write!(f, "v{}: {:?} = ", value.0, inst.ty)?;
        }
        match inst.op {
            Op::Unary(op) => write!(f, "{op:?}")?,
            Op::Binary(op) => write!(f, "{op:?}")?,
            Op::Compare(cond) => write!(f, "{cond:?}")?,
            Op::Load(access) => write_access(f, "Load", access)?,
            Op::Store { access, barrier } => {
                write_access(f, if barrier { "StoreAndMark" } else { "Store" }, access)?
            }
            Op::Guard { expect, site } => write!(f, "Guard {:?}@{} {expect}", site.reason, site.bci)?,
            op => write!(f, "{op:?}")?,
        }
        self.write_values(f, &inst.args)?;
        inst.state.map_or(Ok(()), |state| self.write_state(f, state))?;
        if let Op::VectorLoop { id, .. } = inst.op {
            let body = &self.vector_loops[id as usize];
            write!(f, "  ; {} lanes", body.shape.lanes)?;
            for (n, step) in body.steps.iter().enumerate() {
                write!(f, "\n    {n}: {:?} = {:?}", step.kind, step.op)?;
            }
        }
        writeln!(f)
    }

    fn write_state(&self, f: &mut Formatter<'_>, state: StateId) -> fmt::Result {
        write!(f, "  ; s{} {:?}", state.0, self[state].resume)?;
        for frame in self.frames(state) {
            write!(f, " [method{}@{}", frame.method.0, frame.bci)?;
            self.write_values(f, frame.slots())?;
            if !frame.locks().is_empty() {
                f.write_str(" locks")?;
                self.write_values(f, frame.locks())?;
            }
            f.write_str("]")?;
        }
        for object in &self[state].objects {
            write!(f, " v{}={{", object.value.0)?;
            object
                .fields
                .iter()
                .try_for_each(|field| write!(f, " {}:{}", field.offset, self.name(field.value)))?;
            f.write_str(" }")?;
        }
        Ok(())
    }

    fn write_terminator(&self, f: &mut Formatter<'_>, terminator: &Terminator) -> fmt::Result {
        match *terminator {
            Terminator::Jump(target) => write!(f, "  Jump b{}", target.0)?,
            Terminator::Branch { condition, then, otherwise } => {
                write!(f, "  Branch {} b{} b{}", self.name(condition), then.0, otherwise.0)?;
            }
            Terminator::Switch { key, ref cases, default } => {
                write!(f, "  Switch {}", self.name(key))?;
                cases.iter().try_for_each(|(key, target)| write!(f, " {key}:b{}", target.0))?;
                write!(f, " b{}", default.0)?;
            }
            Terminator::Try { normal, handler } => write!(f, "  Try b{} b{}", normal.0, handler.0)?,
            Terminator::Return(None) => f.write_str("  Return")?,
            Terminator::Return(Some(value)) => write!(f, "  Return {}", self.name(value))?,
            Terminator::Unwind(exception) => write!(f, "  Unwind {}", self.name(exception))?,
            Terminator::Deoptimize { state, site } => {
                write!(f, "  Deoptimize {:?}@{}", site.reason, site.bci)?;
                self.write_state(f, state)?;
            }
            Terminator::Unreachable => f.write_str("  Unreachable")?,
        }
        writeln!(f)
    }
}

fn write_access(f: &mut Formatter<'_>, verb: &str, access: Access) -> fmt::Result {
    write!(f, "{verb} {:?} {:?}", access.kind, access.place)?;
    if access.order == Order::Plain { Ok(()) } else { write!(f, " {:?}", access.order) }
}
