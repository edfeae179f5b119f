//! Where escape analysis leaves each allocation.

use tenure_optimizer::ir::{Graph, Op};

use crate::assert_ops;
use crate::mock::{MockWorld, count_from};

/// Compiles code whose branch at `test` is taken once in twenty times, and that may pass objects to method 1.
fn compile(signature: &str, code: &str) -> Graph {
    let mut world = MockWorld::new(signature, code);
    world.add("A>", "return").dont_inline = true;
    world.profile("test", 10, 190);
    world.compile()
}

/// How many allocations there are, and how many of them run at least every other time.
fn allocations(graph: &Graph) -> [usize; 2] {
    [0.0, 0.5].map(|frequency| count_from(graph, frequency, |op| matches!(op, Op::New { .. })))
}

#[test]
fn an_object_is_allocated_only_on_the_path_where_it_escapes() {
    let code = "new 2 astore 1 aload 1 iload 0 putfield 8 iload 0 test: ifne rare aload 1 getfield 8 ireturn
        rare: aload 1 invokestatic 1 aload 1 getfield 8 ireturn";
    let graph = compile("I>I", code);
    assert_eq!(allocations(&graph), [1, 0], "{graph}");
    assert_ops!(graph, 1, Op::Store { .. });
    assert_ops!(graph, 1, Op::Load(_));
    assert_ops!(graph, 0, Op::Restart { .. });
}

#[test]
fn an_object_that_is_used_after_it_may_have_escaped_stays_where_it_is() {
    let code = "new 2 astore 1 iload 0 test: ifne rare join: aload 1 getfield 8 ireturn
        rare: aload 1 invokestatic 1 goto join";
    let graph = compile("I>I", code);
    assert_eq!(allocations(&graph), [1, 1], "{graph}");
}

#[test]
fn a_locked_object_is_locked_again_when_it_escapes() {
    let code = "new 2 astore 1 aload 1 monitorenter iload 0 test: ifne rare aload 1 monitorexit return
        rare: aload 1 invokestatic 1 aload 1 monitorexit return";
    let graph = compile("I>", code);
    assert_eq!(allocations(&graph), [1, 0], "{graph}");
    let locking =
        |frequency| count_from(&graph, frequency, |op| matches!(op, Op::MonitorEnter | Op::MonitorExit));
    assert_eq!([0.0, 0.5].map(locking), [2, 0], "{graph}");
}

#[test]
fn objects_from_two_allocations_merge_field_by_field() {
    let code = "iload 0 test: ifne other new 2 dup iload 0 putfield 8 goto join
        other: new 2 dup sipush 7 putfield 8 join: getfield 8 ireturn";
    assert_eq!(allocations(&compile("I>I", code)), [0, 0]);
    assert_eq!(allocations(&compile("I>I", &code.replace("other: new 2", "other: new 3")))[0], 2);
}

#[test]
fn a_merge_keeps_two_names_for_one_object_apart_from_two_objects() {
    let code = "new 2 astore 1 aload 1 astore 2 iload 0 test: ifne join new 2 astore 2
        join: aload 1 sipush 5 putfield 8 aload 2 getfield 8 ireturn";
    assert_eq!(allocations(&compile("I>I", code))[0], 2);
}

#[test]
fn an_object_that_each_turn_replaces_is_allocated_once_after_the_loop() {
    let code = "new 2 astore 1
        loop: iload 0 test: ifeq done new 2 dup aload 1 getfield 8 iload 0 iadd putfield 8 astore 1 iinc 0 -1 goto loop
        done: aload 1 invokestatic 1 return";
    let graph = compile("I>", code);
    assert_ops!(graph, 1, Op::New { .. });
    assert_ops!(graph, 0, in loops Op::New { .. } | Op::Load(_) | Op::Store { .. });
}

#[test]
fn a_list_that_grows_in_a_loop_is_real() {
    let code = "new 2 astore 1
        loop: iload 0 test: ifeq done new 2 dup aload 1 putfield 16 astore 1 iinc 0 -1 goto loop
        done: aload 1 getfield 16 areturn";
    let graph = compile("I>A", code);
    assert_ops!(graph, 2, Op::New { .. });
}

#[test]
fn an_object_held_by_another_escapes_with_it() {
    let code = "new 2 astore 1 new 2 astore 2 aload 1 aload 2 putfield 16 aload 2 aload 1 putfield 16
        iload 0 test: ifne rare return rare: aload 1 invokestatic 1 return";
    let graph = compile("I>", code);
    assert_eq!(allocations(&graph), [2, 0], "{graph}");
    assert_ops!(graph, 2, Op::Store { .. });
}

#[test]
fn an_allocation_is_not_moved_where_a_handler_could_miss_its_error() {
    let code = "try: new 2 astore 1 iload 0 test: ifne rare return rare: aload 1 invokestatic 1 end: return
        catch: pop return";
    let graph = compile("I>", code);
    assert_eq!(allocations(&graph), [1, 1], "{graph}");
}
