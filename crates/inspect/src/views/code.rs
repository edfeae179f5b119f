//! A method's bytecode, as `javap -c` would list it, with the state of each pool entry that it uses.

use classfile::bytecode::{self, Instruction};
use runtime::Class;
use serde_json::json;

use super::{Answer, Refusal, pool, values};

/// The listing of the class's method at `index`.
pub fn listing(class: Class, index: u16) -> Answer {
    let method = class.methods.pointers().nth(index.into()).ok_or(Refusal::Gone("method"))?;
    let mut rows = Vec::new();
    if let Some(code) = method.code() {
        for (bci, instruction, next) in bytecode::instructions(code.bytes()) {
            let entry = pool_index(instruction);
            rows.push(json!({
                "bci": bci,
                "line": code.line(bci),
                "mnemonic": bytecode::mnemonic(code.bytes(), bci),
                "operands": if next - bci == 1 { String::new() } else { operands(instruction) },
                "entry": entry.map(|entry| pool::entry(class, entry)),
            }));
        }
    }
    Ok(json!({ "class": values::class(class), "signature": method.to_string(), "instructions": rows }))
}

fn pool_index(instruction: Instruction<'_>) -> Option<u16> {
    use Instruction::*;
    match instruction {
        Ldc(index) | Ldc2(index) | GetStatic(index) | PutStatic(index) | GetField(index)
        | PutField(index) => Some(index),
        Invoke(_, index) | InvokeDynamic(index) | CheckCast(index) | InstanceOf(index) => Some(index),
        New(index) | NewReferenceArray(index) | NewMultiArray(index, _) => Some(index),
        _ => None,
    }
}

/// The operands that follow the opcode, other than a pool index.
fn operands(instruction: Instruction<'_>) -> String {
    use Instruction::*;
    match instruction {
        ConstInt(value) => value.to_string(),
        Load(_, local) | Store(_, local) | Ret(local) => local.to_string(),
        Increment(local, amount) => format!("{local}, {amount}"),
        IfZero(.., target) | IfCompare(.., target) | Goto(target) | Jsr(target) => format!("→ {target}"),
        Switch(switch) => {
            let cases: String = switch.cases().map(|(key, target)| format!("{key} → {target}, ")).collect();
            format!("{cases}default → {}", switch.default_target())
        }
        NewArray(element) => element.name().into(),
        NewMultiArray(_, dimensions) => dimensions.to_string(),
        _ => String::new(),
    }
}
