//! Bytecode, descriptors and modified UTF-8.

use tenure_classfile::bytecode::Instruction::*;
use tenure_classfile::bytecode::{BinaryOp, Condition, DecodeError, InvokeKind, decode, try_decode};
use tenure_classfile::descriptor::{is_field_descriptor, is_method_descriptor};
use tenure_classfile::{BasicType, Instruction, Kind, MethodDescriptor, mutf8};

#[test]
fn families_fold() {
    let cases: [(&[u8], Instruction); 14] = [
        (&[0x02], ConstInt(-1)),
        (&[0x11, 0xFF, 0xFE], ConstInt(-2)),
        (&[0x29], Load(Kind::Double, 3)),
        (&[0x4B], Store(Kind::Reference, 0)),
        (&[0xC4, 0x37, 1, 2], Store(Kind::Long, 258)),
        (&[0xC4, 0x84, 1, 0, 0xFF, 0], Increment(256, -256)),
        (&[0x72], Binary(BinaryOp::Rem, Kind::Float)),
        (&[0x7D], Binary(BinaryOp::Ushr, Kind::Long)),
        (&[0x8F], Convert(Kind::Double, BasicType::Long)),
        (&[0x92], Convert(Kind::Int, BasicType::Char)),
        (&[0xA4, 0xFF, 0xFF], IfCompare(Kind::Int, Condition::Le, 0)),
        (&[0xC7, 0, 9], IfZero(Kind::Reference, Condition::Ne, 10)),
        (&[0xC8, 0, 0, 1, 0], Goto(257)),
        (&[0xB9, 0, 7, 1, 0], Invoke(InvokeKind::Interface, 7)),
    ];
    for (bytes, expected) in cases {
        let code = [&[0], bytes].concat();
        assert_eq!(decode(&code, 1), (expected, code.len() as u32));
        if bytes.len() > 1 {
            assert_eq!(try_decode(&code[..code.len() - 1], 1), Err(DecodeError::Truncated));
        }
    }
    assert_eq!(try_decode(&[0xCA], 0), Err(DecodeError::BadOpcode));
    assert_eq!(try_decode(&[0xBC, 3], 0), Err(DecodeError::BadArrayType));
}

#[test]
fn switches_are_aligned_and_searchable() {
    let code = |opcode: u8, operands: &[i32]| -> Vec<u8> {
        [0, opcode, 0, 0].into_iter().chain(operands.iter().flat_map(|word| word.to_be_bytes())).collect()
    };
    for code in [code(0xAA, &[50, -1, 0, 10, 20]), code(0xAB, &[50, 2, -1, 10, 0, 20])] {
        let (Switch(switch), next) = decode(&code, 1) else { panic!("not a switch") };
        assert_eq!((next as usize, switch.default_target()), (code.len(), 51));
        assert_eq!(switch.cases().collect::<Vec<_>>(), [(-1, 11), (0, 21)]);
        assert_eq!([i32::MIN, -1, 0, 1].map(|key| switch.find(key)), [None, Some(0), Some(1), None]);
    }
    for code in [code(0xAA, &[0, 1, 0]), code(0xAA, &[0, i32::MIN, i32::MAX]), code(0xAB, &[0, -1])] {
        assert_eq!(try_decode(&code, 1), Err(DecodeError::BadSwitch));
    }
}

#[test]
fn descriptors() {
    let method = MethodDescriptor(b"(J[[DLodd)name;Z)[La/B;");
    let parameters: Vec<_> = method.parameters().map(|ty| ty.to_string()).collect();
    assert_eq!(parameters, ["long", "double[][]", "odd)name", "boolean"]);
    assert_eq!((method.argument_slots(), method.return_type().to_string().as_str()), (5, "a.B[]"));
    assert!(is_method_descriptor(method.0));
    for bad in ["", "()", "(V)V", "(I", "()VV", "(La)V", "()[V", "I)V"] {
        assert!(!is_method_descriptor(bad.as_bytes()), "{bad}");
    }
    for bad in ["", "V", "[", "L;", "La.b;", "La//b;", "La/;", "II", &format!("{}I", "[".repeat(256))] {
        assert!(!is_field_descriptor(bad.as_bytes()), "{bad}");
    }
}

#[test]
fn modified_utf8_round_trips() {
    let every_unit = mutf8::from_utf16(0..=u16::MAX);
    assert!(mutf8::is_valid(&every_unit, false) && mutf8::to_utf16(&every_unit).eq(0..=u16::MAX));
    assert_eq!(mutf8::lossy(&mutf8::from_utf16("a\0é😀".encode_utf16())).to_string(), "a\0é😀");
    for bad in [&b"\0"[..], b"\x80", b"\xC3", b"\xF0\x9F\x98\x80"] {
        assert!(!mutf8::is_valid(bad, true));
    }
    assert!(mutf8::is_valid(b"\xC1\x81", true) && !mutf8::is_valid(b"\xC1\x81", false));
}
