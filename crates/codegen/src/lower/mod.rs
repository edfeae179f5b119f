//! The graph to Cranelift's IR, in one pass over the blocks in order.
//!
//! Cranelift's time goes with the number of blocks and of values that are live at once, and it has no notion of
//! deoptimisation. So it is used only to select instructions and allocate registers. A guard is a conditional trap to
//! it, which makes no block, and the `assemble` step bends each such branch to a call of the runtime.
//!
//! | File | Lowers |
//! | --- | --- |
//! | `homes` | Where each value is: in a register, in its home, or both |
//! | `flow` | Blocks, merges and terminators |
//! | `sites` | Guards, polls, calls and slow paths |
//! | `arithmetic`, `division` | Pure operations |
//! | `memory` | Loads, stores, atomics and barriers |
//! | `objects` | Allocation, locks, type tests and dispatch |
//! | `vectors` | Calls of vector loops |

mod arithmetic;
mod division;
mod flow;
mod homes;
mod locks;
mod memory;
mod objects;
mod sites;
mod vectors;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{
    self as clif, AbiParam, ExternalName, GlobalValueData, InsertBuilder, InstBuilder, Signature,
    StackSlotData, StackSlotKind, TrapCode, UserExternalName,
};
use cranelift_codegen::isa::CallConv;
use optimizer::ir::{Block, Constant, Graph, Inst, ObjectId, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::flow::Arrival;
use self::homes::Homes;
use crate::cpu::Preamble;
use crate::liveness::{Liveness, Position};
use crate::loops::Loops;
use crate::recording::Recorder;
use crate::{Cpu, Error, Layout, Options, Symbol, Tables};

/// Marks the conditional traps that become calls of the runtime.
pub const EXIT: TrapCode = TrapCode::unwrap_user(1);
const UNREACHABLE: TrapCode = TrapCode::unwrap_user(2);
/// No access faults, but one through `Unsafe` need not be aligned.
const ACCESS: clif::MemFlagsData = clif::MemFlagsData::new().with_notrap();

/// About how much memory Cranelift takes for an instruction of the graph, and for each place that a value is live at.
const BYTES_PER_INSTRUCTION: usize = 1500;
const BYTES_PER_LIVE_VALUE: usize = 64;

type Registers = SmallVec<[clif::Value; 8]>;

/// What an external name stands for.
#[derive(Clone, Copy)]
pub enum Named {
    Symbol(Symbol),
    /// By its position among the graph's.
    VectorLoop(u32),
}

/// What goes with the Cranelift function.
pub struct Lowered {
    /// The sites are in the order of their numbers, and have no offsets yet.
    pub tables: Tables,
    pub objects: Vec<ObjectId>,
    /// By Cranelift's number for an external name.
    pub symbols: Vec<Named>,
    /// The stack slot that holds all homes.
    pub homes: clif::StackSlot,
    pub preamble: Preamble,
}

/// The convention, the parameters and the result of a function.
type Shape = (CallConv, SmallVec<[clif::Type; 8]>, Option<clif::Type>);

struct Lowering<'a> {
    graph: &'a Graph,
    liveness: &'a Liveness,
    loops: &'a Loops,
    cpu: Cpu,
    layout: &'a Layout,
    options: Options,
    cursor: FuncCursor<'a>,
    homes: Homes,
    recorder: Recorder,
    /// By block: how control gets there.
    arrivals: Vec<Arrival>,
    /// The block and the position being lowered.
    block: Block,
    position: Position,
    /// The function's own parameters, the first of which is the method.
    parameters: Registers,
    symbols: Vec<Named>,
    addresses: FxHashMap<Symbol, clif::GlobalValue>,
    functions: FxHashMap<(Symbol, clif::SigRef), clif::FuncRef>,
    signatures: FxHashMap<Shape, clif::SigRef>,
    preamble: Preamble,
}

