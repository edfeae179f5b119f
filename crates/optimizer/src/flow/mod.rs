//! The control flow of one method's bytecode: its basic blocks, their order and their loops.
//!
//! The parser visits *nodes*. A node is a basic block in a context, and one block may appear in several:
//!
//! - A subroutine is copied for each chain of `jsr`s that reaches it, so `ret` becomes a jump.
//! - Code entered by on-stack replacement starts a fresh copy each time it goes back to an outer
//!   loop. Otherwise the loop it entered would share its header with all the loops around it, and
//!   nothing that they change would count as invariant.

mod bits;
mod liveness;

use classfile::bytecode::{self, BinaryOp, Instruction};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use self::bits::Bits;
use self::liveness::LocalUse;
use crate::Bailout;
use crate::world::Code;

/// How many outer loops get a copy of their own after on-stack replacement.
const MAX_OSR_COPIES: u8 = 2;

/// A handler that covers a node.
#[derive(Clone, Copy)]
pub(crate) struct Catch {
    /// The pool index of the class caught; 0 catches everything.
    pub catch_type: u16,
    pub node: usize,
}

/// A basic block in a context. The same handlers cover all of it.
#[derive(Default)]
pub(crate) struct Node {
    pub start: u32,
    pub end: u32,
    /// Where control can go without an exception, as `(bci, node)`, sorted.
    successors: SmallVec<[(u32, usize); 2]>,
    pub catches: SmallVec<[Catch; 1]>,
    /// The address that `ret` must return to.
    pub return_address: Option<u32>,
    /// If this is a loop header, the locals that the loop assigns.
    pub assigned_in_loop: Option<Bits>,
    pub is_in_loop: bool,
    /// The position in [`FlowGraph::order`].
    pub rank: usize,
    can_throw: bool,
    uses: Vec<LocalUse>,
    live_in: Bits,
}

impl Node {
    /// The successor that starts at `bci`.
    pub fn successor(&self, bci: u32) -> usize {
        let position = self.successors.binary_search_by_key(&bci, |successor| successor.0);
        self.successors[position.expect("the block map has every edge")].1
    }

    /// The nodes that compiled code can go to. Leaving out handlers that nothing can reach keeps the
    /// handler of a `synchronized` block, which covers itself, from looking like a loop.
    fn edges(&self) -> impl DoubleEndedIterator<Item = usize> {
        let catches = if self.can_throw { &self.catches[..] } else { &[] };
        self.successors.iter().map(|successor| successor.1).chain(catches.iter().map(|catch| catch.node))
    }
}

/// A method's nodes. Node 0 is the entry.
pub(crate) struct FlowGraph {
    pub nodes: Vec<Node>,
    /// The nodes in reverse postorder.
    pub order: Vec<usize>,
    /// Whether some loop can be entered other than at its header.
    pub is_irreducible: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Context {
    return_addresses: SmallVec<[u32; 2]>,
    /// A jump below this index starts a new copy.
    floor: u32,
    copies: u8,
}

struct Discovery<'a> {
    code: &'a Code,
    leaders: Bits,
    contexts: Vec<Context>,
    numbers: FxHashMap<(u32, Context), usize>,
    nodes: Vec<Node>,
}

impl FlowGraph {
    /// Analyses the code that can be reached from `entry`, in no more than about so many bytes.
    pub fn new(code: &Code, entry: u32, max_bytes: usize) -> Result<FlowGraph, Bailout> {
        let mut discovery = Discovery {
            code,
            leaders: leaders(code),
            contexts: Vec::new(),
            numbers: FxHashMap::default(),
            nodes: Vec::new(),
        };
        discovery.node(entry, Context { return_addresses: SmallVec::new(), floor: entry, copies: 0 });
        let (mut next, mut bytes) = (0, 0);
        while next < discovery.nodes.len() {
            discovery.scan(next)?;
            let Node { successors, catches, uses, .. } = &discovery.nodes[next];
            let entries = successors.len() + catches.len() + uses.len();
            bytes +=
                2 * (size_of::<Node>() + size_of::<Catch>() * entries) + usize::from(code.max_locals) / 4;
            if bytes > max_bytes {
                return Err(Bailout::TooLarge);
            }
            next += 1;
        }
        let mut graph = FlowGraph { nodes: discovery.nodes, order: Vec::new(), is_irreducible: false };
        graph.sort();
        graph.find_loops(code.max_locals.into());
        graph.solve_liveness(code.max_locals.into());
        Ok(graph)
    }

    fn sort(&mut self) {
        let mut seen = Bits::new(self.nodes.len());
        seen.insert(0);
        let mut stack = vec![(0, self.nodes[0].edges())];
        while let Some((node, edges)) = stack.last_mut() {
            // Taking the last edge first puts the result close to address order.
            match edges.next_back() {
                Some(next) if seen.insert(next) => stack.push((next, self.nodes[next].edges())),
                Some(_) => {}
                None => {
                    self.order.push(*node);
                    stack.pop();
                }
            }
        }
        drop(stack);
        self.order.reverse();
        for (rank, &node) in self.order.iter().enumerate() {
            self.nodes[node].rank = rank;
        }
    }

