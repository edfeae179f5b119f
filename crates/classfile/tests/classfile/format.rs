//! Parsing, and reading bodies back.

use tenure_classfile::{Body, Constant, FormatErrorKind, ParseOptions, ReferenceKind, VmAnnotations, parse};

use crate::builder::{ClassBuilder, INTERFACE, NATIVE, OPTIONS, PUBLIC, STATIC, words};

/// A class with one of nearly everything.
pub fn sample() -> ClassBuilder {
    let mut class = ClassBuilder::plain(61);
    class.interfaces = vec![class.class("Runnable")];

    let value = class.constant(5, &(-7i64).to_be_bytes());
    let stable = class.utf8("Ljdk/internal/vm/annotation/Stable;");
    let attributes = [
        class.attribute("ConstantValue", &words(&[value])),
        class.attribute("RuntimeVisibleAnnotations", &words(&[1, stable, 0])),
    ];
    class.declare(STATIC, "limit", "J", &attributes);

    let (name, int) = (class.utf8("count"), class.utf8("I"));
    class.code_attributes = vec![
        class.attribute("LineNumberTable", &words(&[2, 2, 11, 0, 10])),
        class.attribute("LocalVariableTable", &words(&[1, 0, 4, name, int, 1])),
    ];
    let source = "a:, iload 1, pop, return, b:, frame | java/lang/Throwable, athrow, catch a b b";
    class.method(PUBLIC, "run", "(I)V", source);

    let bootstrap = class.member(10, "A", "make", "()V");
    let handle = class.constant(15, &[&[6], &words(&[bootstrap])[..]].concat());
    let site = class.name_and_type("site", "()V");
    class.constant(18, &words(&[0, site]));
    let (this, inner, file) = (class.class("A"), class.class("A$B"), class.utf8("A.java"));
    class.add_attribute("BootstrapMethods", &[1, handle, 1, value]);
    class
        .add_attribute("InnerClasses", &[1, inner, this, 0, STATIC])
        .add_attribute("NestMembers", &[1, inner]);
    class.add_attribute("Record", &[1, name, int, 0]).add_attribute("SourceFile", &[file]);
    class
}

#[test]
fn a_body_says_what_the_class_file_does() {
    let owned = sample().build();
    // The blob must work at any address.
    let copy = owned.clone();
    drop(owned);
    let (body, pool) = (copy.body(), copy.body().pool());
    assert_eq!(body.class_file(), sample().bytes());
    assert_eq!(
        (body.name().to_string(), body.super_name().unwrap().to_string()),
        ("A".into(), "java/lang/Object".into())
    );
    assert!(body.interface_names().eq(["Runnable"]));
    assert_eq!(body.source_file().unwrap(), "A.java");
    assert!(body.nest_members().eq(body.inner_classes().map(|row| row.inner_class)));
    assert!(body.record_components().unwrap().map(|component| component.name).eq(["count"]));

    let field = body.field(0);
    assert_eq!(pool.constant(field.constant_value().unwrap()), Constant::Long(-7));
    assert_eq!(field.vm_annotations(), VmAnnotations::STABLE);

    let code = body.method(0).code().unwrap();
    assert_eq!(
        (body.method(0).argument_slots(), code.max_stack(), code.max_locals(), code.bytes().len()),
        (2, 4, 6, 5)
    );
    assert_eq!(
        code.handlers().map(|handler| (handler.end, handler.catch_type)).collect::<Vec<_>>(),
        [(4, None)]
    );
    assert_eq!([0, 1, 2, 4].map(|bci| code.line(bci).unwrap()), [10, 10, 11, 11]);
    assert_eq!(code.local_name(1, 3).unwrap(), "count");
    assert_eq!(code.local_name(1, 4), None);

    let bootstrap = body.bootstrap_method(0);
    let (kind, target) = pool.method_handle(bootstrap.handle_index);
    assert_eq!((kind, pool.member_ref(target).name.bytes()), (ReferenceKind::InvokeStatic, &b"make"[..]));
    assert!(bootstrap.arguments.eq(field.constant_value()));
}

#[test]
fn link_slots_are_dense() {
    let owned = sample().build();
    let body: Body = owned.body();
    let slots = (0..body.pool().count()).map(|index| body.link_slot(index)).filter(|&slot| slot != u16::MAX);
    // Five classes, a method, its handle and a call site.
    assert!(slots.eq(0..8));
    assert_eq!(body.link_slot_count(), 8);
}