/// Fills `function`, which is empty.
pub fn lower(
    graph: &Graph,
    function: &mut clif::Function,
    cpu: Cpu,
    layout: &Layout,
    options: Options,
) -> Result<Lowered, Error> {
    // On-stack replacement takes the addresses of the interpreter's slots and of its locks.
    let parameters = if graph.osr_bci.is_some() { &[Type::Long, Type::Long] } else { &graph.parameters[..] };
    let types = [I64].into_iter().chain(parameters.iter().map(|&ty| machine_type(ty))).collect();
    function.signature = signature(&(cpu.java_convention(), types, result_type(graph.result)));
    let area = function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, 0, 3));

    let insts: usize = graph.order.iter().map(|&block| graph[block].insts.len() + 1).sum();
    let room = options.memory_limit.checked_sub(graph.footprint() + BYTES_PER_INSTRUCTION * insts);
    let room = room.ok_or(Error::TooLarge)? / BYTES_PER_LIVE_VALUE;
    let liveness = Liveness::new(graph, vec![false; graph.insts.len()], room)?;
    let mut lowering = Lowering {
        graph,
        liveness: &liveness,
        loops: &Loops::new(graph, &liveness),
        cpu,
        layout,
        options,
        cursor: FuncCursor::new(function),
        homes: Homes::new(graph, area),
        recorder: Recorder::new(graph),
        arrivals: graph.blocks.iter().map(|_| Arrival::default()).collect(),
        block: Graph::ENTRY,
        position: 0,
        parameters: Registers::new(),
        symbols: Vec::new(),
        addresses: FxHashMap::default(),
        functions: FxHashMap::default(),
        signatures: FxHashMap::default(),
        preamble: Preamble::default(),
    };
    for &block in &graph.order {
        lowering.lower_block(block);
    }

    let Lowering { cursor, homes, recorder, symbols, preamble, .. } = lowering;
    let (tables, objects) = recorder.finish()?;
    cursor.func.sized_stack_slots[area].size = homes.slots.size();
    Ok(Lowered { tables, objects, symbols, homes: area, preamble })
}

fn machine_type(ty: Type) -> clif::Type {
    result_type(ty).expect("the value is not void")
}

fn result_type(ty: Type) -> Option<clif::Type> {
    match ty {
        Type::Void => None,
        Type::Int => Some(I32),
        Type::Long | Type::Ref => Some(I64),
        Type::Float => Some(F32),
        Type::Double => Some(F64),
    }
}

fn signature((call_conv, parameters, result): &Shape) -> Signature {
    Signature {
        params: parameters.iter().copied().map(AbiParam::new).collect(),
        returns: result.iter().copied().map(AbiParam::new).collect(),
        call_conv: *call_conv,
    }
}

impl<'a> Lowering<'a> {
    /// Lowers one instruction, and gives its result.
    fn lower_inst(&mut self, inst: &'a Inst) -> Option<clif::Value> {
        let args = &inst.args[..];
        Some(match inst.op {
            Op::Const(_) | Op::Virtual | Op::Phi => unreachable!("{:?} is not listed in a block", inst.op),
            Op::Box(_) => unreachable!("the optimiser expands boxes"),
            Op::Parameter(index) => self.parameters[usize::from(index) + 1],
            Op::OsrSlot(index) => self.interpreter_slot(self.parameters[1], index, inst.ty),
            Op::OsrLock(index) => self.interpreter_slot(self.parameters[2], index, inst.ty),
            Op::CaughtException => self.take_exception(),
            Op::IsMet(proviso) => self.narrow_address_of(Symbol::Proviso(proviso)),
            Op::Unary(op) => self.unary(op, args[0]),
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            Op::FusedMultiplyAdd => {
                let operands = self.values(args);
                self.ins().fma(operands[0], operands[1], operands[2])
            }
            Op::Convert(op) => self.convert(op, args[0], inst.ty),
            Op::Compare(cond) => self.compare(cond, args[0], args[1]),
            Op::Select => {
                let (condition, choices) = (self.register(args[0]), self.values(&args[1..]));
                self.ins().select(condition, choices[0], choices[1])
            }
            Op::ClassOf => {
                let object = self.value(args[0]);
                self.class_of(object)
            }
            Op::IsSubtype(test) => self.is_subtype(test, args[0], args[1]),
            Op::ArrayLength => {
                let array = self.value(args[0]);
                self.load_word(I32, array, self.layout.array_length)
            }
            Op::Load(access) => self.load(access, args),
            Op::Atomic(op, access) => self.atomic(op, access, args),
            Op::New { size } => self.new_instance(inst, size),
            Op::NewArray(kind) => self.new_array(inst, kind),
            Op::Call(callee) => return self.call_method(inst, callee),
            Op::Runtime(routine) => return self.call_routine(inst, routine),
            Op::Leaf(leaf) => return self.call_leaf(inst, leaf),
            Op::VectorLoop { id, .. } => return self.vector_loop(inst, id),
            _ => {
                self.lower_effect(inst);
                return None;
            }
        })
    }

    fn lower_effect(&mut self, inst: &'a Inst) {
        match inst.op {
            Op::Store { access, barrier } => self.store(access, &inst.args, barrier),
            Op::Fence(fence) => self.fence(fence),
            Op::MonitorEnter => self.monitor_enter(inst),
            Op::MonitorExit => self.monitor_exit(inst.args[0]),
            Op::Guard { expect, site } => self.guard(inst, expect, site),
            Op::Poll => self.poll(inst),
            Op::Tick => self.tick(inst),
            // Liveness has counted the use, and the stack is checked before the frame is made.
            Op::KeepAlive => {}
            op => unreachable!("{op:?} has a result"),
        }
    }

    fn ins(&mut self) -> InsertBuilder<'_, &mut FuncCursor<'a>> {
        self.cursor.ins()
    }

