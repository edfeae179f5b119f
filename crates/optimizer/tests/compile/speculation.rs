//! Each bet, and what is compiled once it has been lost.

use tenure_optimizer::Fact;
use tenure_optimizer::ir::{
    Block, Callee, Constant, Graph, MethodId, Op, Proviso, Reason, Resume, Routine, Site, Terminator,
};
use tenure_optimizer::world::TypeProfile;

use crate::assert_ops;
use crate::mock::{MockWorld, SQUARE};
use crate::passes::returned;

fn exits(graph: &Graph) -> Vec<Reason> {
    let reason = |&block: &Block| match graph[block].terminator {
        Terminator::Deoptimize { site, .. } => Some(site.reason),
        _ => None,
    };
    graph.order.iter().filter_map(reason).collect()
}

#[test]
fn an_untaken_branch_is_left_out_until_it_is_taken() {
    let mut world = MockWorld::new("I>I", "iload 0 test: iflt rare sipush 1 ireturn rare: sipush 2 ireturn");
    world.profile("test", 0, 1000);
    assert_eq!(returned(&world.compile()), Some(Constant::Int(1)));
    world.trap("test", Reason::UntakenBranch);
    let graph = world.compile();
    assert_ops!(graph, 0, Op::Guard { .. });
}

#[test]
fn a_check_that_has_failed_throws_from_compiled_code() {
    let mut world = MockWorld::new("A>I", "aload 0 load: getfield 8 ireturn");
    world.trap("load", Reason::NullCheck);
    let graph = world.compile();
    assert_ops!(graph, 0, Op::Guard { .. });
    assert_ops!(graph, 1, Op::Runtime(Routine::ThrowNullPointer));
}

#[test]
fn no_exception_is_made_for_a_handler_that_ignores_it() {
    for (handler, made) in [("pop aload 0", 0), ("astore 1 aload 0", 0), ("astore 1 aload 1", 1), ("", 1)] {
        let code = format!("try: aload 0 load: getfield 8 pop aload 0 end: areturn catch: {handler} areturn");
        let mut world = MockWorld::new("A>A", &code);
        world.trap("load", Reason::NullCheck);
        let graph = world.compile();
        assert_ops!(graph, made, Op::Runtime(Routine::ThrowNullPointer));
    }
}

#[test]
fn an_entry_that_stays_unresolved_stops_invalidating_the_code() {
    let mut world = MockWorld::new(">I", "get: getstatic 99 ireturn");
    assert_eq!(exits(&world.compile()), [Reason::Unresolved]);
    world.trap("get", Reason::Unresolved);
    assert_eq!(exits(&world.compile()), [Reason::Interpret]);
}

#[test]
fn a_handler_is_compiled_only_after_an_exception_has_reached_it() {
    let mut world = MockWorld::new(">I", "try: invokestatic 1 end: ireturn catch: pop sipush 7 ireturn");
    world.add(">I", "sipush 1 ireturn").dont_inline = true;
    let graph = world.compile();
    assert_ops!(graph, 0, Op::CaughtException);
    assert!(graph[graph[graph[Graph::ENTRY].insts[0]].state.unwrap()].catches);
    world.trap("try", Reason::Exception);
    let graph = world.compile();
    assert_ops!(graph, 1, Op::CaughtException);
}

#[test]
fn an_exception_thrown_by_an_inlined_method_is_a_jump() {
    let mut world = MockWorld::new(">I", "try: invokestatic 1 end: ireturn catch: pop sipush 7 ireturn");
    world.add(">I", "new 2 athrow");
    let graph = world.compile();
    assert_eq!(returned(&graph), Some(Constant::Int(7)));
    assert_ops!(graph, 0, _);
}

#[test]
fn a_call_in_an_inlined_method_has_the_whole_chain() {
    let mut world = MockWorld::new("I>I", "iload 0 outer: invokestatic 1 ireturn");
    world.add("I>I", "sipush 5 iload 0 inner: invokestatic 2 iadd ireturn");
    world.add("I>I", "iload 0 ireturn").dont_inline = true;
    let graph = world.compile();
    let state = graph[Graph::ENTRY].insts.iter().find_map(|&value| graph[value].state).unwrap();
    let chain: Vec<_> = graph.frames(state).map(|frame| (frame.method.0, frame.bci, frame.resume)).collect();
    assert_eq!(
        chain,
        [(1, world.labels["inner"], Resume::AfterCall), (0, world.labels["outer"], Resume::AfterCall)]
    );
}

