//! Expands `StackMapTable` (JVMS 4.7.4) into whole frames.

use std::ops::Range;

use super::types::Type;
use super::{Hierarchy, Verifier};
use crate::bytecode::{Instruction, decode};
use crate::reader::{Reader, Truncated};

/// A method's declared frames, in bci order. They share one vector of types.
#[derive(Debug, Default)]
pub(super) struct StackMap<'a> {
    pub frames: Vec<DeclaredFrame>,
    pub types: Vec<Type<'a>>,
}

/// The frame that must hold at one bci, as ranges of [`StackMap::types`].
#[derive(Clone, Debug)]
pub(super) struct DeclaredFrame {
    pub bci: u32,
    pub locals: Range<usize>,
    pub stack: Range<usize>,
    pub this_uninitialized: bool,
}

/// What is wrong with a table.
pub(super) struct BadTable(pub &'static str);

impl From<Truncated> for BadTable {
    fn from(_: Truncated) -> Self {
        BadTable("access beyond the end of attribute")
    }
}

impl<'a, H: Hierarchy<'a>> Verifier<'a, '_, H> {
    /// Fills `self.stack_map`. The first frame is described as a change to `arguments`.
    pub(super) fn read_stack_map(&mut self, arguments: &[Type<'a>]) -> Result<(), BadTable> {
        self.stack_map.frames.clear();
        self.stack_map.types.clear();
        let Some(table) = self.code.stack_map().filter(|table| !table.is_empty()) else { return Ok(()) };
        let reader = &mut Reader::new(table);
        self.stack_map.types.extend_from_slice(arguments);
        let mut locals = 0..arguments.len();
        let mut earliest = 0u32;
        for _ in 0..reader.u16()? {
            let form = reader.u8()?;
            let delta = match form {
                0..=127 => (form % 64).into(),
                128..=246 => return Err(BadTable("reserved frame type")),
                247.. => reader.u16()?,
            };
            let mut operands = 0;
            match form {
                64..=127 | 247 => operands = 1,
                248..=250 => locals.end = self.chop(locals.clone(), 251 - form)?,
                252..=254 => {
                    let start = self.stack_map.types.len();
                    self.stack_map.types.extend_from_within(locals);
                    locals = start..self.read_types(reader, (form - 251).into())?.end;
                }
                255 => {
                    let count = reader.u16()?;
                    locals = self.read_types(reader, count)?;
                    operands = reader.u16()?;
                }
                _ => {}
            }
            let stack = self.read_types(reader, operands)?;
            if locals.len() > self.code.max_locals().into() || stack.len() > self.code.max_stack().into() {
                return Err(BadTable("bad type array size"));
            }
            let bci = earliest.saturating_add(delta.into());
            earliest = bci.saturating_add(1);
            let this_uninitialized = self.stack_map.types[locals.clone()].contains(&Type::UninitializedThis);
            self.stack_map.frames.push(DeclaredFrame {
                bci,
                locals: locals.clone(),
                stack,
                this_uninitialized,
            });
        }
        if reader.rest().is_empty() { Ok(()) } else { Err(BadTable("wrong attribute size")) }
    }

    /// Where `locals` end once their last `count` values are dropped.
    fn chop(&self, locals: Range<usize>, count: u8) -> Result<usize, BadTable> {
        let mut values = locals.rev().filter(|&index| self.stack_map.types[index] != Type::Upper);
        values.nth(usize::from(count) - 1).ok_or(BadTable("bad chop"))
    }

    fn read_types(&mut self, reader: &mut Reader, count: u16) -> Result<Range<usize>, BadTable> {
        let start = self.stack_map.types.len();
        for _ in 0..count {
            self.read_type(reader)?.append_to(&mut self.stack_map.types);
        }
        Ok(start..self.stack_map.types.len())
    }

    fn read_type(&self, reader: &mut Reader) -> Result<Type<'a>, BadTable> {
        Ok(match reader.u8()? {
            0 => Type::Top,
            1 => Type::Int,
            2 => Type::Float,
            3 => Type::Double,
            4 => Type::Long,
            5 => Type::Null,
            6 => Type::UninitializedThis,
            7 => {
                let index = reader.u16()?;
                self.pool.try_class_name(index).ok_or(BadTable("bad class index"))?;
                Type::Reference(self.class_type(index))
            }
            8 => {
                let bci = reader.u16()?.into();
                if !self.is_start(bci) || !matches!(decode(self.code.bytes(), bci).0, Instruction::New(_)) {
                    return Err(BadTable("bad offset for Uninitialized"));
                }
                Type::Uninitialized(bci)
            }
            _ => return Err(BadTable("bad verification type")),
        })
    }
}
