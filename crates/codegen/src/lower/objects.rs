//! What compiled code knows of objects and classes: allocation, locks, type tests and dispatch.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use optimizer::ir::{Callee, Constant, Fence, Inst, Kind, MethodId, SubtypeTest, Type, Value};
use smallvec::smallvec;

use super::sites::Target;
use super::{Lowering, Registers};
use crate::{SiteKind, Slot, Symbol};

/// The base-2 logarithm of the bytes of an entry in a class's tables.
const ENTRY_SHIFT: u32 = 2;

impl Lowering<'_> {
    pub(super) fn class_of(&mut self, object: clif::Value) -> clif::Value {
        let (header, mask) =
            (self.load_word(I32, object, 0), self.integer(I32, self.layout.class_mask.into()));
        self.ins().band(header, mask)
    }

    pub(super) fn new_instance(&mut self, inst: &Inst, size: u32) -> clif::Value {
        let size = self.integer(I64, size.into());
        self.allocate(inst, SiteKind::New, size)
    }

    pub(super) fn new_array(&mut self, inst: &Inst, kind: Kind) -> clif::Value {
        let alignment = 1i64 << self.layout.reference_shift;
        let padded_header = i64::from(self.layout.array_data) + alignment - 1;
        // Taken as unsigned, a negative length is too large for any TLAB, and the runtime throws.
        let size = if let Some(Constant::Int(length)) = self.graph.as_constant(inst.args[1]) {
            self.integer(I64, ((i64::from(length as u32) << kind.log_size()) + padded_header) & -alignment)
        } else {
            let (header, length) = (self.integer(I64, padded_header), self.value(inst.args[1]));
            let padded = self.indexed(header, length, kind.log_size());
            self.ins().band_imm_s(padded, -alignment)
        };
        self.allocate(inst, SiteKind::NewArray, size)
    }

    /// Takes `size` bytes from the TLAB, which are zero, and writes the class and any length.
    fn allocate(&mut self, inst: &Inst, kind: SiteKind, size: clif::Value) -> clif::Value {
        let layout = self.layout;
        let is_constant = |this: &Self, arg: Value| this.graph.as_constant(arg).is_some();
        // Variables are read now, while they are live; constants on each path, so that they hold no register.
        let variables: Vec<_> =
            inst.args.iter().map(|&arg| (!is_constant(self, arg)).then(|| self.value(arg))).collect();
        let operands = |this: &mut Self| -> Registers {
            inst.args
                .iter()
                .zip(&variables)
                .map(|(&arg, read)| read.unwrap_or_else(|| this.value(arg)))
                .collect()
        };
        let thread = self.thread();
        let object = self.load_word(I64, thread, layout.thread_tlab_top);
        let top = self.ins().iadd(object, size);
        let end = self.load_word(I64, thread, layout.thread_tlab_end);
        let is_full = self.ins().icmp(IntCC::UnsignedGreaterThan, top, end);
        let bump = |this: &mut Self| {
            this.store_word(top, thread, layout.thread_tlab_top);
            for (word, offset) in operands(this).into_iter().zip([0, layout.array_length]) {
                this.store_word(word, object, offset);
            }
            smallvec![object]
        };
        let ask_runtime = |this: &mut Self| {
            let args = operands(this);
            this.pause_with(inst, kind, &args);
            smallvec![this.load_slot(I64, Slot::EXCHANGE)]
        };
        let object = self.slow_path(inst, is_full, bump, ask_runtime)[0];
        // However the object is published, no thread may see it without its header.
        self.fence(Fence::StoreStore);
        object
    }

    /// Calls the runtime with one object or two `int`s in [`Slot::EXCHANGE`].
    pub(super) fn pause_with(&mut self, inst: &Inst, kind: SiteKind, operands: &[clif::Value]) {
        let area = self.homes.area;
        for (&operand, offset) in operands.iter().zip([0, 4]) {
            self.ins().stack_store(I64, operand, area, Slot::EXCHANGE.offset() + offset);
        }
        self.safepoint_call(inst, kind, Target::Symbol(Symbol::Runtime), &[]);
    }

    pub(super) fn is_subtype(&mut self, test: SubtypeTest, class: Value, supertype: Value) -> clif::Value {
        let (class, wide_supertype) = (self.metadata(class), self.metadata(supertype));
        let supertype = self.ins().ireduce(I32, wide_supertype);
        let candidate = match test {
            SubtypeTest::Display(depth) => {
                self.load_word(I32, class, self.layout.class_display + (u32::from(depth) << ENTRY_SHIFT))
            }
            SubtypeTest::Secondary => {
                let hash = self.load_word(I32, wide_supertype, self.layout.class_hash);
                self.probe_secondaries(class, supertype, hash)
            }
            SubtypeTest::General => return self.is_same_or_subtype(class, wide_supertype),
        };
        self.ins().icmp(IntCC::Equal, candidate, supertype)
    }

    /// The entry at which a search of a class's secondary supertypes ends: the one sought, or zero.
    fn probe_secondaries(
        &mut self,
        class: clif::Value,
        sought: clif::Value,
        hash: clif::Value,
    ) -> clif::Value {
        let table = self.load_address(class, self.layout.class_secondary);
        let mask = self.load_word(I32, class, self.layout.class_secondary_mask);
        let (probe, next, done) = (self.new_block(false), self.new_block(true), self.new_block(false));
        let index = self.cursor.func.dfg.append_block_param(probe, I32);
        self.ins().jump(probe, &[hash.into()]);

        self.switch_to(probe);
        let index = self.ins().band(index, mask);
        let address = self.indexed(table, index, ENTRY_SHIFT);
        let entry = self.load_word(I32, address, 0);
        let difference = self.ins().bxor(entry, sought);
        let is_neither = self.ins().umin(difference, entry);
        self.branch(is_neither, next, done);

        self.switch_to(next);
        let index = self.ins().iadd_imm_u(index, 1);
        self.ins().jump(probe, &[index.into()]);
        self.switch_to(done);
        entry
    }

    fn is_same_or_subtype(&mut self, class: clif::Value, supertype: clif::Value) -> clif::Value {
        let (differ, yes) = (self.ins().icmp(IntCC::NotEqual, class, supertype), self.integer(I32, 1));
        let (ask, done) = (self.new_block(false), self.new_block(false));
        self.ins().brif(differ, ask, &[], done, &[yes.into()]);
        self.switch_to(ask);
        let answer = self.call_c(Symbol::IsSubtype, &[class, supertype], Some(I32)).expect("it has a result");
        self.ins().jump(done, &[answer.into()]);
        self.switch_to(done);
        self.cursor.func.dfg.append_block_param(done, I32)
    }

    pub(super) fn call_method(&mut self, inst: &Inst, callee: Callee) -> Option<clif::Value> {
        self.preamble.checks_stack = self.graph.osr_bci.is_none();
        let mut args = self.values(&inst.args[usize::from(callee == Callee::Indirect)..]);
        let (method, target) = match callee {
            Callee::Native(gate) => {
                return self.safepoint_call(inst, SiteKind::Call, Target::Symbol(Symbol::Gate(gate)), &args);
            }
            Callee::Critical => return self.call_critical(inst, &args),
            Callee::Interface(method) => self.select_implementation(method, args[0]),
            Callee::Direct(method) => {
                let method = self.address_of(Symbol::Method(method));
                (method, Target::Address(self.entry_of(method)))
            }
            Callee::Indirect => {
                let method = self.metadata(inst.args[0]);
                (method, Target::Address(self.entry_of(method)))
            }
            Callee::Virtual(index) => {
                let method = self.class_entry(args[0], self.layout.class_vtable + (index << ENTRY_SHIFT));
                (method, Target::Address(self.entry_of(method)))
            }
        };
        args.insert(0, method);
        self.safepoint_call(inst, SiteKind::Call, target, &args)
    }

    /// No object moves during such a call, so it can be given addresses inside objects.
    fn call_critical(&mut self, inst: &Inst, registers: &[clif::Value]) -> Option<clif::Value> {
        let mut args = Registers::new();
        let mut operands = registers.iter().zip(&inst.args).skip(1);
        while let Some((&register, &value)) = operands.next() {
            let offset = if self.graph[value].ty == Type::Ref { operands.next() } else { None };
            args.push(offset.map_or(register, |(&offset, _)| self.ins().iadd(register, offset)));
        }
        self.safepoint_call(inst, SiteKind::Call, Target::Address(registers[0]), &args)
    }

    fn entry_of(&mut self, method: clif::Value) -> clif::Value {
        self.load_address(method, self.layout.method_entry)
    }

    /// The address that an object's class has at an offset.
    fn class_entry(&mut self, object: clif::Value, offset: u32) -> clif::Value {
        let class = self.class_of(object);
        let class = self.ins().uextend(I64, class);
        self.load_address(class, offset)
    }

    /// The method to pass and the address to call for an interface method. Hot code makes the stub's first
    /// probe by itself, so that the processor predicts each site's targets apart.
    fn select_implementation(&mut self, method: MethodId, receiver: clif::Value) -> (clif::Value, Target) {
        const PAIR_SHIFT: u32 = 3;
        let method = self.address_of(Symbol::Method(method));
        if self.preamble.counts_call || self.graph[self.block].is_cold() {
            return (method, Target::Symbol(Symbol::InterfaceDispatch));
        }
        let table = self.class_entry(receiver, self.layout.class_interface_table);
        let (hash, mask) =
            (self.load_word(I32, method, self.layout.method_hash), self.load_word(I32, table, 0));
        let index = self.ins().band(hash, mask);
        let address = self.indexed(table, index, PAIR_SHIFT);
        let pair = self.load_word(I64, address, 1 << PAIR_SHIFT);
        let (key, sought) = (self.ins().ireduce(I32, pair), self.ins().ireduce(I32, method));
        let (is_hit, found) = (self.ins().icmp(IntCC::Equal, key, sought), self.ins().ushr_imm_u(pair, 32));
        let method = self.ins().select(is_hit, found, method);
        let (entry, stub) = (self.entry_of(method), self.address_of(Symbol::InterfaceDispatch));
        (method, Target::Address(self.ins().select(is_hit, entry, stub)))
    }
}
