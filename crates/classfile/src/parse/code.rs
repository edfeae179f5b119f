//! The `Code` attribute and its tables (JVMS 4.7.3). The bytecode itself is the verifier's business.

use super::error::{malformed, require};
use super::names::Syntax;
use super::{ATTRIBUTE_NAME, FormatError, Parser, Place, Result, skip};
use crate::Attribute::{self, *};
use crate::FieldType;
use crate::body::pool::tag;
use crate::reader::Reader;

const CODE_ATTRIBUTES: &[Attribute] =
    &[LineNumberTable, LocalVariableTable, StackMapTable, LocalVariableTypeTable];

/// What identifies a local variable in both of its tables: start, length, name and slot.
type VariableKey = [u16; 4];

impl<'a> Parser<'a> {
    pub(super) fn code(&mut self, reader: &mut Reader<'a>, argument_slots: u16) -> Result {
        let (_max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
        require!(argument_slots <= max_locals, "Arguments can't fit into locals");
        require!((1..=0xFFFF).contains(&length), "Invalid method Code length {length}");
        reader.bytes(length as usize)?;
        let length = length as u16;

        for [start, end, target, catch_type] in reader.table()? {
            require!(start < end && end <= length, "Illegal exception table range");
            require!(target < length, "Illegal exception table handler");
            require!(
                catch_type == 0 || self.pool.tag(catch_type) == tag::CLASS,
                "Catch type in exception table has bad constant type"
            );
        }

        if !self.strict {
            for _ in 0..reader.u16()? {
                self.expect(reader.attribute()?.0, tag::UTF8, ATTRIBUTE_NAME)?;
            }
            return Ok(());
        }
        let (mut variables, mut generic_variables) = (Vec::new(), Vec::new());
        let place = Place { known: CODE_ATTRIBUTES, owner: "" };
        self.attributes(reader, place, |parser, attribute, contents| match attribute {
            LineNumberTable => {
                require!(contents.table()?.all(|[bci, _line]| bci < length), "Invalid pc in LineNumberTable");
                Ok(())
            }
            LocalVariableTable => parser.variables(contents, attribute, length, max_locals, &mut variables),
            LocalVariableTypeTable => {
                parser.variables(contents, attribute, length, max_locals, &mut generic_variables)
            }
            _ => skip(contents),
        })?;
        self.match_variables(variables, generic_variables)
    }

    fn variables(
        &mut self,
        reader: &mut Reader,
        table: Attribute,
        code_length: u16,
        max_locals: u16,
        keys: &mut Vec<VariableKey>,
    ) -> Result {
        let rows = reader.table()?;
        keys.reserve(rows.len());
        for [start, length, name, descriptor, slot] in rows {
            require!(start < code_length, "Invalid pc {start} in {table:?}");
            require!(length <= code_length - start, "Invalid length {length} in {table:?}");
            self.expect(name, tag::UTF8, "Name index # of a local variable has bad constant type")?;
            self.expect(
                descriptor,
                tag::UTF8,
                "Signature index # of a local variable has bad constant type",
            )?;
            let mut slots = 1;
            if table == LocalVariableTable {
                self.check_field_signature(name, descriptor)?;
                slots = FieldType::new(&self.pool.utf8(descriptor)).basic.slots();
            } else {
                self.check_syntax(name, Syntax::FieldName)?;
            }
            require!(
                slot.checked_add(slots).is_some_and(|end| end <= max_locals),
                "Invalid index {slot} in {table:?}"
            );
            keys.push([start, length, name, slot]);
        }
        Ok(())
    }

    /// No variable is listed twice, and each generic one is also listed with its erased type.
    fn match_variables(&self, mut erased: Vec<VariableKey>, mut generic: Vec<VariableKey>) -> Result {
        if self.major < 49 || erased.is_empty() {
            return Ok(());
        }
        for (keys, table) in [(&mut erased, LocalVariableTable), (&mut generic, LocalVariableTypeTable)] {
            keys.sort_unstable();
            if let Some(pair) = keys.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(malformed!(
                    "Duplicated {table:?} attribute entry for '{}'",
                    self.pool.utf8(pair[0][2])
                ));
            }
        }
        match generic.iter().find(|key| erased.binary_search(key).is_err()) {
            Some(key) => {
                let entry = format_args!("LVTT entry for '{}' in class file ", self.pool.utf8(key[2]));
                Err(FormatError::around(entry, " does not match any LVT entry"))
            }
            None => Ok(()),
        }
    }
}
