//! What the parser and each pass leave in the graph.

use tenure_optimizer::ir::{Binary, Constant, Graph, Op, Terminator};
use tenure_optimizer::{Bailout, Osr};

use crate::assert_ops;
use crate::mock::MockWorld;

/// The constant that the graph returns.
pub fn returned(graph: &Graph) -> Option<Constant> {
    graph.order.iter().find_map(|&block| match graph[block].terminator {
        Terminator::Return(value) => graph.as_constant(value?),
        _ => None,
    })
}

#[test]
fn constants_fold_through_static_finals_branches_and_calls() {
    let mut world =
        MockWorld::new(">I", "getstatic 24 invokestatic 1 ifeq no sipush 1 ireturn no: sipush 2 ireturn");
    world.add("I>I", "iload 0 sipush 42 isub ireturn");
    let graph = world.compile();
    assert_eq!((returned(&graph), graph.order.len()), (Some(Constant::Int(2)), 1));
}

#[test]
fn a_repeated_computation_is_made_once() {
    let graph = MockWorld::new("II>I", "iload 0 iload 1 imul iload 1 iload 0 imul iadd ireturn").compile();
    assert_ops!(graph, 1, Op::Binary(Binary::Mul));
}

#[test]
fn a_load_is_reused_unless_something_may_have_changed_it() {
    let loads_around = |between: &str| {
        let code = format!("aload 0 getfield 8 {between} aload 0 getfield 8 iadd ireturn");
        let graph = MockWorld::new("AA>I", &code).compile();
        crate::mock::count_from(&graph, 0.0, |op| matches!(op, Op::Load(_)))
    };
    assert_eq!(loads_around("aload 1 sipush 1 putfield 12"), 1);
    assert_eq!(loads_around("aload 0 sipush 1 putfield 8"), 1);
    assert_eq!(loads_around("aload 1 sipush 1 putfield 8"), 2);
    assert_eq!(loads_around("aload 1 getfield 20 pop"), 3);
}

#[test]
fn a_type_test_makes_the_cast_and_null_check_after_it_free() {
    let code = "aload 0 instanceof 3 ifeq no aload 0 checkcast 2 getfield 8 ireturn no: sipush 0 ireturn";
    let graph = MockWorld::new("A>I", code).compile();
    assert_ops!(graph, 1, Op::IsSubtype(_));
    assert_ops!(graph, 0, Op::Guard { .. });
}

#[test]
fn guards_between_side_effects_share_a_state_without_dead_locals() {
    let graph = MockWorld::new("AAI>I", "aload 0 getfield 8 aload 1 getfield 8 iadd ireturn").compile();
    let states: Vec<_> = graph[Graph::ENTRY].insts.iter().filter_map(|&value| graph[value].state).collect();
    assert!(matches!(states[..], [first, second] if first == second), "{graph}");
    assert_eq!(graph.state_values(states[0]).count(), 2);
}

#[test]
fn a_scoped_method_reads_its_fields_afresh() {
    let mut world =
        MockWorld::new("A>", "aload 0 getfield 8 pop loop: aload 0 invokestatic 1 ifne loop return");
    world.add("A>I", "aload 0 getfield 8 ireturn").is_scoped = true;
    let graph = world.compile();
    assert_ops!(graph, 1, in loops Op::Load(_));
}

#[test]
fn a_load_stays_under_the_branch_that_makes_it_safe() {
    let code = "loop: aload 0 ifnull skip iload 1 aload 0 getfield 8 isub istore 1 skip: iload 1 again: ifne loop return";
    let mut world = MockWorld::new("AI>", code);
    world.profile("again", 30, 10); // Too few turns for unswitching.
    let graph = world.compile();
    assert_ops!(graph, 1, in loops Op::Load(_));
    assert_ops!(graph, 1, in loops Op::Poll);
}

#[test]
fn objects_that_escape_only_on_an_untaken_path_are_described_there() {
    let code = "new 2 astore 1 new 2 astore 2 aload 1 aload 2 putfield 16 aload 2 aload 1 putfield 16
        aload 1 monitorenter aload 2 iload 0 putfield 8
        iload 0 leak: ifne escape aload 1 monitorexit aconst_null areturn
        escape: aload 1 monitorexit aload 1 areturn";
    let mut world = MockWorld::new("I>A", code);
    world.profile("leak", 0, 1000);
    let graph = world.compile();
    assert_ops!(graph, 0, Op::New { .. } | Op::Store { .. } | Op::MonitorEnter | Op::MonitorExit);
    let state = &graph[graph[Graph::ENTRY].insts.iter().find_map(|&value| graph[value].state).unwrap()];
    let [first, second] = &state.objects[..] else { panic!("{graph}") };
    assert_eq!((state.locks(), first.fields[0].value), (&[first.value][..], second.value));
    assert!(second.fields.iter().any(|field| field.value == first.value));
}

#[test]
fn only_stores_into_new_objects_need_no_card_mark() {
    let code = "new 2 astore 1 new 2 dup aload 1 putfield 16 aload 1 aload 0 putfield 16
        aload 0 aload 1 putfield 16 areturn";
    let graph = MockWorld::new("A>A", code).compile();
    assert_ops!(graph, 2, Op::Store { barrier: false, .. });
    assert_ops!(graph, 1, Op::Store { barrier: true, .. });
}

#[test]
fn a_subroutine_is_copied_for_each_caller() {
    let code = "sipush 3 istore 0 jsr double jsr double iload 0 ireturn
        double: astore 1 iload 0 dup iadd istore 0 ret 1";
    assert_eq!(returned(&MockWorld::new(">I", code).compile()), Some(Constant::Int(12)));
}

#[test]
fn unbalanced_locking_stops_inlining_but_not_the_caller() {
    let unbalanced = "aload 0 monitorenter return";
    assert_eq!(MockWorld::new("A>", unbalanced).try_compile(None).unwrap_err(), Bailout::UnbalancedLocks);
    let mut world = MockWorld::new("A>", "aload 0 invokestatic 1 return");
    world.add("A>", unbalanced);
    let graph = world.compile();
    assert_ops!(graph, 1, Op::Call(_));
}

#[test]
fn on_stack_replacement_takes_the_live_locals_and_releases_the_locks() {
    let code = "aload 0 monitorenter loop: iinc 1 -1 iload 1 ifne loop aload 0 monitorexit return";
    let mut world = MockWorld::new("AII>", code);
    let graph = world.try_compile(Some(Osr { bci: world.labels["loop"], locks: 1 })).unwrap().graph;
    assert_ops!(graph, 2, Op::OsrSlot(_));
    assert_ops!(graph, 1, Op::MonitorExit);
}