    /// Marks the target of each retreating edge as a header, and walks back from the edge to find the loop.
    fn find_loops(&mut self, max_locals: usize) {
        let edges = self.order.iter().flat_map(|&from| self.nodes[from].edges().map(move |to| (to, from)));
        let retreats = |&(to, from): &(usize, usize)| self.nodes[to].rank <= self.nodes[from].rank;
        let mut edges: Vec<_> = edges.collect();
        let mut back_edges: Vec<_> = edges.iter().copied().filter(retreats).collect();
        if back_edges.is_empty() {
            return;
        }
        edges.sort_unstable();
        back_edges.sort_unstable();
        for group in back_edges.chunk_by(|a, b| a.0 == b.0) {
            let header = group[0].0;
            let mut assigned = Bits::new(max_locals);
            let mut members = Bits::new(self.nodes.len());
            let mut work: Vec<_> = group.iter().map(|edge| edge.1).chain([header]).collect();
            while let Some(node) = work.pop() {
                if !members.insert(node) {
                    continue;
                }
                self.nodes[node].is_in_loop = true;
                self.nodes[node].add_assignments(&mut assigned);
                if node != header {
                    self.is_irreducible |= node == 0;
                    let first = edges.partition_point(|edge| edge.0 < node);
                    work.extend(edges[first..].iter().take_while(|edge| edge.0 == node).map(|edge| edge.1));
                }
            }
            self.nodes[header].assigned_in_loop = Some(assigned);
        }
    }
}

/// The indices at which a block must start, other than those after an instruction that ends one.
fn leaders(code: &Code) -> Bits {
    let mut leaders = Bits::new(code.bytes.len() + 1);
    for handler in &code.handlers {
        for bci in [handler.start, handler.end, handler.target] {
            leaders.insert(bci.into());
        }
    }
    for (_, instruction, _) in bytecode::instructions(&code.bytes) {
        instruction.for_each_target(|target| {
            leaders.insert(target as usize);
        });
    }
    leaders
}

impl Discovery<'_> {
    fn node(&mut self, start: u32, mut context: Context) -> usize {
        if start < context.floor {
            context.copies += 1;
            context.floor = if context.copies < MAX_OSR_COPIES { start } else { 0 };
        }
        *self.numbers.entry((start, context)).or_insert_with_key(|(_, context)| {
            let return_address = context.return_addresses.last().copied();
            self.nodes.push(Node { start, return_address, ..Node::default() });
            self.contexts.push(context.clone());
            self.nodes.len() - 1
        })
    }

    /// Finds a node's extent, successors and uses of locals.
    fn scan(&mut self, number: usize) -> Result<(), Bailout> {
        let mut node = std::mem::take(&mut self.nodes[number]);
        let context = self.contexts[number].clone();
        let mut onward = context.clone();
        let mut targets: SmallVec<[u32; 2]> = SmallVec::new();
        node.end = node.start;
        loop {
            let bci = node.end;
            let (instruction, next) = bytecode::decode(&self.code.bytes, bci);
            node.end = next;
            node.can_throw |= can_throw(instruction);
            node.note_use(bci, instruction);
            instruction.for_each_target(|target| targets.push(target));
            match instruction {
                Instruction::Jsr(_) => {
                    // Meeting the same `jsr` again means that its subroutine was left without `ret`.
                    let stack = &mut onward.return_addresses;
                    stack.truncate(stack.iter().position(|&address| address == next).unwrap_or(stack.len()));
                    stack.push(next);
                }
                Instruction::Ret(_) => {
                    targets.push(onward.return_addresses.pop().ok_or(Bailout::UnstructuredSubroutine)?);
                }
                _ => {}
            }
            if !instruction.falls_through() {
                break;
            }
            if !targets.is_empty() || self.leaders.contains(next as usize) {
                targets.push(next);
                break;
            }
        }
        targets.sort_unstable();
        targets.dedup();
        node.successors = targets.iter().map(|&target| (target, self.node(target, onward.clone()))).collect();
        for handler in &self.code.handlers {
            if (handler.start.into()..handler.end.into()).contains(&node.start) {
                let target = self.node(handler.target.into(), context.clone());
                node.catches.push(Catch { catch_type: handler.catch_type, node: target });
                if handler.catch_type == 0 {
                    break;
                }
            }
        }
        self.nodes[number] = node;
        Ok(())
    }
}

/// Whether compiled code for the instruction may have an edge to a handler.
fn can_throw(instruction: Instruction) -> bool {
    use Instruction::*;
    match instruction {
        Binary(op, _) => matches!(op, BinaryOp::Div | BinaryOp::Rem),
        ArrayLoad(_) | ArrayStore(_) | ArrayLength | GetStatic(_) | PutStatic(_) | GetField(_)
        | PutField(_) | Invoke(..) | InvokeDynamic(_) | New(_) | NewArray(_) | NewReferenceArray(_)
        | NewMultiArray(..) | Throw | CheckCast(_) | MonitorEnter => true,
        _ => false,
    }
}
