//! What the loop passes leave, as IR text. Local 0 is an array, 1 a limit, 2 a result and 3 the counter.

use tenure_optimizer::ir::{Graph, Reason, VectorShape};

use crate::mock::{MockWorld, NEXT};

/// Too few turns for unrolling or vectorising.
const FEW: u32 = 6;
const MANY: u32 = 1000;
const SUM: &str = "iload 2 aload 0 iload 3 iaload iadd istore 2";

/// A world whose method has a loop that usually goes round so often.
fn looping(code: &str, turns: u32) -> MockWorld {
    let mut world = MockWorld::new("AIIIAI>I", &format!("{code} done: iload 2 ireturn"));
    world.profile("test", 10, 10 * turns);
    world
}

fn counted(body: &str, turns: u32) -> MockWorld {
    let head = "sipush 0 istore 3 loop: iload 3 iload 1 test: if_icmpge done";
    looping(&format!("{head} {body} iinc 3 1 goto loop"), turns)
}

fn vectorized(body: &str) -> String {
    let mut world = counted(body, MANY);
    world.vectors = Some(|_| Some(VectorShape { lanes: 8, is_masked: true }));
    world.compile().to_string()
}

/// The text of the blocks that run more than once.
fn in_loops(graph: &Graph) -> String {
    let mut graph = graph.clone();
    graph.order.retain(|&block| graph.blocks[block.index()].frequency >= 1.5);
    graph.to_string()
}

#[track_caller]
fn assert_has(text: &str, counts: &[(usize, &str)]) {
    for &(count, part) in counts {
        assert_eq!(text.matches(part).count(), count, "{part} in\n{text}");
    }
}

#[test]
fn a_counted_loop_keeps_only_its_element_load() {
    let body = format!("iload 2 aload 4 getfield {NEXT} iload 3 sipush 1 iadd iaload iadd istore 2");
    let graph = counted(&body, FEW).compile();
    assert_has(&in_loops(&graph), &[(0, "Guard"), (0, "Poll"), (0, "ArrayLength"), (1, "Load")]);
}

#[test]
fn a_loop_whose_predicate_has_failed_is_peeled_and_keeps_only_its_range_check() {
    let mut world = counted(SUM, FEW);
    world.trap("loop", Reason::LoopPredicate);
    let graph = world.compile();
    assert_has(&graph.to_string(), &[(0, "LoopPredicate"), (1, "NullCheck"), (2, "Load")]);
    assert_has(&in_loops(&graph), &[(1, "Guard"), (1, "RangeCheck")]);
}

#[test]
fn scaled_indices_and_second_counters_share_one_predicate() {
    let body = "aload 0 iload 3 iload 5 imul sipush 1 iadd aload 0 iload 2 iaload iastore iinc 2 -3";
    let graph = counted(body, FEW).compile();
    assert_has(&graph.to_string(), &[(0, "RangeCheck"), (2, "LoopPredicate")]); // The other is for null.
}

#[test]
fn a_long_counter_needs_no_range_check_and_no_poll() {
    let code = "sipush 0 i2l lstore 6 loop: lload 6 iload 1 i2l lcmp test: ifge done
        aload 0 lload 6 l2i sipush 7 iastore lload 6 sipush 1 i2l ladd lstore 6 goto loop";
    assert_has(&in_loops(&looping(code, FEW).compile()), &[(0, "Guard"), (0, "Poll"), (1, "Store")]);
}

#[test]
fn a_variable_stride_and_an_unequal_test_are_counted() {
    for (test, step) in [("if_icmpge", "iload 5"), ("if_icmpeq", "sipush 1")] {
        let code =
            format!("loop: iload 3 iload 1 test: {test} done {SUM} iload 3 {step} iadd istore 3 goto loop");
        assert_has(&in_loops(&looping(&code, FEW).compile()), &[(0, "Guard"), (0, "Poll"), (1, "Load")]);
    }
}

#[test]
fn a_loop_that_has_run_long_is_strip_mined() {
    let mut world = counted(SUM, FEW);
    assert_has(&world.compile().to_string(), &[(1, "LongLoop"), (0, "Poll")]);
    world.trap("loop", Reason::LongLoop);
    let graph = world.compile();
    assert_has(&graph.to_string(), &[(0, "LongLoop"), (1, "Poll"), (1, "= Min")]);
    assert_has(&in_loops(&graph), &[(0, "Poll"), (0, "Guard")]);
}

