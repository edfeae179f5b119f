//! The heap's spaces, collections and finalizers.

use runtime::{Cx, KnownField, KnownMethod, Object, Raw, collection, logging};

use super::{Access, Arguments, Command, Failure, java};

const ENTRY: &str = "java/lang/ref/FinalizerHistogram$Entry";

static RUN_FINALIZATION: KnownMethod = KnownMethod::new("java/lang/System", "runFinalization", "()V");
static WAITING_FOR_FINALIZER: KnownMethod = KnownMethod::new(
    "java/lang/ref/FinalizerHistogram",
    "getFinalizerHistogram",
    "()[Ljava/lang/ref/FinalizerHistogram$Entry;",
);
static INSTANCES: KnownField<i32> = KnownField::new(ENTRY, "instanceCount");
static CLASS_NAME: KnownField<Object> = KnownField::new(ENTRY, "className");

pub(super) static COMMANDS: &[Command] = &[
    Command {
        name: "GC.heap_info",
        description: "Print the size and use of each space of the heap.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[],
        run: |_, _| Ok(logging::heap_summary()),
    },
    Command {
        name: "GC.run",
        description: "Collect the whole heap, even under -XX:+DisableExplicitGC.",
        impact: "High: pauses for a time that grows with the live objects.",
        access: Access::Monitor,
        parameters: &[],
        run: |cx, _| {
            collection::collect_fully(cx, "Diagnostic Command");
            Ok(String::new())
        },
    },
    Command {
        name: "GC.run_finalization",
        description: "Run the finalizers that are due.",
        impact: "Medium: depends on the finalizers.",
        access: Access::Monitor,
        parameters: &[],
        run: |cx, _| Ok(java::call(cx, &RUN_FINALIZATION, &[]).map(|_| String::new())?),
    },
    Command {
        name: "GC.finalizer_info",
        description: "Count, by class, the objects whose finalizers are due.",
        impact: "Low",
        access: Access::Monitor,
        parameters: &[],
        run: finalizer_info,
    },
];

fn finalizer_info(cx: &mut Cx, _: &Arguments) -> Result<String, Failure> {
    let entries = java::call(cx, &WAITING_FOR_FINALIZER, &[])?.object().expect("it makes an array");
    let row = |entry: Raw<'_>| {
        let class = entry.get_ref(&CLASS_NAME).map(Raw::to_rust_string).unwrap_or_default();
        format!("{:10}  {class}\n", entry.get(&INSTANCES))
    };
    let rows: String = cx.get(entries).references().flatten().map(row).collect();
    Ok(if rows.is_empty() {
        "No instances waiting for finalization found\n".into()
    } else {
        format!("Unreachable instances waiting for finalization\n#instances  class name\n{:-<23}\n{rows}", "")
    })
}