    fn type_of(&self, register: clif::Value) -> clif::Type {
        self.cursor.func.dfg.value_type(register)
    }

    /// The instruction whose result `register` is, unless it is a block's parameter.
    fn definition(&self, register: clif::Value) -> Option<clif::InstructionData> {
        let dfg = &self.cursor.func.dfg;
        dfg.value_def(register).inst().map(|inst| dfg.insts[inst])
    }

    fn new_block(&mut self, cold: bool) -> clif::Block {
        let block = self.cursor.func.dfg.make_block();
        self.cursor.func.layout.append_block(block);
        if cold || self.graph[self.block].is_cold() {
            self.cursor.func.layout.set_cold(block);
        }
        block
    }

    fn switch_to(&mut self, block: clif::Block) {
        self.cursor.goto_bottom(block);
    }

    fn integer(&mut self, ty: clif::Type, value: i64) -> clif::Value {
        self.ins().iconst(ty, if ty == I64 { value } else { value & ((1 << ty.bits()) - 1) })
    }

    /// Makes a constant afresh, so that it never occupies a register for long.
    fn constant(&mut self, constant: Constant) -> clif::Value {
        match constant {
            Constant::Int(value) => self.integer(I32, value.into()),
            Constant::ReturnAddress(bci) => self.integer(I32, bci.into()),
            Constant::Long(value) => self.integer(I64, value),
            Constant::Null => self.integer(I64, 0),
            Constant::Float(bits) => self.ins().f32const(f32::from_bits(bits)),
            Constant::Double(bits) => self.ins().f64const(f64::from_bits(bits)),
            Constant::Object(object) => {
                let index = self.recorder.object_index(object);
                let cell = self.address_of(Symbol::Object(index));
                self.load_word(I64, cell, 0)
            }
            Constant::Class(class) => self.narrow_address_of(Symbol::Class(class)),
            Constant::Method(method) => self.narrow_address_of(Symbol::Method(method)),
        }
    }

    fn narrow_address_of(&mut self, symbol: Symbol) -> clif::Value {
        let address = self.address_of(symbol);
        self.ins().ireduce(I32, address)
    }

    /// The address of a class or method, widened for use in an access.
    fn metadata(&mut self, value: Value) -> clif::Value {
        match self.graph.as_constant(value) {
            Some(Constant::Class(class)) => self.address_of(Symbol::Class(class)),
            Some(Constant::Method(method)) => self.address_of(Symbol::Method(method)),
            _ => {
                let address = self.value(value);
                self.ins().uextend(I64, address)
            }
        }
    }

    fn name(&mut self, symbol: Named) -> ExternalName {
        let name = UserExternalName::new(0, self.symbols.len() as u32);
        self.symbols.push(symbol);
        ExternalName::User(self.cursor.func.declare_imported_user_function(name))
    }

    fn address_of(&mut self, symbol: Symbol) -> clif::Value {
        let global = self.addresses.get(&symbol).copied().unwrap_or_else(|| {
            let name = self.name(Named::Symbol(symbol));
            let data =
                GlobalValueData::Symbol { name, offset: 0.into(), colocated: symbol.is_near(), tls: false };
            *self.addresses.entry(symbol).or_insert(self.cursor.func.create_global_value(data))
        });
        self.ins().symbol_value(I64, global)
    }

    fn signature(
        &mut self,
        convention: CallConv,
        args: &[clif::Value],
        result: Option<clif::Type>,
    ) -> clif::SigRef {
        let shape = (convention, args.iter().map(|&arg| self.type_of(arg)).collect(), result);
        *self
            .signatures
            .entry(shape)
            .or_insert_with_key(|shape| self.cursor.func.import_signature(signature(shape)))
    }

    fn function(&mut self, symbol: Symbol, signature: clif::SigRef) -> clif::FuncRef {
        self.functions.get(&(symbol, signature)).copied().unwrap_or_else(|| {
            let name = self.name(Named::Symbol(symbol));
            let data = clif::ExtFuncData { name, signature, colocated: symbol.is_near(), patchable: false };
            *self.functions.entry((symbol, signature)).or_insert(self.cursor.func.import_function(data))
        })
    }

    fn load_word(&mut self, ty: clif::Type, base: clif::Value, offset: u32) -> clif::Value {
        self.ins().load(ty, ACCESS, base, offset as i32)
    }

    /// Loads a 32-bit address.
    fn load_address(&mut self, base: clif::Value, offset: u32) -> clif::Value {
        self.ins().uload32(ACCESS, base, offset as i32)
    }

    fn store_word(&mut self, value: clif::Value, base: clif::Value, offset: u32) {
        self.ins().store(ACCESS, value, base, offset as i32);
    }

    fn thread(&mut self) -> clif::Value {
        self.ins().get_pinned_reg(I64)
    }
}
