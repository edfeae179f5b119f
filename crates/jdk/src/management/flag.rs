//! `com.sun.management.internal.Flag`: the flag table, as `HotSpotDiagnosticMXBean` shows it.

use classfile::BasicType;
use options::{Flag, Flags, Value};
use runtime::objects::boxes;
use runtime::statistics::Pool;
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

// Only switches are writeable, so the other setters are never called.
natives! {
    "com/sun/management/internal/Flag" {
        "initialize()V" => nothing,
        "getInternalFlagCount()I" => |_: &mut Cx| View::all().count() as i32,
        "getFlags([Ljava/lang/String;[Lcom/sun/management/internal/Flag;I)I" => fill,
        "setBooleanValue(Ljava/lang/String;Z)V" => set_switch,
    }
}

/// One flag as it stands.
struct View {
    name: &'static str,
    value: Value,
    is_writeable: bool,
    origin: &'static KnownField<Object>,
}

impl View {
    fn all() -> impl Iterator<Item = Self> {
        let fixed = |&(name, value)| Self { name, value, is_writeable: false, origin: &DEFAULT };
        Flags::table().iter().map(Self::of).chain(Flags::fixed().iter().map(fixed))
    }

    fn of(flag: &Flag) -> Self {
        let (mut value, toggle) = (flag.value(vm().flags), flag.toggle(vm().flags));
        let origin = if toggle.is_some_and(|toggle| toggle.was_turned()) {
            &MANAGEMENT
        } else if let Some(chosen) = chosen_size(flag.name).filter(|_| value == Value::Integer(0)) {
            value = Value::Integer(chosen as i128);
            &ERGONOMIC
        } else if vm().command_line.sets(flag) {
            &VM_CREATION
        } else {
            &DEFAULT
        };
        Self { name: flag.name, value, is_writeable: toggle.is_some(), origin }
    }

    fn to_java(&self, cx: &mut Cx) -> Result<Handle> {
        let name = cx.new_string(self.name)?;
        let value = match self.value {
            Value::Switch(on) => boxes::wrap(cx, on.into(), BasicType::Boolean),
            Value::Integer(number) => boxes::wrap(cx, (number as i64).into(), BasicType::Long),
        }?;
        let origin = ORIGIN_CLASS.initialized(cx)?.mirror(cx).get_ref(self.origin);
        let (origin, is_external) = (cx.root_nullable(origin), self.is_writeable);
        NEW_FLAG.construct(cx, args![name, value, self.is_writeable, is_external, origin])
    }
}

/// What the VM has chosen for a size whose flag, when it is zero, leaves it the choice.
fn chosen_size(flag: &str) -> Option<usize> {
    match flag {
        "MaxHeapSize" => Some(vm().heap.config().max_size),
        "InitialHeapSize" => {
            Some(Pool::ALL.into_iter().filter(|pool| pool.is_heap()).map(Pool::initial_size).sum())
        }
        _ => None,
    }
}

/// Fills `flags` with those that have these names, or with all, and says how many there are.
fn fill(cx: &mut Cx, names: Option<Handle>, flags: Handle) -> Result<i32> {
    let names: Option<Vec<String>> =
        names.map(|names| cx.get(names).references().flatten().map(Raw::to_rust_string).collect());
    let is_wanted =
        |view: &View| names.as_ref().is_none_or(|names| names.iter().any(|name| name == view.name));
    let views: Vec<View> = View::all().filter(is_wanted).collect();
    for (index, view) in views.iter().enumerate() {
        cx.scope(|cx| view.to_java(cx).map(|flag| cx.get(flags).set_element(index, cx.get(flag))))?;
    }
    Ok(views.len() as i32)
}

fn set_switch(cx: &mut Cx, name: Handle, on: bool) -> Result<()> {
    let name = cx.get(name).to_rust_string();
    let Some(toggle) = Flags::find(&name).and_then(|flag| flag.toggle(vm().flags)) else {
        return throw!(cx, IllegalArgumentException, "VM Option \"{name}\" is not writeable");
    };
    toggle.turn(on);
    Ok(())
}
