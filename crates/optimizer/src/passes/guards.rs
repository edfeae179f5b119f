//! Lets a bet on an object's exact class stand in for the cast before it.
//!
//! A guard may fail early, for the interpreter then does all that follows. So if the same block goes on to require
//! one class, the first guard can require that instead, and the slower test for a subtype is not needed.

use smallvec::SmallVec;

use crate::emit::Emitter;
use crate::ir::{Block, ClassId, Cond, Constant, Graph, Op, Reason, Type, Value};

/// How many casts may be waiting for a bet.
const MAX_WAITING: usize = 8;

/// Simplification then drops the later guards.
pub(super) fn strengthen(e: &mut Emitter) {
    for n in 0..e.graph.order.len() {
        strengthen_in(e, e.graph.order[n]);
    }
}

/// The test that a guard requires, if that is between a class and a constant one.
fn class_test(graph: &Graph, guard: Value) -> Option<(Op, Value, ClassId)> {
    let Op::Guard { expect: true, .. } = graph[guard].op else { return None };
    let test = &graph[graph[guard].args[0]];
    let Constant::Class(constant) = graph.as_constant(*test.args.get(1)?)? else { return None };
    Some((test.op, test.args[0], constant))
}

fn strengthen_in(e: &mut Emitter, block: Block) {
    let mut casts: SmallVec<[(Value, Value, ClassId); MAX_WAITING]> = SmallVec::new();
    // Each cast's guard, with the bet that it is to make.
    let mut replacements = Vec::new();
    for &value in &e.graph[block].insts {
        let Op::Guard { site, .. } = e.graph[value].op else { continue };
        match class_test(&e.graph, value) {
            // The classes after it may be other than they were taken for.
            _ if site.reason == Reason::Proviso => casts.clear(),
            Some((Op::IsSubtype(_), class, supertype)) if casts.len() < MAX_WAITING => {
                casts.push((value, class, supertype));
            }
            Some((Op::Compare(Cond::Eq), class, exact)) if site.reason == Reason::TypeProfile => {
                casts.retain(|&mut (cast, tested, supertype)| {
                    let is_implied = tested == class && e.world.extends(exact, supertype);
                    replacements.extend(is_implied.then_some((cast, value)));
                    !is_implied
                });
            }
            _ => {}
        }
    }
    if replacements.is_empty() {
        return;
    }
    replacements.sort_unstable();
    for value in std::mem::take(&mut e.graph[block].insts) {
        if let Ok(found) = replacements.binary_search_by_key(&value, |replacement| replacement.0) {
            let bet = &e.graph[replacements[found].1];
            let (op, args) = (bet.op, e.graph[bet.args[0]].args.clone());
            let test = e.graph.append(block, Op::Compare(Cond::Eq), Type::Int, &args, None);
            (e.graph[value].op, e.graph[value].args[0]) = (op, test);
        }
        e.graph[block].insts.push(value);
    }
}
