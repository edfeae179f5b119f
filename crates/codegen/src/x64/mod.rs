//! The graph straight to x86-64 code, in one pass over the blocks in order.
//!
//! Cranelift knows nothing of deoptimisation or of how often a block runs, and cannot put a class in an
//! instruction. This back end needs no second IR and no global register allocation, so it is several times as
//! fast, and its code is about half the size. It needs the instructions of x86-64-v3.
//!
//! | File | Job |
//! | --- | --- |
//! | `folding`, `outlook` | Looking ahead: what is part of another instruction, and when a value is next used |
//! | `registers`, `moves`, `merges` | Where each value is, within a block and between blocks |
//! | `integers`, `floats`, `memory`, `objects`, `locks` | Instructions |
//! | `branches`, `calls`, `sites` | Control flow, and the ways out of the code |
//! | `encoding`, `layout` | Bytes, and their order |

mod branches;
mod calls;
mod encoding;
mod floats;
mod folding;
mod integers;
mod layout;
mod locks;
mod memory;
mod merges;
mod moves;
mod objects;
mod outlook;
mod registers;
mod sites;

use optimizer::ir::{self, Block, Graph, Op, StateId, Terminator, Type, Value};

use self::encoding::{Asm, Input, RAX, Reg, Size, THREAD, XMM0};
use self::layout::{End, Fragments, Label};
use self::merges::Arrival;
use self::outlook::{Extent, Outlook};
use self::registers::Registers;
use crate::cpu::{Assembler, Preamble};
use crate::liveness::{Liveness, Position};
use crate::recording::{Recorder, Slots};
use crate::{Cpu, Error, Layout, MachineCode, Options, Symbol};

/// About how much memory it takes to follow a value through a block.
const BYTES_PER_LIVE_VALUE: usize = 16;

/// Whether this machine can run the code.
pub fn suits_host() -> bool {
    #[cfg(target_arch = "x86_64")]
    return [
        is_x86_feature_detected!("avx2"),
        is_x86_feature_detected!("fma"),
        is_x86_feature_detected!("bmi1"),
        is_x86_feature_detected!("bmi2"),
        is_x86_feature_detected!("lzcnt"),
        is_x86_feature_detected!("popcnt"),
    ] == [true; 6];
    #[cfg(not(target_arch = "x86_64"))]
    false
}

struct Generator<'a> {
    graph: &'a Graph,
    liveness: &'a Liveness,
    outlook: Outlook,
    layout: &'a Layout,
    options: Options,
    asm: Asm,
    fragments: Fragments,
    registers: Registers,
    slots: Slots,
    recorder: Recorder,
    /// By block: how control gets there.
    arrivals: Vec<Arrival>,
    /// The block and the position being compiled.
    block: Block,
    position: Position,
    /// The loops around them, outermost first, each with the registers that its header expects values in.
    loops: Vec<(Extent, u32)>,
    /// A guard that the next access to memory stands in for.
    null_check: Option<(StateId, ir::Site)>,
    preamble: Preamble,
    needs_frame: bool,
    /// The most that any call passes on the stack.
    outgoing_bytes: u32,
}

pub fn compile(graph: &Graph, layout: &Layout, options: Options) -> Result<MachineCode, Error> {
    // Half of what the graph leaves is for knowing where values are, and half for the tables.
    let share = options.memory_limit.saturating_sub(graph.footprint()) / 2;
    let liveness = Liveness::new(graph, folding::choose(graph), share / BYTES_PER_LIVE_VALUE)?;
    let mut generator = Generator {
        graph,
        liveness: &liveness,
        outlook: Outlook::new(graph, &liveness),
        layout,
        options,
        asm: Asm::default(),
        fragments: Fragments::default(),
        registers: Registers::new(graph),
        slots: Slots::new(graph),
        recorder: Recorder::new(graph),
        arrivals: graph.blocks.iter().map(|_| Arrival::default()).collect(),
        block: Graph::ENTRY,
        position: 0,
        loops: Vec::new(),
        null_check: None,
        preamble: Preamble::default(),
        needs_frame: false,
        outgoing_bytes: 0,
    };
    generator.suggest_registers();
    for &block in &graph.order {
        generator.compile_block(block);
        MachineCode::check_size(generator.slots.size(), generator.asm.bytes.len())?;
        if generator.recorder.footprint() > share {
            return Err(Error::TooLarge);
        }
    }

    let Generator { asm, fragments, slots, recorder, preamble, needs_frame, outgoing_bytes, .. } = generator;
    let (mut tables, objects) = recorder.finish()?;
    tables.frame_size = (slots.size() + outgoing_bytes).next_multiple_of(16);
    (tables.homes_offset, tables.homes_descend) = (8, true);
    let mut out = Assembler { cpu: Cpu::X86_64, bytes: Vec::new(), relocations: Vec::new() };
    out.checks(preamble, layout.thread_stack_limit);
    let frame = (needs_frame || tables.frame_size > 0).then_some(tables.frame_size);
    fragments.assemble(&asm, frame, &mut out, &mut tables);
    MachineCode::check_size(tables.frame_size, out.bytes.len())?;
    Ok(out.finish(0, objects, tables))
}

