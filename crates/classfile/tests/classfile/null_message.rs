//! Helpful null messages. Each expected text has the form that HotSpot prints.

use tenure_classfile::bytecode::instructions;
use tenure_classfile::null_message;

use crate::builder::ClassBuilder;

/// The message for the last instruction of `source`, in an instance method.
fn message(source: &str) -> Option<String> {
    let class = ClassBuilder::plain(49).method(0, "run", "(JLA;I)V", &format!("{source}, return")).build();
    let method = class.body().method(0);
    let bcis: Vec<_> = instructions(method.code().unwrap().bytes()).map(|(bci, ..)| bci).collect();
    null_message(method, bcis[bcis.len() - 2])
}

#[test]
fn causes() {
    let next = "getfield A next LA;";
    for (source, path) in [
        ("aconst_null", "null"),
        ("aload 3, checkcast A", "<parameter2>"),
        ("aconst_null, astore 3, aload 3", "<local3>"),
        (&format!("aload 0, {next}"), "this.next"),
        (&format!("aload 0, {}", [next; 6].join(", ")), "next.next.next.next.next"),
        ("getstatic p/B all [LA;, iload 4, aaload", "p.B.all[<parameter3>]"),
        ("iconst_1, anewarray A, iconst_0, iconst_1, iadd, aaload", "<array>[...]"),
    ] {
        let expected = format!("Cannot assign field \"big\" because \"{path}\" is null");
        assert_eq!(message(&format!("{source}, lconst_0, putfield A big J")), Some(expected));
    }
}

#[test]
fn calls() {
    let find = "invokestatic p/B find (Ljava/lang/StringBuilder;[[J)Ljava/lang/String;";
    assert_eq!(
        message(&format!("aconst_null, dup, {find}, invokevirtual java/lang/String length ()I")).unwrap(),
        "Cannot invoke \"String.length()\" because the return value of \"p.B.find(StringBuilder, long[][])\" is null"
    );
    assert_eq!(message("new A, invokespecial A <init> ()V"), None);
}

#[test]
fn a_value_with_two_origins_has_no_cause() {
    let source = "aload 0, iload 4, ifeq x, pop, aload 3, x:, monitorenter";
    assert_eq!(message(source).unwrap(), "Cannot enter synchronized block");
}