#[test]
fn a_field_that_a_loop_updates_is_loaded_once() {
    let update = "aload 4 dup getfield 8 aload 0 iload 3 iaload iadd putfield 8";
    assert_has(&in_loops(&counted(update, FEW).compile()), &[(0, "Load Int Field"), (1, "Store Int Field")]);
    let aliased = format!("{update} aload 0 iload 3 putfield 8");
    assert_has(&in_loops(&counted(&aliased, FEW).compile()), &[(1, "Load Int Field")]);
}

#[test]
fn an_invariant_branch_is_made_once() {
    let body =
        format!("iload 5 flag: ifeq other {SUM} goto next other: aload 0 iload 3 iload 2 iastore next:");
    let mut world = counted(&body, FEW);
    world.profile("flag", 30, 30);
    assert_has(&in_loops(&world.compile()), &[(2, "Branch"), (2, "= Lt"), (1, "Load"), (1, "Store")]);
}

#[test]
fn a_loop_of_three_turns_is_unrolled_fully() {
    let code =
        format!("sipush 0 istore 3 loop: iload 3 sipush 3 test: if_icmpge done {SUM} iinc 3 1 goto loop");
    assert_has(&looping(&code, 3).compile().to_string(), &[(3, "Load"), (0, "Phi"), (0, "Branch")]);
}

#[test]
fn a_loop_that_only_counts_is_removed() {
    assert_has(&counted("iinc 2 11", MANY).compile().to_string(), &[(0, "Phi"), (0, "Branch"), (1, "= Mul")]);
}

#[test]
fn the_copies_of_an_unrolled_loop_share_an_index_and_may_leave_it() {
    let mut world = counted("aload 0 iload 3 iload 5 iadd iaload dup istore 2 found: iflt done", MANY);
    world.profile("found", 5, 10 * MANY);
    let counts =
        [(4 + 1, "Load"), (1, "Displaced(1)"), (1, "Displaced(2)"), (1, "Displaced(3)"), (0, "Guard")];
    assert_has(&in_loops(&world.compile()), &counts);
}

#[test]
fn an_unrolled_hash_has_one_product_on_its_critical_path() {
    let graph = counted("iload 2 sipush 31 imul aload 0 iload 3 iaload iadd istore 2", MANY).compile();
    assert_has(&in_loops(&graph), &[(1, &format!(" {}\n", 31 * 31 * 31 * 31))]);
}

#[test]
fn a_loop_that_has_never_ended_is_taken_to_be_long() {
    let mut world = counted(SUM, 0);
    world.profile("test", 0, MANY);
    world.trap("loop", Reason::LongLoop);
    assert_has(
        &world.compile().to_string(),
        &[(1, "Poll"), (4 + 1, "Load"), (1, "Deoptimize UntakenBranch")],
    );
}

#[test]
fn a_conditional_sum_and_a_maximum_are_vectorised() {
    let sum = vectorized(&format!("aload 0 iload 3 iaload iflt next {SUM} next:"));
    assert_has(&sum, &[(1, "= VectorLoop"), (1, "= Reduce(Add")]);
    let maximum = "aload 0 iload 3 iaload dup istore 5 iload 2 if_icmple next iload 5 istore 2 next:";
    assert_has(&vectorized(maximum), &[(1, "= Reduce(Max")]);
}

#[test]
fn a_reduction_whose_partial_results_are_used_is_not_vectorised() {
    assert_has(&vectorized(&format!("{SUM} aload 4 iload 3 iload 2 iastore")), &[(0, "VectorLoop")]);
}

#[test]
fn accesses_that_may_be_close_are_checked_at_run_time() {
    let copy = |to: &str, distance: i32| {
        vectorized(&format!("{to} iload 3 sipush {distance} iadd aload 0 iload 3 iaload iastore"))
    };
    let same_array = "= Eq v0 v4";
    assert_has(&copy("aload 4", 7), &[(1, "VectorLoop"), (1, same_array)]);
    assert_has(&copy("aload 0", 7), &[(0, "VectorLoop")]);
    for harmless in [-1, 0, 8] {
        assert_has(&copy("aload 4", harmless), &[(1, "VectorLoop"), (0, same_array)]);
    }
}
