//! Blocks, merges and terminators.
//!
//! Paths that meet may have a value in different places. So a jump is left open until all forward
//! paths to its target are known; they then agree on a [`Contract`], and each is finished with the
//! loads and stores that it lacks. A back edge meets the contract that its header already has.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::{self as clif, BlockArg, InstBuilder, InstructionData, JumpTableData};
use optimizer::ir::{Block, Graph, Terminator, Value};
use smallvec::SmallVec;

use super::homes::Place;
use super::{Lowering, Registers, UNREACHABLE, machine_type};

/// A switch with no more cases than this compares them in turn.
const MAX_LINEAR_CASES: usize = 3;
/// A jump table may have this many entries for each case.
const MAX_TABLE_SPARSENESS: i64 = 4;

/// A path that has not been continued yet.
pub struct Path {
    /// The block to go on in.
    block: clif::Block,
    /// Where it has each value that is live at its destination.
    places: Vec<Place>,
    /// What it passes to the destination's phis.
    arguments: Registers,
}

/// Where a block expects each value that is live at its start.
pub struct Contract {
    block: clif::Block,
    places: Vec<Place>,
    /// The indices of those whose register is a parameter of the block. They follow the phis.
    parameters: Vec<usize>,
}

/// What is known of the ways into a block.
#[derive(Default)]
pub struct Arrival {
    paths: SmallVec<[Path; 1]>,
    /// Of a loop's header, once it has been lowered.
    contract: Option<Contract>,
}

