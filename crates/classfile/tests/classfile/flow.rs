//! Blocks and slot maps.

use tenure_classfile::flow::{Blocks, SlotMaps};

use crate::builder::with_method;

#[test]
fn blocks_know_their_depths_and_roles() {
    let source = "lconst_0, top:, iload 0, ifeq top, b:, return, nop, h:, athrow, catch top b h";
    let class = with_method(49, "(I)V", source);
    let blocks = Blocks::new(class.body().method(0));
    let summary: Vec<_> =
        blocks.iter().map(|b| (b.start, b.stack_depth, b.is_loop_header, b.is_handler)).collect();
    assert_eq!(
        summary,
        [
            (0, Some(0), false, false),
            (1, Some(2), true, false),
            (6, Some(2), false, false),
            (7, None, false, false),
            (8, Some(1), false, true),
        ]
    );
}

#[test]
fn a_subroutine_may_change_the_depth() {
    let class = with_method(49, "()V", "jsr s, return, s:, astore 0, lconst_0, ret 0");
    let depths: Vec<_> = Blocks::new(class.body().method(0)).iter().map(|block| block.stack_depth).collect();
    assert_eq!(depths, [Some(0), Some(2), Some(1)]);
}

#[test]
fn a_reference_lasts_until_it_is_overwritten_or_meets_a_conflict() {
    let source = "iload 3, ifeq x, iconst_0, istore 2, x:, lconst_0, aload 4, dup_x2, return";
    let class = with_method(49, "(JLA;ILA;)V", source);
    let maps = SlotMaps::new(class.body().method(0));
    let references = |bci| maps.at(bci, |_| unreachable!()).references().collect::<Vec<_>>();
    assert_eq!(references(6), [2, 4]);
    assert_eq!(references(8), [4]);
    assert_eq!(references(12), [4, 6, 9]);
}

#[test]
fn inside_nested_subroutines_the_real_callers_decide() {
    // Local 0 is a reference for the call that returns to 3, and an int for the one that returns to 9.
    let source = "jsr s, iconst_0, istore 0, jsr s, return, s:, astore 1, jsr t, ret 1, t:, astore 2, ret 2";
    let class = with_method(49, "(LA;)V", source);
    let maps = SlotMaps::new(class.body().method(0));
    let references = |bci, slots: [u32; 7]| maps.at(bci, |slot| slots[slot]).references().collect::<Vec<_>>();
    for (caller, expected) in [(3, &[0][..]), (9, &[])] {
        assert_eq!(references(10, [0, 0, 0, 0, 0, 0, caller]), expected);
        assert_eq!(references(19, [0, caller, 15, 0, 0, 0, 0]), expected);
        assert_eq!(references(caller, [0; 7]), expected);
    }
}
