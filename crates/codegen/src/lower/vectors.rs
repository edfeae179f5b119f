//! Calls of vector loops, whose code [`crate::vector`] makes.

use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self as clif, InstBuilder, StackSlotData, StackSlotKind};
use optimizer::ir::Inst;

use super::{Lowering, Named, result_type};

impl Lowering<'_> {
    pub(super) fn vector_loop(&mut self, inst: &Inst, id: u32) -> Option<clif::Value> {
        let size = I64.bytes() * inst.args.len() as u32;
        let area = self.cursor.func.create_sized_stack_slot(StackSlotData::new(
            StackSlotKind::ExplicitSlot,
            size,
            3,
        ));
        for (&arg, offset) in inst.args.iter().zip((0..).step_by(8)) {
            let register = self.value(arg);
            self.ins().stack_store(I64, register, area, offset);
        }
        self.free_registers();
        let address = self.ins().stack_addr(I64, area, 0);
        let signature = self.signature(self.cpu.java_convention(), &[address], result_type(inst.ty));
        let name = self.name(Named::VectorLoop(id));
        let data = clif::ExtFuncData { name, signature, colocated: true, patchable: false };
        let function = self.cursor.func.import_function(data);
        let call = self.ins().call(function, &[address]);
        self.cursor.func.dfg.inst_results(call).first().copied()
    }
}
