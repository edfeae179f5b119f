//! A method's `Code` attribute.

use super::{Attribute, Attributes, Body, Pool, optional};
use crate::Utf8;
use crate::reader::{Rows, u16_at, u32_at};

/// A row of the exception table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    /// The first bci covered.
    pub start: u32,
    /// The bci after the last one covered.
    pub end: u32,
    /// Where the handler's code starts.
    pub target: u32,
    /// The pool index of the class caught; `None` catches everything.
    pub catch_type: Option<u16>,
}

impl Handler {
    /// Whether the instruction at `bci` is covered.
    #[inline]
    pub fn covers(self, bci: u32) -> bool {
        (self.start..self.end).contains(&bci)
    }
}

/// A row of `LocalVariableTable`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LocalVariable<'a> {
    /// The first bci in scope.
    pub start: u32,
    /// The bci after the last one in scope.
    pub end: u32,
    /// The local's index.
    pub slot: u16,
    /// Its name in the source.
    pub name: Utf8<'a>,
    /// Its field descriptor.
    pub descriptor: Utf8<'a>,
}

/// A method's bytecode, with its limits and tables.
#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    body: Body<'a>,
    /// The class file from `max_stack` on.
    contents: &'a [u8],
}

impl<'a> Code<'a> {
    const BYTES: usize = 8;

    #[inline]
    pub(super) fn new(body: Body<'a>, contents: &'a [u8]) -> Self {
        Code { body, contents }
    }

    /// The pool that the code's operands index.
    #[inline]
    pub fn pool(self) -> Pool<'a> {
        self.body.pool()
    }

    /// The most slots that the operand stack holds.
    #[inline]
    pub fn max_stack(self) -> u16 {
        u16_at(self.contents, 0)
    }

    /// The number of local slots, arguments included.
    #[inline]
    pub fn max_locals(self) -> u16 {
        u16_at(self.contents, 2)
    }

    /// The bytecode: from 1 to 65,535 bytes.
    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        &self.contents[Self::BYTES..][..u32_at(self.contents, 4) as usize]
    }

    #[inline]
    fn tables(self) -> &'a [u8] {
        &self.contents[Self::BYTES + self.bytes().len()..]
    }

    /// The exception table, in the order in which it is searched.
    #[inline]
    pub fn handlers(self) -> impl ExactSizeIterator<Item = Handler> + Clone + 'a {
        Rows::counted(self.tables()).map(|[start, end, target, catch_type]| Handler {
            start: start.into(),
            end: end.into(),
            target: target.into(),
            catch_type: optional(catch_type),
        })
    }

    /// The code's own attributes.
    #[inline]
    pub fn attributes(self) -> Attributes<'a> {
        Attributes::new(self.body, &self.tables()[2 + 8 * self.handlers().len()..])
    }

    /// The contents of `StackMapTable`.
    pub fn stack_map(self) -> Option<&'a [u8]> {
        self.attributes().get(Attribute::StackMapTable)
    }

    /// Each bci that starts a source line, with the line, in no particular order.
    pub fn lines(self) -> impl Iterator<Item = (u32, u16)> + 'a {
        let rows = self.attributes().every(Attribute::LineNumberTable).flat_map(Rows::counted);
        rows.map(|[bci, line]| (bci.into(), line))
    }

    /// The source line of the instruction at `bci`.
    pub fn line(self, bci: u32) -> Option<u16> {
        // Ties go as in HotSpot: to the first row for `bci` itself, else to the last of the nearest.
        let mut nearest: Option<(u32, u16)> = None;
        for (start, line) in self.lines() {
            if start == bci {
                return Some(line);
            }
            if start < bci && nearest.is_none_or(|(best, _)| start >= best) {
                nearest = Some((start, line));
            }
        }
        nearest.map(|(_, line)| line)
    }

    /// The source's local variables, if the class was compiled with them.
    pub fn local_variables(self) -> impl Iterator<Item = LocalVariable<'a>> {
        let rows = self.attributes().every(Attribute::LocalVariableTable).flat_map(Rows::counted);
        rows.filter_map(move |[start, length, name, descriptor, slot]| {
            Some(LocalVariable {
                start: start.into(),
                end: u32::from(start) + u32::from(length),
                slot,
                name: self.pool().try_utf8(name)?,
                descriptor: self.pool().try_utf8(descriptor)?,
            })
        })
    }

    /// The source's name for local `slot` at `bci`.
    pub fn local_name(self, slot: u16, bci: u32) -> Option<Utf8<'a>> {
        let mut variables = self.local_variables();
        variables
            .find(|local| local.slot == slot && (local.start..local.end).contains(&bci))
            .map(|local| local.name)
    }
}
