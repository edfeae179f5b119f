//! Moves the constant in `a[i + 1]` into the address, so that the copies in an unrolled loop share one index.
//!
//! An address takes its index as unsigned. So the index must be known not to be negative, as that of an earlier
//! access is; or the constant must be negative, since the sum is a valid index.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::emit::Emitter;
use crate::ir::{Binary, Block, Dominators, Graph, Op, Place, Value};

/// Keeps a displacement small enough for any instruction.
const MAX_DISPLACEMENT: u32 = 1 << 20;
const MAX_DEPTH: u32 = 4;

/// A sum of values, each with a factor.
type Terms = SmallVec<[(Value, i32); 4]>;

/// Nothing that reasons about memory may follow. Tells whether it changed any access.
pub(in crate::passes) fn run(e: &mut Emitter) -> bool {
    let dominators = Dominators::new(&e.graph);
    // An index that has been used, with its constant and its block.
    let mut known: FxHashMap<Terms, (Value, i32, Block)> = FxHashMap::default();
    let mut changed = false;
    for block in e.graph.order.clone() {
        for n in 0..e.graph[block].insts.len() {
            let value = e.graph[block].insts[n];
            let (Op::Load(access) | Op::Store { access, .. }) = e.graph[value].op else { continue };
            if access.place != Place::Element || e.graph.as_int(e.graph[value].args[1]).is_some() {
                continue;
            }
            let (index, mut terms) = (e.graph[value].args[1], Terms::new());
            let constant = expand(&e.graph, index, 1, MAX_DEPTH, &mut terms);
            terms.sort_unstable();
            let (mut base, mut offset) = e.graph.split_constant(index);
            if offset > 0 && e.declared_stamp(base).min < 0 {
                (base, offset) = (index, 0);
            }
            match known.get(&terms) {
                Some(&(earlier, its, home)) if offset == 0 && dominators.dominates(home, block) => {
                    (base, offset) = (earlier, constant.wrapping_sub(its));
                }
                _ if offset == 0 => _ = known.insert(terms, (index, constant, block)),
                _ => {}
            }
            let inst = &mut e.graph[value];
            if let Op::Load(access) | Op::Store { access, .. } = &mut inst.op
                && base != index
                && offset.unsigned_abs() < MAX_DISPLACEMENT
            {
                (access.place, inst.args[1], changed) = (Place::Displaced(offset), base, true);
            }
        }
    }
    changed
}

/// Adds the terms of `factor * value`, and gives its constant.
fn expand(graph: &Graph, value: Value, factor: i32, depth: u32, terms: &mut Terms) -> i32 {
    let constant = |value| graph.as_int(value);
    let mut part = |value, factor| expand(graph, value, factor, depth - 1, terms);
    match (graph[value].op, &graph[value].args[..]) {
        _ if let Some(number) = constant(value) => number.wrapping_mul(factor),
        (Op::Binary(Binary::Add), &[a, b]) if depth > 0 => part(a, factor).wrapping_add(part(b, factor)),
        (Op::Binary(Binary::Sub), &[a, b]) if depth > 0 => {
            part(a, factor).wrapping_add(part(b, factor.wrapping_neg()))
        }
        (Op::Binary(Binary::Mul), &[a, b])
            if depth > 0
                && let Some(by) = constant(b) =>
        {
            part(a, factor.wrapping_mul(by))
        }
        (Op::Binary(Binary::Shl), &[a, b])
            if depth > 0
                && let Some(count) = constant(b) =>
        {
            part(a, factor.wrapping_shl(count as u32))
        }
        _ => {
            terms.push((value, factor));
            0
        }
    }
}