fn virtual_call() -> MockWorld {
    let mut world = MockWorld::new("A>I", "aload 0 call: invokevirtual 1 ireturn");
    world.add("A>I", "sipush 1 ireturn").is_static = false;
    world.add("A>I", "sipush 2 ireturn").is_static = false;
    world
}

#[test]
fn a_hierarchy_assumption_is_a_fact_that_can_be_stored_and_checked() {
    let mut world = virtual_call();
    let optimized = world.try_compile(None).unwrap();
    assert_eq!(returned(&optimized.graph), Some(Constant::Int(1)));
    let facts: Vec<Fact> = postcard::from_bytes(&postcard::to_stdvec(&optimized.facts).unwrap()).unwrap();
    assert!(facts.iter().all(|fact| fact.holds(&mut world)));
    world.overrider = Some(MethodId(2));
    let broken: Vec<_> = facts.iter().filter(|fact| !fact.holds(&mut world)).collect();
    assert!(matches!(broken[..], [fact] if fact.is_assumption()), "{broken:?}");
}

#[test]
fn a_profiled_receiver_is_guarded_and_then_tested() {
    let mut world = virtual_call();
    world.overrider = Some(MethodId(2));
    world.receivers =
        Some(TypeProfile { classes: [(SQUARE, 100)].into_iter().collect(), ..TypeProfile::default() });
    let graph = world.compile();
    assert_eq!(returned(&graph), Some(Constant::Int(2)));
    assert_ops!(graph, 1, Op::Guard { site: Site { reason: Reason::TypeProfile, .. }, .. });
    world.trap("call", Reason::TypeProfile);
    let graph = world.compile();
    assert_ops!(graph, 1, Op::Call(Callee::Virtual(_)));
    assert_ops!(graph, 1, Op::ClassOf);
}

#[test]
fn a_proviso_is_guarded_once_and_a_fold_gives_way_if_it_keeps_failing() {
    let mut world = MockWorld::new(">I", "get: getstatic 24 ireturn");
    world.proviso = Some(Proviso(0));
    let graph = world.compile();
    assert_eq!(returned(&graph), Some(Constant::Int(42)));
    assert_ops!(graph, 1, Op::Guard { site: Site { reason: Reason::Proviso, .. }, .. });
    world.trap("get", Reason::Proviso);
    assert_eq!(returned(&world.compile()), None);
}

#[test]
fn no_load_leaves_a_loop_without_the_proviso_in_front_of_it() {
    let code = "sipush 0 istore 1 head: iload 1 iload 0 if_icmpge done \
        iload 1 getstatic 8 iadd istore 1 goto head done: iload 1 ireturn";
    let mut world = MockWorld::new("I>I", code);
    world.proviso = Some(Proviso(0));
    let loads_in_loop = |graph: &Graph| crate::mock::count_from(graph, 1.5, |op| matches!(op, Op::Load(_)));
    assert_eq!(loads_in_loop(&world.compile()), 0);
    world.trap("head", Reason::Proviso);
    assert!(loads_in_loop(&world.compile()) > 0);
}

#[test]
fn a_bet_on_the_receiver_replaces_the_cast_before_it() {
    let mut world = MockWorld::new("A>I", "aload 0 checkcast 2 invokevirtual 1 ireturn");
    world.add("A>I", "sipush 1 ireturn").is_static = false;
    world.add("A>I", "sipush 2 ireturn").is_static = false;
    world.overrider = Some(MethodId(2));
    world.receivers =
        Some(TypeProfile { classes: [(SQUARE, 100)].into_iter().collect(), ..TypeProfile::default() });
    let graph = world.compile();
    assert_ops!(graph, 0, Op::IsSubtype(_) | Op::Call(_));
    assert_ops!(graph, 2, Op::Guard { .. });
}