impl Generator<'_> {
    fn start(&mut self, label: Label) {
        self.fragments.start(&self.asm, label);
    }

    fn finish(&mut self, end: End) {
        self.fragments.finish(&self.asm, end);
    }

    /// Hints at the registers in which calls and returns need values.
    fn suggest_registers(&mut self) {
        let graph = self.graph;
        for &block in &graph.order {
            graph[block].insts.iter().for_each(|&value| self.suggest_arguments(value));
            if let Terminator::Return(Some(result)) = graph[block].terminator {
                let inputs = if graph[result].op == Op::Phi { &graph[result].args[..] } else { &[] };
                for value in inputs.iter().chain([&result]) {
                    self.registers.hints[value.index()].get_or_insert(if graph.result.is_float() {
                        XMM0
                    } else {
                        RAX
                    });
                }
            }
        }
    }

    fn compile_block(&mut self, block: Block) {
        let (graph, liveness) = (self.graph, self.liveness);
        (self.block, self.position) = (block, liveness.start(block));
        liveness.find_last_uses(graph, block, &mut self.registers.last_use);
        self.loops.retain(|(extent, _)| extent.end > self.position);
        if block == Graph::ENTRY {
            let entry = self.fragments.label(1.0);
            self.start(entry);
            self.receive();
        } else if !self.enter() {
            return;
        }
        self.registers.promised = self.loops.last().map_or(0, |inner| inner.1);
        let insts = &graph[block].insts;
        for (n, &value) in insts.iter().enumerate() {
            self.position += 2;
            self.registers.unlock();
            if !liveness.is_folded(value)
                && let Some((register, is_raw)) = self.compile_inst(value, insts.get(n + 1).copied())
            {
                self.registers.define(value, register, is_raw);
            }
        }
        self.position += 2;
        self.registers.unlock();
        self.terminate();
    }

    /// Gives the register of the result, and whether that is raw.
    fn compile_inst(&mut self, value: Value, next: Option<Value>) -> Option<(Reg, bool)> {
        let inst = &self.graph[value];
        let (args, is_float, is_reference) = (&inst.args[..], inst.ty.is_float(), inst.ty == Type::Ref);
        let result = match inst.op {
            Op::Unary(op) if is_float => self.float_unary(value, op, args[0]),
            Op::Unary(op) => self.integer_unary(value, op, args[0]),
            Op::Binary(op) if is_float => self.float_binary(value, op, args[0], args[1]),
            Op::Binary(op) => self.integer_binary(value, op, args[0], args[1]),
            Op::FusedMultiplyAdd => self.fused_multiply_add(value),
            Op::Convert(op) if is_float || self.graph[args[0]].ty.is_float() => {
                self.convert_float(value, op, args[0])
            }
            Op::Convert(op) => self.convert_integer(value, op, args[0]),
            Op::Compare(_) | Op::IsSubtype(_) => {
                let (test, result) = (self.comparison(value), self.result(value));
                let holds = self.set_flags(test);
                self.asm.set_if(holds, result);
                result
            }
            Op::Select => self.select(value),
            Op::IsMet(proviso) => {
                let result = self.result(value);
                self.asm.mov(Size::Int, result, Input::Address(Symbol::Proviso(proviso)));
                result
            }
            Op::ClassOf => {
                let (object, result) = (self.object(args[0]), self.result(value));
                self.before_access();
                self.load_class(result, object);
                result
            }
            Op::Load(_) | Op::ArrayLength => return Some((self.load(value), is_reference)),
            Op::Atomic(op, access) => return Some((self.atomic(value, op, access), is_reference)),
            Op::CaughtException => {
                let (pending, result) = (THREAD.at(self.layout.thread_exception), self.result(value));
                self.asm.mov(Size::Int, result, pending);
                self.asm.mov(Size::Int, pending, Input::Number(0));
                return Some((result, true));
            }
            Op::New { size } => self.new_instance(value, size),
            Op::NewArray(kind) => self.new_array(value, kind),
            Op::Call(_) | Op::Runtime(_) => return self.call(value),
            Op::VectorLoop { id, .. } => return self.call_vector_loop(value, id),
            Op::Leaf(leaf) => return self.call_leaf(value, Symbol::Leaf(leaf)),
            _ => {
                self.compile_effect(value, next);
                return None;
            }
        };
        Some((result, false))
    }

    fn compile_effect(&mut self, value: Value, next: Option<Value>) {
        let inst = &self.graph[value];
        match inst.op {
            Op::Store { access, barrier } => self.store(access, &inst.args, barrier),
            Op::Fence(fence) => self.fence(fence),
            Op::MonitorEnter => self.lock_or_unlock(value, Symbol::TryLock),
            Op::MonitorExit => self.lock_or_unlock(value, Symbol::Unlock),
            Op::Guard { .. } => self.guard(value, next),
            Op::Poll => self.poll(value),
            Op::Tick => self.tick(value),
            // Liveness has counted the use, and the others have been received.
            Op::KeepAlive | Op::Parameter(_) | Op::OsrSlot(_) | Op::OsrLock(_) => {}
            op => unreachable!("{op:?} does not reach a back end"),
        }
    }
}
