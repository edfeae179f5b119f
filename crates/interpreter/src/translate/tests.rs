//! What the translator makes of small methods, as listings. Each has 6 locals, so its operands start at slot 6.

#[allow(dead_code, reason = "these tests need only a part of it")]
#[path = "../../../classfile/tests/classfile/builder.rs"]
mod builder;

use super::*;

fn translated(descriptor: &str, source: &str, form: Form) -> Translated {
    translate(builder::with_method(49, descriptor, source).body(), 0, form)
}

/// Each instruction as `Op a b c`, or for a jump `Op a b ->target`, without any zeros at the end.
fn listing(descriptor: &str, source: &str, form: Form) -> String {
    let line = |(index, instruction): (usize, &Instruction)| {
        let Instruction { op, a, b, c, .. } = *instruction;
        let name = format!("{op:?}");
        let jumps = name.starts_with("If") || name.starts_with("Goto");
        let operands = format!("{name} {a} {b} {}", if jumps { 0 } else { c });
        let target = jumps.then(|| format!(" ->{}", index as isize + instruction.distance()));
        format!("{}{}", operands.trim_end_matches(" 0"), target.unwrap_or_default())
    };
    let instructions = translated(descriptor, source, form).instructions;
    instructions.iter().enumerate().map(line).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn folds(descriptor: &str, source: &str, expected: &str) {
    assert_eq!(listing(descriptor, source, Form::Folded), expected);
}

#[test]
fn loads_constants_and_stores_fold_into_their_users() {
    folds("(III)V", "iload 1, iload 2, iadd, istore 3, return", "AddInt 3 1 2, ReturnVoid");
    folds("(II)I", "iload 1, iconst_1, iadd, ireturn", "AddIntSmall 6 1 1, Return 6");
    folds("(II)I", "iconst_1, iload 1, iadd, ireturn", "ConstInt 6 0 1, AddInt 6 6 1, Return 6");
}

#[test]
fn the_unfolded_form_has_an_instruction_for_each_bytecode() {
    let source = "iload 1, iload 2, iadd, istore 3, return";
    let expected = "Move 6 1, Move 7 2, AddInt 6 6 7, Move 3 6, ReturnVoid";
    assert_eq!(listing("(III)V", source, Form::Unfolded), expected);
    assert_eq!(translated("(III)V", source, Form::Unfolded).bcis, [0, 2, 4, 5, 7]);
}

#[test]
fn the_observed_form_reports_every_bytecode_and_every_allocation() {
    let form = Form::Observed { is_library: false };
    let source = "top:, nop, iload 1, ifeq top, new A, pop, return";
    let expected = "Loop, Observe, Observe, Move 6 1, Observe, IfEqSmall 6 ->0, \
                    Observe, Allocate 6, Observe, Observe, ReturnVoid";
    assert_eq!(listing("(II)V", source, form), expected);
}

#[test]
fn an_operand_is_written_before_its_local_changes() {
    let source = "iload 1, iload 1, iconst_1, iadd, istore 1, ireturn";
    folds("(II)I", source, "AddIntSmall 7 1 1, Move 6 1, Move 1 7, Return 6");
    // A `long` in local 1 also destroys local 2.
    folds("(III)I", "iload 2, lconst_0, lstore 1, ireturn", "ConstLong 7, Move 6 2, Move 1 7, Return 6");
}

#[test]
fn a_store_does_not_fold_into_a_value_that_is_used_again() {
    folds("(II)I", "iload 1, iload 1, iadd, dup, istore 2, ireturn", "AddInt 6 1 1, Move 2 6, Return 6");
}

#[test]
fn a_store_does_not_fold_across_the_end_of_a_handler_range() {
    let source = "a:, aload 0, arraylength, b:, istore 1, return, h:, athrow, catch a b h";
    folds("([I)V", source, "ArrayLength 6, Move 1 6, ReturnVoid, Throw 6");
}

#[test]
fn operands_are_written_where_blocks_meet() {
    let source = "iload 1, iload 2, ifeq done, pop, iconst_1, done:, ireturn";
    folds("(III)I", source, "Move 6 1, IfEqSmall 2 ->3, ConstInt 6 0 1, Return 6");
}

#[test]
fn every_backward_jump_reaches_a_loop_header() {
    let source = "top:, iload 1, ifeq top, goto top";
    folds("(II)V", source, "Loop, IfEqSmall 1 ->0, GotoLoop ->0");
}

#[test]
fn locals_that_are_passed_on_in_order_are_not_copied() {
    let call = "invokestatic A f (II)V, return";
    folds("(III)V", &format!("iload 1, iload 2, {call}"), "InvokeStatic 6 1 2, ReturnVoid");
    folds("(III)V", &format!("iload 2, iload 1, {call}"), "MovePair 6 2 1, InvokeStatic 6 6 2, ReturnVoid");
}

#[test]
fn a_call_that_may_take_an_appendix_has_room_for_it() {
    let source = "aload 0, invokevirtual java/lang/invoke/MethodHandle invoke ()V, return";
    folds("(Ljava/lang/invoke/MethodHandle;)V", source, "Move 6, InvokeLinked 6 6 3, ReturnVoid");
}

#[test]
fn results_are_narrowed() {
    folds("(II)B", "iload 1, ireturn", "IntToByte 6 1, Return 6");
    folds("(II)Z", "iload 1, ireturn", "ReturnBoolean 1");
}

#[test]
fn a_return_address_is_the_next_bytecode_index() {
    let source = "jsr s, return, s:, astore 1, ret 1";
    folds("()V", source, "ConstInt 6 0 3, Goto ->3, ReturnVoid, Move 1 6, Ret 1");
}

#[test]
fn the_collector_learns_which_operands_are_unwritten() {
    let source = "aload 0, new A, dup, invokespecial A <init> ()V, aload 0, arraylength, return";
    let class = builder::with_method(49, "([I)V", source);
    let instructions = translate(class.body(), 0, Form::Folded).instructions;
    let unwritten_at = |op| {
        let index = instructions.iter().position(|instruction| instruction.op == op).unwrap();
        unwritten_slots(class.body(), 0, Form::Folded, index)
    };
    assert_eq!(unwritten_at(Op::New), [6]);
    assert_eq!(unwritten_at(Op::InvokeSpecial), [6, 8]);
    assert_eq!(unwritten_at(Op::ArrayLength), [6, 8]);
}

#[test]
fn wide_operands_survive_packing() {
    for distance in [0, 1, -1, 70_000, -70_000] {
        let mut case = Instruction::case(i32::MIN + 0x8001);
        case.set_distance(distance);
        assert_eq!((case.op, case.key(), case.distance()), (Op::Case, i32::MIN + 0x8001, distance));
    }
    assert_eq!(Instruction::with_constant(Op::ConstInt, 1, 0x8765_4321).constant(), 0x8765_4321);
}
