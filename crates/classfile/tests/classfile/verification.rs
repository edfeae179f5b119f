//! Both verifiers, which must agree wherever no stack map is involved.

use tenure_classfile::OwnedBody;
use tenure_classfile::verify::VerifyError;

use crate::builder::{ClassBuilder, STATIC, with_method};
use crate::world::verify_in_world;

const INFERRED: u16 = 49;
const CHECKED: u16 = 52;

/// Asserts that the class is rejected with a message that starts with `expected`, or accepted if that is "ok".
#[track_caller]
fn assert_outcome(class: &OwnedBody, expected: &str, source: &str) {
    let outcome = verify_in_world(class.body()).map_or_else(|error| error.to_string(), |_| "ok".to_owned());
    assert!(outcome.starts_with(expected), "{source} in {:?}: {outcome}", class.body().version());
}

#[track_caller]
fn check(versions: &[u16], cases: &[(&str, &str)]) {
    for (&major, (source, expected)) in
        versions.iter().flat_map(|major| cases.iter().map(move |case| (major, case)))
    {
        assert_outcome(&with_method(major, "(ILzoo/Cat;Lzoo/Dog;)V", source), expected, source);
    }
}

#[test]
fn straight_line_code() {
    check(
        &[INFERRED, CHECKED],
        &[
            ("pop, return", "Operand stack underflow"),
            ("lconst_0, lconst_0, iconst_0, return", "Operand stack overflow"),
            ("iload 3, return", "Bad local variable type"),
            ("lconst_0, lstore 5, return", "Illegal local variable number"),
            ("iconst_0, ireturn", "Method does not expect a return value"),
            ("nop", "Control flow falls through"),
            ("fconst_0, iconst_0, iadd, return", "Bad type on operand stack"),
            ("lconst_0, iconst_0, lshl, dup2, ladd, pop2, return", "ok"),
            ("lconst_0, pop, return", "Bad type on operand stack"),
            ("lconst_0, iconst_0, dup_x1, return", "Bad type on operand stack"),
            ("lconst_0, iconst_0, dup_x2, return", "ok"),
            ("iconst_0, lconst_0, dup_x2, return", "Bad type on operand stack"),
            ("lconst_0, lstore 0, iconst_0, istore 1, lload 0, return", "Bad local variable type"),
            ("ldc text, athrow", "Bad type on operand stack"),
            ("aload 1, putstatic A f Lzoo/Animal;, return", "ok"),
            ("aload 1, putstatic A f Lzoo/Dog;, return", "Bad type on operand stack"),
            ("aload 1, invokeinterface Runnable run ()V, return", "ok"),
            ("iconst_1, anewarray zoo/Cat, putstatic A f [Lzoo/Animal;, return", "ok"),
            ("iconst_1, newarray 10, putstatic A f [Ljava/lang/Object;, return", "Bad type on operand stack"),
            ("iconst_1, newarray 10, putstatic A f LRunnable;, return", "Bad type on operand stack"),
            ("iconst_1, anewarray [I, iconst_0, aaload, iconst_0, iaload, return", "ok"),
            ("iconst_1, newarray 4, iconst_0, baload, return", "ok"),
            ("iconst_1, newarray 10, iconst_0, aaload, return", "Bad type on operand stack"),
            ("new A, checkcast A, return", "Bad type on operand stack"),
            ("new A, invokespecial zoo/Cat <init> ()V, return", "Call to wrong <init> method"),
            ("new A, dup, astore 3, invokespecial A <init> ()V, aload 3, checkcast A, return", "ok"),
            ("aload 1, invokespecial zoo/Cat <init> ()V, return", "Bad operand type when invoking <init>"),
            ("aload 1, invokespecial zoo/Cat purr ()V, return", "Bad invokespecial instruction"),
            ("a:, return, b:, return, catch a b b java/lang/String", "Catch type is not a subclass"),
            ("goto end, end:", "Illegal target of jump or branch"),
        ],
    );
}

#[test]
fn declared_frames() {
    check(
        &[CHECKED],
        &[
            ("goto x, x:, return", "Expecting a stackmap frame"),
            ("return, return", "Expecting a stack map frame"),
            ("goto x, x:, frame int zoo/Animal, return", "ok"),
            ("goto x, x:, frame int zoo/Dog, return", "Inconsistent stackmap frames"),
            ("goto x, x:, frame int, aload 1, return", "Bad local variable type"),
            ("iconst_0, frame, return", "Inconsistent stackmap frames"),
            ("frame long long long int, return", "StackMapTable format error"),
            (
                "a:, fconst_0, fstore 0, b:, return, h:, frame int | java/lang/Throwable, athrow, catch a b h",
                "ok",
            ),
            (
                "a:, fconst_0, fstore 0, return, h:, frame int | java/lang/Throwable, athrow, catch a h h",
                "Inconsistent",
            ),
            ("jsr s, s:, frame, return", "Bad instruction"),
        ],
    );
    check(&[50], &[("goto x, x:, return", "ok"), ("goto x, x:, pop, return", "Operand stack underflow")]);
}

