//! `com.sun.management.internal.Flag`: the flag table, as `HotSpotDiagnosticMXBean` shows it.

use classfile::BasicType;
use options::{Flags, Origin, Reading, Value};
use runtime::objects::boxes;
use runtime::statistics::flags::readings;
use runtime::{Cx, Handle, KnownClass, KnownField, KnownMethod, Object, Raw, Result, args, throw, vm};

use crate::builtin::{natives, nothing};

const ORIGIN: &str = "com/sun/management/VMOption$Origin";

static ORIGIN_CLASS: KnownClass = KnownClass::new(ORIGIN);
static DEFAULT: KnownField<Object> = KnownField::new(ORIGIN, "DEFAULT");
static VM_CREATION: KnownField<Object> = KnownField::new(ORIGIN, "VM_CREATION");
static ERGONOMIC: KnownField<Object> = KnownField::new(ORIGIN, "ERGONOMIC");
static MANAGEMENT: KnownField<Object> = KnownField::new(ORIGIN, "MANAGEMENT");
static NEW_FLAG: KnownMethod = KnownMethod::new(
    "com/sun/management/internal/Flag",
    "<init>",
    "(Ljava/lang/String;Ljava/lang/Object;ZZLcom/sun/management/VMOption$Origin;)V",
);

// Only switches and texts are writeable, so the other setters are never called.
natives! {
    "com/sun/management/internal/Flag" {
        "initialize()V" => nothing,
        "getInternalFlagCount()I" => |_: &mut Cx| readings().len() as i32,
        "getFlags([Ljava/lang/String;[Lcom/sun/management/internal/Flag;I)I" => fill,
        "setBooleanValue(Ljava/lang/String;Z)V" => set_switch,
        "setStringValue(Ljava/lang/String;Ljava/lang/String;)V" => set_text,
    }
}

fn to_java(cx: &mut Cx, reading: &Reading) -> Result<Handle> {
    let name = cx.new_string(reading.name)?;
    let value = match reading.value {
        Value::Switch(on) => boxes::wrap(cx, on.into(), BasicType::Boolean),
        Value::Integer(number) => boxes::wrap(cx, (number as i64).into(), BasicType::Long),
        Value::Decimal(number) => boxes::wrap(cx, number.into(), BasicType::Double),
        Value::Text(text) => cx.new_string(text).map(Some),
    }?;
    let origin = ORIGIN_CLASS.initialized(cx)?.mirror(cx).get_ref(match reading.origin {
        Origin::Default => &DEFAULT,
        Origin::CommandLine => &VM_CREATION,
        Origin::Ergonomic => &ERGONOMIC,
        Origin::Management => &MANAGEMENT,
    });
    let (origin, is_external) = (cx.root_nullable(origin), reading.is_writeable);
    NEW_FLAG.construct(cx, args![name, value, reading.is_writeable, is_external, origin])
}

/// Fills `flags` with those that have these names, or with all, and says how many there are.
fn fill(cx: &mut Cx, names: Option<Handle>, flags: Handle) -> Result<i32> {
    let names: Option<Vec<String>> =
        names.map(|names| cx.get(names).references().flatten().map(Raw::to_rust_string).collect());
    let mut readings = readings();
    readings
        .retain(|reading| names.as_ref().is_none_or(|names| names.iter().any(|name| name == reading.name)));
    for (index, reading) in readings.iter().enumerate() {
        cx.scope(|cx| to_java(cx, reading).map(|flag| cx.get(flags).set_element(index, cx.get(flag))))?;
    }
    Ok(readings.len() as i32)
}

fn set_switch(cx: &mut Cx, name: Handle, on: bool) -> Result<()> {
    let name = cx.get(name).to_rust_string();
    let Some(toggle) = Flags::find(&name).and_then(|flag| flag.toggle(vm().flags)) else {
        return throw!(cx, IllegalArgumentException, "VM Option \"{name}\" is not writeable");
    };
    toggle.turn(on);
    Ok(())
}

fn set_text(cx: &mut Cx, name: Handle, value: Handle) -> Result<()> {
    let name = cx.get(name).to_rust_string();
    let Some(text) = Flags::find(&name).and_then(|flag| flag.text(vm().flags)) else {
        return throw!(cx, IllegalArgumentException, "VM Option \"{name}\" is not writeable");
    };
    text.set(&cx.get(value).to_rust_string());
    Ok(())
}
