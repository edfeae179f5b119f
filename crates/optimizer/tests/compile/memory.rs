//! Loads, stores and locks that are not needed, and the compiler's own memory.

use tenure_optimizer::Bailout;
use tenure_optimizer::ir::{Access, Graph, Op, Order};

use crate::assert_ops;
use crate::mock::{MockWorld, count_from};

/// Compiles code that may pass objects to method 1.
fn compile(signature: &str, code: &str) -> Graph {
    let mut world = MockWorld::new(signature, code);
    world.add("A>", "return").dont_inline = true;
    world.compile()
}

fn loads_and_stores(signature: &str, code: &str) -> [usize; 2] {
    let graph = compile(signature, code);
    [
        count_from(&graph, 0.0, |op| matches!(op, Op::Load(_))),
        count_from(&graph, 0.0, |op| matches!(op, Op::Store { .. })),
    ]
}

#[test]
fn a_new_object_is_zero_until_something_may_have_written_it() {
    let between = |code: &str| {
        let code = format!("new 2 astore 1 {code} aload 1 getfield 8 aload 1 invokestatic 1 ireturn");
        loads_and_stores("A>I", &code)
    };
    assert_eq!(between("aload 1 sipush 0 putfield 8"), [0, 0]);
    assert_eq!(between("aload 0 invokestatic 1 aload 0 sipush 1 putfield 8"), [0, 1]);
    assert_eq!(between("aload 1 invokestatic 1"), [1, 0]);
    assert_eq!(between("aload 0 aload 1 putfield 16 aload 0 invokestatic 1"), [1, 1]);
    let through_phi =
        "aload 0 astore 2 aload 0 ifnull other aload 1 astore 2 aload 0 invokestatic 1 goto join
        other: new 3 astore 2 join: aload 2 sipush 1 putfield 8";
    assert_eq!(between(through_phi), [1, 1]);
}

#[test]
fn a_volatile_field_is_plain_until_its_object_is_shared() {
    let graph = compile("I>", "new 2 dup iload 0 putfield 20 dup invokestatic 1 iload 0 putfield 20 return");
    assert_ops!(graph, 1, Op::Store { access: Access { order: Order::Plain, .. }, .. });
    assert_ops!(graph, 1, Op::Store { access: Access { order: Order::Volatile, .. }, .. });
}

#[test]
fn a_store_is_dropped_if_it_changes_nothing_or_nothing_sees_it() {
    let between = |code: &str| {
        loads_and_stores(
            "AAI>",
            &format!("aload 0 iload 2 putfield 8 {code} aload 0 sipush 7 putfield 8 return"),
        )[1]
    };
    assert_eq!(between(""), 1);
    assert_eq!(
        between("aload 1 getfield 12 pop"),
        2,
        "the interpreter would see it if the null check failed"
    );
    assert_eq!(between("aload 0 getfield 20 pop"), 2);
    assert_eq!(loads_and_stores("A>", "aload 0 aload 0 getfield 8 putfield 8 return"), [0, 0]);
}

#[test]
fn adjacent_locked_regions_become_one() {
    let region = "aload 0 monitorenter aload 0 invokestatic 1 aload 0 monitorexit";
    let graph = compile("A>", &format!("{region} {region} {region} aload 0 invokestatic 1 {region} return"));
    assert_ops!(graph, 2, Op::MonitorEnter);
    assert_ops!(graph, 2, Op::MonitorExit);
}

#[test]
fn a_method_with_much_code_is_inlined_only_where_its_argument_is_known() {
    let calls = |argument: &str| {
        let mut world = MockWorld::new("A>I", &format!("{argument} invokestatic 1 ireturn"));
        world.add("A>I", "aload 0 getfield 8 aload 0 getfield 12 iadd ireturn");
        world.compiled_size = 5000;
        count_from(&world.compile(), 0.0, |op| matches!(op, Op::Call(_)))
    };
    assert_eq!(["aload 0", "new 2"].map(calls), [1, 0]);
}

#[test]
fn with_less_memory_less_is_inlined_and_at_last_nothing_is_compiled() {
    let calls = |memory_limit| {
        let mut world = MockWorld::new("I>I", &format!("iload 0 {} ireturn", "invokestatic 1 ".repeat(100)));
        world.add("I>I", "iload 0 dup imul dup imul dup imul ireturn");
        world.memory_limit = Some(memory_limit);
        world
            .try_compile(None)
            .map(|optimized| count_from(&optimized.graph, 0.0, |op| matches!(op, Op::Call(_))))
    };
    assert_eq!(calls(1 << 20), Ok(0));
    assert!(matches!(calls(1 << 18), Ok(1..100)));
    assert_eq!(calls(1 << 16), Err(Bailout::TooLarge));
}
