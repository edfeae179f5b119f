//! Picks the JDK's internal annotations out of `RuntimeVisibleAnnotations`.

use crate::reader::{Reader, Truncated};
use crate::{Attribute, Field, Pool, Utf8, VmAnnotations};

/// Deeper values end the scan, so that a hostile class cannot overflow the stack.
const MAX_NESTING: u32 = 32;

/// The annotations found before the first malformed one: reporting that is left to reflection.
pub(super) fn scan(pool: Pool, contents: &Reader) -> VmAnnotations {
    let mut found = VmAnnotations::empty();
    let mut reader = contents.clone();
    for _ in 0..reader.u16().unwrap_or(0) {
        let Ok(type_index) = annotation(&mut reader, 0) else { break };
        if let Some(descriptor) = pool.try_utf8(type_index) {
            found |= recognize(&descriptor);
        }
    }
    found
}

impl<'a> Field<'a> {
    /// The name of the group of `@Contended` fields that it is in, unless it is contended by itself or not at all.
    pub fn contention_group(self) -> Option<Utf8<'a>> {
        let pool = self.body().pool();
        let mut reader = Reader::new(self.attributes().get(Attribute::RuntimeVisibleAnnotations)?);
        for _ in 0..reader.u16().ok()? {
            let start = reader.rest();
            let descriptor = pool.try_utf8(annotation(&mut reader, 0).ok()?)?;
            if recognize(&descriptor) == VmAnnotations::CONTENDED {
                // Its type, one element, that element's name, and a string.
                let [_, _, 0, 1, _, _, b's', high, low, ..] = *start else { return None };
                return pool.try_utf8(u16::from_be_bytes([high, low])).filter(|name| !name.is_empty());
            }
        }
        None
    }
}

fn recognize(descriptor: &[u8]) -> VmAnnotations {
    if let Some(name) = descriptor.strip_prefix(b"Ljdk/internal/vm/annotation/") {
        return match name {
            b"Hidden;" => VmAnnotations::HIDDEN,
            b"ForceInline;" => VmAnnotations::FORCE_INLINE,
            b"DontInline;" => VmAnnotations::DONT_INLINE,
            b"IntrinsicCandidate;" => VmAnnotations::INTRINSIC_CANDIDATE,
            b"Stable;" => VmAnnotations::STABLE,
            b"ReservedStackAccess;" => VmAnnotations::RESERVED_STACK_ACCESS,
            b"Contended;" => VmAnnotations::CONTENDED,
            b"JvmtiMountTransition;" => VmAnnotations::MOUNT_TRANSITION,
            _ => VmAnnotations::empty(),
        };
    }
    let others: [(&[u8], _); 4] = [
        (b"Ljdk/internal/reflect/CallerSensitive;", VmAnnotations::CALLER_SENSITIVE),
        (b"Ljdk/internal/misc/ScopedMemoryAccess$Scoped;", VmAnnotations::SCOPED),
        (b"Ljava/lang/invoke/LambdaForm$Compiled;", VmAnnotations::LAMBDA_FORM_COMPILED),
        (b"Ljava/lang/invoke/InjectedProfile;", VmAnnotations::INJECTED_PROFILE),
    ];
    others.into_iter().find(|&(name, _)| name == descriptor).map_or(VmAnnotations::empty(), |(_, flag)| flag)
}

/// Reads past an annotation, and gives the pool index of its type.
fn annotation(reader: &mut Reader, depth: u32) -> Result<u16, Truncated> {
    let type_index = reader.u16()?;
    for _ in 0..reader.u16()? {
        let _name = reader.u16()?;
        skip_value(reader, depth)?;
    }
    Ok(type_index)
}

fn skip_value(reader: &mut Reader, depth: u32) -> Result<(), Truncated> {
    match reader.u8()? {
        _ if depth == MAX_NESTING => Err(Truncated),
        b'@' => annotation(reader, depth + 1).map(drop),
        b'[' => (0..reader.u16()?).try_for_each(|_| skip_value(reader, depth + 1)),
        b'e' => reader.u32().map(drop),
        _ => reader.u16().map(drop),
    }
}