impl Lowering<'_> {
    pub(super) fn lower_block(&mut self, block: Block) {
        let (graph, liveness) = (self.graph, self.liveness);
        self.block = block;
        self.position = liveness.start(block);
        liveness.find_last_uses(graph, block, &mut self.homes.last_use);

        self.enter_block();
        for &value in &graph[block].insts {
            self.position += 2;
            if let Some(register) = self.lower_inst(&graph[value]) {
                self.homes.define(value, register);
            }
        }
        self.position += 2;
        self.terminate(&graph[block].terminator);
    }

    fn enter_block(&mut self) {
        let (block, data) = (self.block, &self.graph[self.block]);
        if block == Graph::ENTRY {
            let entry = self.new_block(false);
            let function = &mut self.cursor.func.stencil;
            let types = function.signature.params.iter().map(|parameter| parameter.value_type);
            self.parameters = types.map(|ty| function.dfg.append_block_param(entry, ty)).collect();
            return self.switch_to(entry);
        }
        let values = self.liveness.live_in(block);
        let paths = std::mem::take(&mut self.arrivals[block.index()].paths);
        let phis = match &paths[..] {
            _ if self.loops.is_header(block) => {
                let contract = self.loop_contract(values, &paths[0].arguments);
                let phis = self.join(values, &paths, &contract);
                self.arrivals[block.index()].contract = Some(contract);
                phis
            }
            [path] => {
                self.follow(values, path);
                path.arguments.clone()
            }
            _ => self.merge(values, &paths),
        };
        for (&phi, register) in data.phis.iter().zip(phis) {
            self.homes.define(phi, register);
        }
    }

    /// Leaves the current path open, with `values` live at its end.
    pub(super) fn suspend(&self, values: &[Value], arguments: Registers) -> Path {
        let block = self.cursor.current_block().expect("the cursor is in a block");
        Path { block, places: self.homes.snapshot(values), arguments }
    }

    fn follow(&mut self, values: &[Value], path: &Path) {
        self.switch_to(path.block);
        self.homes.restore(values, &path.places);
    }

    /// Goes on where forward paths meet, and gives what they pass as arguments.
    pub(super) fn merge(&mut self, values: &[Value], paths: &[Path]) -> Registers {
        let mut contract = self.new_contract(&paths[0].arguments);
        let is_tight = self.loops.is_tight(self.block);
        for (index, &value) in values.iter().enumerate() {
            let places = || paths.iter().map(|path| path.places[index]);
            let stored = places().all(|place| place.stored);
            let register = paths[0].places[index].register;
            let agree = register.is_some() && places().all(|place| place.register == register);
            if agree && (is_tight || !stored) {
                contract.places.push(Place { register, stored });
            } else if self.loops.wants_register(self.block, value) || (is_tight && !stored) {
                self.expect_parameter(&mut contract, value, stored);
            } else {
                contract.places.push(Place { register: None, stored: true });
            }
        }
        self.join(values, paths, &contract)
    }

    /// What does not change in a loop is stored before it, and a tight loop also keeps it in a register.
    fn loop_contract(&mut self, values: &[Value], arguments: &[clif::Value]) -> Contract {
        let mut contract = self.new_contract(arguments);
        for &value in values {
            if self.loops.wants_register(self.block, value) {
                self.expect_parameter(&mut contract, value, true);
            } else {
                contract.places.push(Place { register: None, stored: true });
            }
        }
        contract
    }

    fn new_contract(&mut self, arguments: &[clif::Value]) -> Contract {
        let block = self.new_block(false);
        for &argument in arguments {
            let ty = self.type_of(argument);
            self.cursor.func.dfg.append_block_param(block, ty);
        }
        Contract { block, places: Vec::new(), parameters: Vec::new() }
    }

    fn expect_parameter(&mut self, contract: &mut Contract, value: Value, stored: bool) {
        let register =
            self.cursor.func.dfg.append_block_param(contract.block, machine_type(self.graph[value].ty));
        contract.parameters.push(contract.places.len());
        contract.places.push(Place { register: Some(register), stored });
    }

    fn join(&mut self, values: &[Value], paths: &[Path], contract: &Contract) -> Registers {
        for path in paths {
            self.follow(values, path);
            self.fulfil(values, &path.arguments, contract);
        }
        self.switch_to(contract.block);
        self.homes.restore(values, &contract.places);
        Registers::from_slice(&self.cursor.func.dfg.block_params(contract.block)[..paths[0].arguments.len()])
    }

    /// Ends the current path with a jump to a contract's block.
    fn fulfil(&mut self, values: &[Value], arguments: &[clif::Value], contract: &Contract) {
        for (&value, _) in values.iter().zip(&contract.places).filter(|(_, place)| place.stored) {
            self.store_home(value);
        }
        let mut arguments: SmallVec<[BlockArg; 16]> =
            arguments.iter().map(|&argument| argument.into()).collect();
        arguments.extend(contract.parameters.iter().map(|&index| self.value(values[index]).into()));
        self.ins().jump(contract.block, &arguments);
    }

    /// A block in which `target`, whose only predecessor is the current block, starts with the
    /// values where they are now.
    pub(super) fn edge_to(&mut self, target: Block) -> clif::Block {
        if let Some(path) = self.arrivals[target.index()].paths.first() {
            return path.block;
        }
        let block = self.new_block(self.graph[target].is_cold());
        let places = self.homes.snapshot(self.liveness.live_in(target));
        self.arrivals[target.index()].paths.push(Path { block, places, arguments: Registers::new() });
        block
    }

    fn terminate(&mut self, terminator: &Terminator) {
        match *terminator {
            // The block's last instruction has made the edge to the handler.
            Terminator::Jump(target) | Terminator::Try { normal: target, .. } => self.jump(target),
            Terminator::Branch { condition, then, otherwise } => {
                let then_is_likelier = self.graph[then].frequency >= self.graph[otherwise].frequency;
                let (rare, likely) = if then_is_likelier { (otherwise, then) } else { (then, otherwise) };
                let condition = self.condition(condition, !then_is_likelier);
                let (rare, likely) = (self.edge_to(rare), self.edge_to(likely));
                self.branch(condition, rare, likely);
            }
            Terminator::Switch { key, ref cases, default } => {
                let key = self.value(key);
                let cases: Vec<_> = cases.iter().map(|&(key, target)| (key, self.edge_to(target))).collect();
                let default = self.edge_to(default);
                self.switch(key, &cases, default);
            }
            Terminator::Return(result) => {
                let result = self.values(result.as_slice());
                self.ins().return_(&result);
            }
            Terminator::Unwind(exception) => self.unwind(exception),
            Terminator::Deoptimize { state, site } => self.deoptimize(state, site),
            Terminator::Unreachable => self.unreachable(),
        }
    }

    fn jump(&mut self, target: Block) {
        let arguments = self.graph.phi_arguments(self.block, target).map(|value| self.value(value)).collect();
        let values = self.liveness.live_in(target);
        if let Some(contract) = self.arrivals[target.index()].contract.take() {
            let arguments: Registers = arguments;
            self.fulfil(values, &arguments, &contract);
            self.arrivals[target.index()].contract = Some(contract);
        } else {
            let path = self.suspend(values, arguments);
            self.arrivals[target.index()].paths.push(path);
        }
    }

    /// Goes to `taken` if the condition is not zero. Cranelift lays `next` out so that it falls through.
    pub(super) fn branch(&mut self, condition: clif::Value, taken: clif::Block, next: clif::Block) {
        self.ins().brif(condition, taken, &[], next, &[]);
    }

    /// A register that is not zero exactly if `(value != 0) == sense`.
    pub(super) fn condition(&mut self, value: Value, sense: bool) -> clif::Value {
        let register = self.register(value);
        match self.definition(register) {
            _ if sense => register,
            Some(InstructionData::IntCompare { args: [a, b], cond, .. }) => {
                self.ins().icmp(cond.complement(), a, b)
            }
            Some(InstructionData::FloatCompare { args: [a, b], cond, .. })
                if self.cpu.compares_unordered() =>
            {
                self.ins().fcmp(cond.complement(), a, b)
            }
            _ => self.ins().icmp_imm_u(IntCC::Equal, register, 0),
        }
    }

    fn switch(&mut self, key: clif::Value, cases: &[(i32, clif::Block)], default: clif::Block) {
        if cases.len() <= MAX_LINEAR_CASES {
            for &(case, target) in cases {
                let (matches, next) = (self.compare_with(IntCC::Equal, key, case), self.new_block(false));
                self.branch(matches, target, next);
                self.switch_to(next);
            }
            self.ins().jump(default, &[]);
            return;
        }
        let first = i64::from(cases[0].0);
        let span = i64::from(cases[cases.len() - 1].0) - first + 1;
        if span <= MAX_TABLE_SPARSENESS * cases.len() as i64 {
            let default = self.cursor.func.dfg.block_call(default, &[]);
            let mut targets = vec![default; span as usize];
            for &(case, target) in cases {
                targets[(i64::from(case) - first) as usize] = self.cursor.func.dfg.block_call(target, &[]);
            }
            let table = self.cursor.func.create_jump_table(JumpTableData::new(default, &targets));
            let index = if first == 0 { key } else { self.ins().iadd_imm_s(key, -first) };
            self.ins().br_table(index, table);
        } else {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let halves = [(lower, self.new_block(false)), (upper, self.new_block(false))];
            let is_lower = self.compare_with(IntCC::SignedLessThan, key, upper[0].0);
            self.branch(is_lower, halves[0].1, halves[1].1);
            for (cases, block) in halves {
                self.switch_to(block);
                self.switch(key, cases, default);
            }
        }
    }

    pub(super) fn compare_with(&mut self, cond: IntCC, register: clif::Value, constant: i32) -> clif::Value {
        let constant = self.integer(self.type_of(register), constant.into());
        self.ins().icmp(cond, register, constant)
    }

    pub(super) fn unreachable(&mut self) {
        self.ins().trap(UNREACHABLE);
    }
}
