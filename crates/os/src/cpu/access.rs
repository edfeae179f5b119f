//! Decoding the instructions with which compiled code makes an `Unsafe` access, so that one can be skipped.
//!
//! Only loads, stores and single-instruction atomics are known: compiled code that finds zero in their result
//! keeps every assumption that it has made about the value's range.

/// What it takes to skip an instruction.
#[derive(Debug, PartialEq)]
pub struct Access {
    /// Its size in bytes.
    pub length: usize,
    /// The number of the integer register that gets a value from memory.
    pub result: Option<u8>,
}

/// Decodes an x86-64 instruction that has a memory operand.
pub fn x86_64(mut bytes: impl Iterator<Item = u8>) -> Option<Access> {
    const RAX: u8 = 0;
    /// The first of two opcode bytes.
    const ESCAPE: u8 = 0x0F;

    let mut length = 0;
    let mut next = || bytes.next().inspect(|_| length += 1);
    let (mut rex, mut is_16_bit) = (0, false);
    let opcode = loop {
        match next()? {
            0x66 => is_16_bit = true,
            0xF0 | 0xF2 | 0xF3 => {}
            prefix @ 0x40..=0x4F => rex = prefix,
            ESCAPE => break [ESCAPE, next()?],
            // The two VEX prefixes. The longer one names the opcode's map, of which only the first is known.
            0xC5 => break next().and(next()).map(|opcode| [ESCAPE, opcode])?,
            0xC4 => {
                break next()
                    .filter(|map| map & 0x1F == 1)
                    .and(next())
                    .and(next())
                    .map(|opcode| [ESCAPE, opcode])?;
            }
            opcode => break [0, opcode],
        }
    };
    let modrm = next()?;
    let (mode, register) = (modrm >> 6, (modrm >> 3 & 7) | (rex & 4) << 1);
    let base = if modrm & 7 == 4 { next()? & 7 } else { modrm & 7 };
    let displacement = match (mode, base) {
        (0, 5) | (2, _) => 4,
        (0, _) => 0,
        (1, _) => 1,
        _ => return None,
    };
    let (result, immediate) = match opcode {
        // mov, movsxd, movzx and movsx from memory; then xchg and xadd.
        [0, 0x8B | 0x63] | [ESCAPE, 0xB6 | 0xB7 | 0xBE | 0xBF] => (Some(register), 0),
        [0, 0x86 | 0x87] | [ESCAPE, 0xC0 | 0xC1] => (Some(register), 0),
        // cmpxchg.
        [ESCAPE, 0xB0 | 0xB1] => (Some(RAX), 0),
        // Stores of an integer register, a floating-point one, and constants.
        [0, 0x88 | 0x89] | [ESCAPE, 0x11 | 0x7E | 0xD6] => (None, 0),
        [0, 0xC6] => (None, 1),
        [0, 0xC7] => (None, if is_16_bit { 2 } else { 4 }),
        _ => return None,
    };
    Some(Access { length: length + displacement + immediate, result })
}

/// Decodes an aarch64 instruction. A floating-point load leaves its register as it is, since any bits will do.
pub fn aarch64(mut bytes: impl Iterator<Item = u8>) -> Option<Access> {
    let word = u32::from_le_bytes([bytes.next()?, bytes.next()?, bytes.next()?, bytes.next()?]);
    let field = |lowest: u32, width: u32| (word >> lowest & ((1 << width) - 1)) as u8;
    let (rt, rs) = (field(0, 5), field(16, 5));
    let result = match (field(24, 6), field(21, 3), field(10, 2)) {
        // Indexing that writes the base register back.
        (0b111_000 | 0b111_100, kind, 0b01 | 0b11) if kind & 1 == 0 => return None,
        // swp and ldadd.
        (0b111_000, kind, 0b00) if kind & 1 == 1 => Some(rt),
        // Integer loads and stores, then floating-point ones.
        (0b111_000 | 0b111_001, kind, _) => (kind >> 1 != 0).then_some(rt),
        (0b111_100 | 0b111_101, ..) => None,
        // stlr, ldar and cas. The rest of this group are exclusive, and their loop would never end.
        (0b001_000, 0b100, _) => None,
        (0b001_000, 0b110, _) => Some(rt),
        (0b001_000, 0b101 | 0b111, _) => Some(rs),
        _ => return None,
    };
    Some(Access { length: 4, result })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn x86_64_lengths_and_results() {
        for (text, bytes, result) in [
            ("mov eax, [rdi]", &b"\x8B\x07"[..], Some(0)),
            ("mov r9, [r13]", b"\x4D\x8B\x4D\x00", Some(9)),
            ("movzx ecx, byte [rsi + rdx]", b"\x0F\xB6\x0C\x16", Some(1)),
            ("movsx r10d, word [rax * 2 + 8]", b"\x44\x0F\xBF\x14\x45\x08\x00\x00\x00", Some(10)),
            ("mov word [rdi + 256], 7", b"\x66\xC7\x87\x00\x01\x00\x00\x07\x00", None),
            ("lock cmpxchg [rdi], rsi", b"\xF0\x48\x0F\xB1\x37", Some(0)),
            ("vmovsd [rdi], xmm0", b"\xC5\xFB\x11\x07", None),
            ("vmovss [r12], xmm0", b"\xC4\xC1\x7A\x11\x04\x24", None),
        ] {
            assert_eq!(x86_64(bytes.iter().copied()), Some(Access { length: bytes.len(), result }), "{text}");
        }
        assert_eq!(x86_64(b"\x3B\x07".iter().copied()), None, "cmp eax, [rdi]");
    }

    #[test]
    fn aarch64_results() {
        for (text, word, result) in [
            ("ldr w3, [x1, x2]", 0xB862_6823_u32, Some(Some(3))),
            ("ldrsb w3, [x1]", 0x39C0_0023, Some(Some(3))),
            ("ldur x3, [x1, -8]", 0xF85F_8023, Some(Some(3))),
            ("str w3, [x1, x2]", 0xB822_6823, Some(None)),
            ("ldr d3, [x1]", 0xFD40_0023, Some(None)),
            ("ldar w3, [x1]", 0x88DF_FC23, Some(Some(3))),
            ("stlr w3, [x1]", 0x889F_FC23, Some(None)),
            ("casal w2, w3, [x1]", 0x88E2_FC23, Some(Some(2))),
            ("ldaddal w2, w3, [x1]", 0xB8E2_0023, Some(Some(3))),
            ("ldaxr w3, [x1]", 0x885F_FC23, None),
            ("ldr x3, [x1], 8", 0xF840_8423, None),
        ] {
            assert_eq!(aarch64(word.to_le_bytes().into_iter()).map(|access| access.result), result, "{text}");
        }
    }
}
