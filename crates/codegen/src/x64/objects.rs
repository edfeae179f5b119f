//! What compiled code knows of objects and classes: allocation and type tests.

use optimizer::ir::{Kind, SubtypeTest, Type, Value};

use super::Generator;
use super::branches::Test;
use super::encoding::{Alu, Base, Cc, Input, Mem, Operand, Patch, Reg, SCRATCH, Size, THREAD};
use super::registers::slot_memory;
use crate::{SiteKind, Slot, Symbol};

/// The base-2 logarithm of the bytes of an entry in a class's tables.
pub const ENTRY_SHIFT: u32 = 2;

/// A test for a subtype that takes more than one comparison.
#[derive(Clone, Copy)]
pub struct Search {
    test: SubtypeTest,
    class: Reg,
    supertype: Mem,
    spare: Reg,
}

/// The address of a class, given its start.
fn address_of(class: Mem) -> Input {
    match class.base {
        Base::Symbol(symbol) => Input::Address(symbol),
        Base::Register(register) => register.into(),
        base => unreachable!("{base:?} is no class"),
    }
}

impl Generator<'_> {
    pub(super) fn load_class(&mut self, result: Reg, object: Mem) {
        self.asm.mov(Size::Int, result, object);
        self.asm.alu(Alu::And, Size::Int, result, Input::Number(self.layout.class_mask as i32));
    }

    /// A class or an array's length, as a constant or in a register.
    fn header_word(&mut self, value: Value) -> Input {
        self.immediate(value).unwrap_or_else(|| self.read_normal(value).into())
    }

    pub(super) fn new_instance(&mut self, value: Value, size: u32) -> Reg {
        let (class, object) = (self.header_word(self.graph[value].args[0]), self.early_result(value));
        self.load_top(object);
        self.asm.lea(Size::Long, SCRATCH, object.at(size));
        self.allocate(value, SiteKind::New, object, &[class])
    }

    pub(super) fn new_array(&mut self, value: Value, kind: Kind) -> Reg {
        const MAX_CONSTANT_LENGTH: i32 = 1 << 24;
        let (args, alignment) = (&self.graph[value].args, 1 << self.layout.reference_shift);
        let class = self.header_word(args[0]);
        let constant = self.graph.as_int(args[1]).filter(|length| (0..MAX_CONSTANT_LENGTH).contains(length));
        let length = constant.map_or_else(|| self.read_normal(args[1]).into(), Input::Number);
        let (object, data) = (self.early_result(value), self.layout.array_data);
        self.load_top(object);
        if let Input::Operand(Operand::Reg(length)) = length {
            // Taken as unsigned, a negative length is too large for any TLAB, and the runtime throws.
            self.asm.lea(
                Size::Long,
                SCRATCH,
                object.at(data + alignment - 1).indexed(length, kind.log_size()),
            );
            self.asm.alu(Alu::And, Size::Long, SCRATCH, Input::Number(-(alignment as i32)));
        } else {
            let size = data + ((constant.unwrap_or(0) as u32) << kind.log_size());
            self.asm.lea(Size::Long, SCRATCH, object.at(size.next_multiple_of(alignment)));
        }
        self.allocate(value, SiteKind::NewArray, object, &[class, length])
    }

    fn load_top(&mut self, object: Reg) {
        self.asm.mov(Size::Long, object, THREAD.at(self.layout.thread_tlab_top));
        self.mark_buffer_field(self.recorder.next_site());
    }

    /// Notes that the last byte names a field of the TLAB, so that the site can be switched to old.
    fn mark_buffer_field(&mut self, site: u32) {
        self.asm.patches.push((self.asm.offset(), Patch::Buffer(site)));
    }

    /// Takes the TLAB up to the address in the scratch register, which is zero, and writes the class and any length.
    fn allocate(&mut self, value: Value, kind: SiteKind, object: Reg, words: &[Input]) -> Reg {
        let (layout, exchange) = (self.layout, slot_memory(Slot::EXCHANGE));
        self.asm.alu(Alu::Cmp, Size::Long, SCRATCH, THREAD.at(layout.thread_tlab_end));
        let site = self.recorder.next_site();
        self.mark_buffer_field(site);
        let ask_runtime = |this: &mut Self| {
            words
                .iter()
                .zip([0, 4])
                .for_each(|(&word, offset)| this.asm.mov(Size::Int, exchange.plus(offset), word));
            this.pause(value, kind);
            this.asm.mov(Size::Long, object, exchange);
        };
        self.either(Cc::ABOVE, ask_runtime, |this| {
            this.asm.mov(Size::Long, THREAD.at(layout.thread_tlab_top), SCRATCH);
            this.mark_buffer_field(site);
            for (&word, offset) in words.iter().zip([0, layout.array_length]) {
                this.asm.mov(Size::Int, object.at(offset), word);
            }
        });
        object
    }

    pub(super) fn display_test(&mut self, class: Value, supertype: Value, depth: u8) -> Test {
        let entry = self.metadata(class).plus(self.layout.class_display + (u32::from(depth) << ENTRY_SHIFT));
        Test::Compare(Cc::EQUAL, Size::Int, entry.into(), self.header_word(supertype))
    }

    pub(super) fn subtype_search(&mut self, class: Value, supertype: Value, test: SubtypeTest) -> Search {
        let (class, supertype) = (self.read_normal(class), self.metadata(supertype));
        Search { test, class, supertype, spare: self.temporary(Type::Int, None) }
    }

    pub(super) fn search(&mut self, Search { test, class, supertype, spare }: Search) -> Cc {
        let (layout, sought) = (self.layout, address_of(supertype));
        if test == SubtypeTest::General {
            self.asm.alu(Alu::Cmp, Size::Int, class, sought);
            let ask = |this: &mut Self| {
                this.asm.mov(Size::Int, SCRATCH, sought);
                this.call_preserving(Symbol::IsSubtype, class);
                this.asm.alu(Alu::Cmp, Size::Int, SCRATCH, Input::Number(1));
            };
            self.either(Cc::NOT_EQUAL, ask, |_| {});
            return Cc::EQUAL;
        }
        // The search of the table of secondary supertypes ends at the one sought, or at zero.
        self.asm.mov(Size::Int, SCRATCH, supertype.plus(layout.class_hash));
        let probe = self.asm.offset();
        self.asm.alu(Alu::And, Size::Int, SCRATCH, class.at(layout.class_secondary_mask));
        self.asm.mov(Size::Int, spare, class.at(layout.class_secondary));
        self.asm.mov(Size::Int, spare, spare.at(0).indexed(SCRATCH, ENTRY_SHIFT));
        self.asm.alu(Alu::Cmp, Size::Int, spare, sought);
        self.asm.skip_if(Cc::EQUAL, |asm| {
            asm.alu(Alu::Add, Size::Int, SCRATCH, Input::Number(1));
            asm.alu(Alu::Cmp, Size::Int, spare, Input::Number(1));
            asm.repeat_if(Cc::ABOVE, probe);
        });
        Cc::EQUAL
    }
}
