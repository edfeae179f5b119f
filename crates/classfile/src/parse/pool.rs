//! Finding the pool's entries, and checking what they refer to (JVMS 4.4).

use super::error::{malformed, require};
use super::names::Syntax;
use super::{Parser, Result};
use crate::body::pool::tag;
use crate::reader::{Reader, u16_at};
use crate::{ReferenceKind, mutf8};

/// Reads past the pool, and gives the offset of each entry.
pub(super) fn index(reader: &mut Reader, major: u16, strict: bool) -> Result<Vec<u32>> {
    let count = usize::from(reader.u16()?);
    require!(count > 0, "Illegal constant pool size 0");
    let mut offsets = Vec::with_capacity(count);
    offsets.push(0);
    while offsets.len() < count {
        offsets.push(reader.position());
        let tag = reader.u8()?;
        let (length, since) = match tag {
            tag::UTF8 => {
                let length = reader.u16()?;
                let text = reader.bytes(length.into())?;
                require!(
                    !strict || mutf8::is_valid(text, major < 48),
                    "Illegal UTF8 string in constant pool"
                );
                continue;
            }
            tag::CLASS | tag::STRING => (2, 45),
            tag::INTEGER | tag::FLOAT | tag::FIELD..=tag::NAME_AND_TYPE => (4, 45),
            tag::LONG | tag::DOUBLE => {
                require!(offsets.len() < count, "Invalid constant pool entry {}", count - 1);
                offsets.push(0);
                (8, 45)
            }
            tag::METHOD_HANDLE => (3, 51),
            tag::METHOD_TYPE => (2, 51),
            tag::INVOKE_DYNAMIC => (4, 51),
            tag::MODULE | tag::PACKAGE if major >= 53 => (2, 53),
            tag::DYNAMIC => (4, 55),
            _ => return Err(malformed!("Unknown constant tag {tag}")),
        };
        require!(major >= since, "Class file version does not support constant tag {tag}");
        reader.bytes(length)?;
    }
    Ok(offsets)
}

impl Parser<'_> {
    pub(super) fn check_pool(&mut self) -> Result {
        // Checking a name follows two levels of indices, so all of those are checked first.
        (1..self.pool.count()).try_for_each(|index| self.check_indices(index))?;
        if self.strict {
            (1..self.pool.count()).try_for_each(|index| self.check_names(index))?;
        }
        Ok(())
    }

    /// Only a module descriptor may have these, and by now the flags have shown that this is not one.
    pub(super) fn reject_module_constants(&self) -> Result {
        if self.strict {
            for tag in (1..self.pool.count()).map(|index| self.pool.tag(index)) {
                require!(!matches!(tag, tag::MODULE | tag::PACKAGE), "Unknown constant tag {tag}");
            }
        }
        Ok(())
    }

    #[inline]
    fn check_indices(&mut self, index: u16) -> Result {
        const COMPLAINT: &str = "Invalid constant pool index #";
        let (first, second) = match self.pool.tag(index) {
            tag::CLASS | tag::STRING | tag::METHOD_TYPE => {
                return self.expect(self.pool.single(index), tag::UTF8, COMPLAINT);
            }
            tag::METHOD_HANDLE => return self.check_method_handle(index),
            tag::DYNAMIC | tag::INVOKE_DYNAMIC => {
                let (bootstrap, name_and_type) = self.pool.pair(index);
                self.bootstraps_needed = self.bootstraps_needed.max(usize::from(bootstrap) + 1);
                return self.expect(name_and_type, tag::NAME_AND_TYPE, COMPLAINT);
            }
            tag::FIELD..=tag::INTERFACE_METHOD => (tag::CLASS, tag::NAME_AND_TYPE),
            tag::NAME_AND_TYPE => (tag::UTF8, tag::UTF8),
            _ => return Ok(()),
        };
        let operands = self.pool.pair(index);
        self.expect(operands.0, first, COMPLAINT)?;
        self.expect(operands.1, second, COMPLAINT)
    }

    fn check_method_handle(&self, index: u16) -> Result {
        use ReferenceKind::*;
        let operands: [u8; 3] = self.pool.operands(index);
        let Some(kind) = ReferenceKind::from_code(operands[0]) else {
            return Err(malformed!("Bad method handle kind at constant pool index {index}"));
        };
        let member = u16_at(&operands, 1);
        let fits = match self.pool.tag(member) {
            tag::FIELD => kind.is_field(),
            tag::METHOD => matches!(kind, InvokeVirtual | InvokeStatic | InvokeSpecial | NewInvokeSpecial),
            tag::INTERFACE_METHOD => {
                kind == InvokeInterface || (self.major >= 52 && matches!(kind, InvokeStatic | InvokeSpecial))
            }
            _ => false,
        };
        require!(fits, "Invalid constant pool index {member} for a method handle");
        Ok(())
    }

    #[inline]
    fn check_names(&mut self, index: u16) -> Result {
        let pool = self.pool;
        match pool.tag(index) {
            tag::CLASS => self.check_syntax(pool.single(index), Syntax::ClassName),
            tag::METHOD_TYPE => self.check_syntax(pool.single(index), Syntax::MethodDescriptor),
            tag::NAME_AND_TYPE => {
                let (name, descriptor) = pool.pair(index);
                if pool.utf8(descriptor).starts_with(b"(") {
                    self.check_method_signature(name, descriptor)
                } else {
                    self.check_field_signature(name, descriptor)
                }
            }
            tag::FIELD | tag::DYNAMIC => {
                let (name, descriptor) = pool.pair(pool.pair(index).1);
                self.check_field_signature(name, descriptor)
            }
            tag @ (tag::METHOD | tag::INTERFACE_METHOD | tag::INVOKE_DYNAMIC) => {
                let (name, descriptor) = pool.pair(pool.pair(index).1);
                require!(
                    tag != tag::METHOD || pool.utf8(name) != "<clinit>",
                    "Bad method name at constant pool index {name}"
                );
                self.check_method_signature(name, descriptor)
            }
            tag::METHOD_HANDLE => {
                let (kind, member) = pool.method_handle(index);
                let is_constructor = pool.member_ref(member).name == "<init>";
                require!(
                    kind.is_field() || is_constructor == (kind == ReferenceKind::NewInvokeSpecial),
                    "Bad method name at constant pool index {member}"
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