#[test]
fn every_truncation_is_refused_even_when_trusted() {
    let bytes = sample().bytes();
    for trusted in [false, true] {
        for length in 0..bytes.len() {
            let error = parse(&bytes[..length], &ParseOptions { trusted, ..OPTIONS }).unwrap_err();
            assert_eq!(error.to_string(), "Truncated class file");
        }
    }
}

/// The message that refuses a class after `edit`; empty if it is accepted.
fn refusal(major: u16, edit: impl FnOnce(&mut ClassBuilder) -> &mut ClassBuilder) -> String {
    let bytes = edit(&mut ClassBuilder::plain(major)).bytes();
    parse(&bytes, &OPTIONS).err().map(|error| error.with_class_name(b"A").to_string()).unwrap_or_default()
}

#[test]
fn malformed_members_are_refused() {
    let declare = |flags, name: &str, descriptor: &str| {
        refusal(52, |class| class.declare(flags, name, descriptor, &[]))
    };
    assert_eq!(declare(0, "f", "V"), "Field \"f\" in class A has illegal signature \"V\"");
    assert_eq!(declare(0, "a;b", "I"), "Illegal field name \"a;b\" in class A");
    assert_eq!(declare(3, "f", "I"), "Illegal field modifiers in class A: 0x3");
    assert_eq!(declare(NATIVE, "<init>", "()V"), "Method <init> in class A has illegal modifiers: 0x100");
    assert_eq!(declare(0, "<init>", "()I"), "Method \"<init>\" in class A has illegal signature \"()I\"");
    assert!(declare(0, "m", "()V").starts_with("Absent Code attribute"));
    assert!(declare(NATIVE, "m", &format!("({})V", "I".repeat(255))).starts_with("Too many arguments"));
    assert_eq!(declare(NATIVE | STATIC, "m", &format!("({})V", "I".repeat(255))), "");
    assert_eq!(
        refusal(52, |class| class.declare(0, "f", "I", &[]).declare(STATIC, "f", "I", &[])),
        "Duplicate field name \"f\" with signature \"I\" in class file A"
    );
    assert!(refusal(52, |class| class.method(0, "m", "(JJJ)V", "return")).starts_with("Arguments can't fit"));
    assert!(
        refusal(52, |class| class.method(NATIVE, "m", "()V", "return"))
            .starts_with("Code attribute in native")
    );
}

#[test]
fn old_versions_are_given_their_latitude() {
    let with_flags = |major, flags| {
        refusal(major, |class| {
            class.flags = flags;
            class
        })
    };
    assert_eq!(with_flags(49, 0x0200), "");
    assert_eq!(with_flags(50, 0x0200), "Illegal class modifiers in class A: 0x200");
    assert_eq!(with_flags(48, INTERFACE | 0x0020), "");
    assert_ne!(with_flags(49, INTERFACE | 0x0020), "");
    assert_eq!(refusal(50, |class| class.method(0, "<clinit>", "()V", "return")), "");
    assert_ne!(refusal(51, |class| class.method(0, "<clinit>", "()V", "return")), "");
    assert_eq!(refusal(54, |class| class.add_attribute("NestHost", &[999])), "");
    assert_ne!(refusal(55, |class| class.add_attribute("NestHost", &[999])), "");
    assert!(
        refusal(55, |class| class.add_attribute("NestHost", &[999, 1]))
            .starts_with("Wrong NestHost attribute")
    );
}

#[test]
fn versions_and_modules_have_their_own_errors() {
    let kind = |version, flags, preview_enabled| {
        let mut class = ClassBuilder::plain(0);
        (class.version, class.flags) = (version, flags);
        parse(&class.bytes(), &ParseOptions { preview_enabled, ..OPTIONS }).err().map(|error| error.kind())
    };
    for version in [(44, 0), (70, 0), (56, 1), (68, 0xFFFF)] {
        assert_eq!(kind(version, 0, true), Some(FormatErrorKind::UnsupportedVersion));
    }
    assert_eq!(kind((69, 0xFFFF), 0, false), Some(FormatErrorKind::UnsupportedVersion));
    assert_eq!((kind((69, 0xFFFF), 0, true), kind((45, 3), 0x8000, false)), (None, None));
    assert_eq!(kind((53, 0), 0x8000, false), Some(FormatErrorKind::NotAClass));
}