const CAT_OR_DOG: &str = "aload 1, iload 0, ifeq x, pop, aload 2, x:";

#[test]
fn inferred_frames() {
    check(
        &[INFERRED],
        &[
            ("iload 0, ifeq x, iconst_1, x:, return", "Inconsistent stack height"),
            ("iconst_0, iload 0, ifeq x, pop, fconst_0, x:, return", "Mismatched stack types"),
            ("x:, iload 0, pop, fconst_0, fstore 0, goto x", "Bad local variable type"),
            (&format!("{CAT_OR_DOG}, putstatic A f Lzoo/Animal;, return"), "ok"),
            (&format!("{CAT_OR_DOG}, putstatic A f Lzoo/Cat;, return"), "Bad type on operand stack"),
            ("a:, fconst_0, fstore 0, return, h:, iload 0, return, catch a h h", "Bad local variable type"),
            ("return, pop", "ok"),
        ],
    );
}

#[test]
fn subroutines() {
    let twice =
        "iconst_0, istore 3, jsr s, iload 3, pop, aload 1, astore 3, jsr s, aload 3, return, s:, astore 4";
    check(
        &[INFERRED],
        &[
            (&format!("{twice}, ret 4"), "ok"),
            (&format!("{twice}, iload 0, ifeq r, iconst_0, istore 3, r:, ret 4"), "Bad local variable type"),
            (&format!("{twice}, jsr t, ret 4, t:, astore 5, ret 5"), "ok"),
            (&format!("{twice}, jsr t, return, t:, astore 5, ret 4"), "ok"),
            (
                &format!("{twice}, jsr t, ret 4, t:, astore 5, fconst_0, fstore 3, ret 5"),
                "Bad local variable type",
            ),
            ("jsr s, ret 4, s:, astore 4, ret 4", "Illegal return from subroutine"),
            ("jsr s, return, s:, astore 4, aload 4, return", "Bad local variable type"),
            ("jsr s, return, s:, astore 4, jsr s, ret 4", "Recursive call"),
            ("x:, jsr s, return, s:, astore 4, iload 0, ifeq x, ret 4", "ok"),
            ("jsr s, iadd, return, s:, astore 4, iconst_0, iconst_0, ret 4", "ok"),
            ("new A, astore 3, jsr s, aload 3, return, s:, astore 4, ret 4", "Bad local variable type"),
        ],
    );
}

#[test]
fn constructors_and_protected_members() {
    let call_super = "aload 0, invokespecial zoo/Animal <init> ()V";
    let clone = "invokevirtual java/lang/Object clone ()Ljava/lang/Object;";
    for (source, expected) in [
        ("return", "Constructor must call super()"),
        ("aload 0, invokespecial java/lang/Object <init> ()V, return", "Bad <init> method call"),
        (&format!("aload 0, iconst_0, putfield A own I, {call_super}, return"), "ok"),
        (&format!("aload 0, iconst_0, putfield A legs I, {call_super}, return"), "Bad type on operand stack"),
        (&format!("{call_super}, aload 0, getfield zoo/Animal legs I, return"), "ok"),
        (&format!("{call_super}, aload 1, getfield zoo/Animal legs I, return"), "Bad access to protected"),
        (
            &format!("{call_super}, new zoo/Animal, invokespecial zoo/Animal <init> ()V, return"),
            "Bad access to protected",
        ),
        (&format!("{call_super}, aload 1, {clone}, return"), "Bad access to protected"),
        (&format!("{call_super}, iconst_0, newarray 10, {clone}, return"), "ok"),
    ] {
        for major in [INFERRED, CHECKED] {
            let mut class = ClassBuilder::new(major, "A", "zoo/Animal");
            class.declare(0, "own", "I", &[]).method(0, "<init>", "(Lzoo/Cat;)V", source);
            assert_outcome(&class.build(), expected, source);
        }
    }
}

#[test]
fn classes_are_loaded_only_to_compare_different_names() {
    let loaded = |source: &str| {
        let class = ClassBuilder::plain(INFERRED).method(STATIC, "run", "(ILGone;LAbsent;)V", source).build();
        verify_in_world(class.body())
    };
    assert_eq!(loaded("aload 1, putstatic A f LGone;, return"), Ok(vec![]));
    assert_eq!(loaded(&format!("{CAT_OR_DOG}, putstatic A f Ljava/lang/Object;, return")), Ok(vec![]));
    assert_eq!(loaded("aload 1, putstatic A f LRunnable;, return"), Ok(vec!["Runnable".to_owned()]));
    assert_eq!(loaded("aload 1, putstatic A f Lzoo/Cat;, return"), Err(VerifyError::Load("Gone".to_owned())));
}
