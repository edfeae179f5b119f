//! Bytecode from text: mnemonics and operands, with `name:` for a label.

use std::collections::HashMap;

#[derive(Clone, Copy)]
enum Operands {
    None,
    Bytes(usize),
    Short,
    Label,
}

#[rustfmt::skip]
const OPCODES: &[(&str, u8, Operands)] = {
    use Operands::*;
    &[
        ("aconst_null", 0x01, None), ("sipush", 0x11, Short), ("iload", 0x15, Bytes(1)), ("aload", 0x19, Bytes(1)),
        ("iaload", 0x2E, None), ("istore", 0x36, Bytes(1)), ("astore", 0x3A, Bytes(1)), ("iastore", 0x4F, None),
        ("pop", 0x57, None), ("dup", 0x59, None), ("iadd", 0x60, None), ("isub", 0x64, None), ("imul", 0x68, None),
        ("idiv", 0x6C, None), ("irem", 0x70, None), ("ishl", 0x78, None), ("ishr", 0x7A, None), ("iushr", 0x7C, None),
        ("iand", 0x7E, None), ("ior", 0x80, None), ("ixor", 0x82, None), ("iinc", 0x84, Bytes(2)), ("i2b", 0x91, None),
        ("lload", 0x16, Bytes(1)), ("lstore", 0x37, Bytes(1)), ("ladd", 0x61, None), ("i2l", 0x85, None),
        ("l2i", 0x88, None), ("lcmp", 0x94, None), ("ifge", 0x9C, Label),
        ("ifeq", 0x99, Label), ("ifne", 0x9A, Label), ("iflt", 0x9B, Label), ("ifle", 0x9E, Label),
        ("if_icmpeq", 0x9F, Label), ("if_icmpne", 0xA0, Label), ("if_icmplt", 0xA1, Label), ("if_icmpge", 0xA2, Label),
        ("if_icmpgt", 0xA3, Label), ("if_icmple", 0xA4, Label), ("goto", 0xA7, Label), ("jsr", 0xA8, Label),
        ("ret", 0xA9, Bytes(1)), ("ireturn", 0xAC, None), ("areturn", 0xB0, None), ("return", 0xB1, None),
        ("getstatic", 0xB2, Short), ("getfield", 0xB4, Short), ("putfield", 0xB5, Short),
        ("invokevirtual", 0xB6, Short), ("invokestatic", 0xB8, Short), ("new", 0xBB, Short),
        ("newarray", 0xBC, Bytes(1)), ("arraylength", 0xBE, None), ("athrow", 0xBF, None), ("checkcast", 0xC0, Short),
        ("instanceof", 0xC1, Short), ("monitorenter", 0xC2, None), ("monitorexit", 0xC3, None), ("ifnull", 0xC6, Label),
    ]
};

/// The code, and the bytecode index of each label.
pub fn assemble(text: &str) -> (Vec<u8>, HashMap<String, u32>) {
    let (mut code, mut labels, mut jumps) = (Vec::new(), HashMap::new(), Vec::new());
    let mut words = text.split_whitespace();
    while let Some(word) = words.next() {
        if let Some(label) = word.strip_suffix(':') {
            labels.insert(label.to_owned(), code.len() as u32);
            continue;
        }
        let &(_, opcode, operands) =
            OPCODES.iter().find(|row| row.0 == word).unwrap_or_else(|| panic!("{word}?"));
        code.push(opcode);
        let mut number = || words.next().unwrap().parse::<i16>().unwrap();
        match operands {
            Operands::None => {}
            Operands::Bytes(count) => code.extend((0..count).map(|_| number() as u8)),
            Operands::Short => code.extend(number().to_be_bytes()),
            Operands::Label => {
                jumps.push((code.len() - 1, words.next().unwrap()));
                code.extend([0, 0]);
            }
        }
    }
    for (bci, label) in jumps {
        code[bci + 1..bci + 3].copy_from_slice(&(labels[label] as i16 - bci as i16).to_be_bytes());
    }
    (code, labels)
}
