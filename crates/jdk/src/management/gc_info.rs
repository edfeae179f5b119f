//! `com.sun.management.internal.GcInfoBuilder`: the description of one collection.

use classfile::BasicType;
use runtime::objects::boxes;
use runtime::statistics::collections::{self, Report};
use runtime::statistics::{Pool, Pools};
use runtime::{Cx, Handle, KnownClass, KnownMethod, Result, Value, args, vm};

use super::{memory_manager, memory_pool, millis};
use crate::builtin::{Unused, natives};

/// HotSpot's one attribute beyond the standard ones.
const THREAD_COUNT: &str = "GcThreadCount";
/// The thread that starts a collection does all of it.
const COLLECTING_THREADS: i32 = 1;

static USAGE: KnownClass = KnownClass::new("java/lang/management/MemoryUsage");
static NEW_INFO: KnownMethod = KnownMethod::new(
    "com/sun/management/GcInfo",
    "<init>",
    "(Lcom/sun/management/internal/GcInfoBuilder;JJJ[Ljava/lang/management/MemoryUsage;\
     [Ljava/lang/management/MemoryUsage;[Ljava/lang/Object;)V",
);

natives! {
    "com/sun/management/internal/GcInfoBuilder" {
        "getNumGcExtAttributes(Ljava/lang/management/GarbageCollectorMXBean;)I" => |_: &mut Cx| 1,
        "fillGcAttributeInfo(Ljava/lang/management/GarbageCollectorMXBean;I[Ljava/lang/String;[C\
         [Ljava/lang/String;)V" => describe_attributes,
        "getLastGcInfo0(Ljava/lang/management/GarbageCollectorMXBean;I[Ljava/lang/Object;[C\
         [Ljava/lang/management/MemoryUsage;[Ljava/lang/management/MemoryUsage;)\
         Lcom/sun/management/GcInfo;" => latest,
    }
}

fn describe_attributes(
    cx: &mut Cx,
    _this: Unused,
    _collector: Unused,
    _count: i32,
    names: Handle,
    types: Handle,
    descriptions: Handle,
) -> Result<()> {
    for (array, text) in [(names, THREAD_COUNT), (descriptions, "Number of GC threads")] {
        let text = cx.new_string(text)?;
        cx.get(array).set_element(0, cx.get(text));
    }
    cx.get(types).write_elements(0, &[u16::from(b'I')]);
    Ok(())
}

fn latest(cx: &mut Cx, this: Handle, collector: Handle) -> Result<Option<Handle>> {
    let report = collections::latest(memory_manager::collection_of(cx, collector));
    report.map(|report| new_info(cx, this, &report)).transpose()
}

/// A `GcInfo`.
pub(super) fn new_info(cx: &mut Cx, builder: Handle, report: &Report) -> Result<Handle> {
    let (before, after) = (new_usages(cx, &report.before)?, new_usages(cx, &report.after)?);
    let attributes = cx.new_array_from(vm().classes().object, [COLLECTING_THREADS], |cx, value| {
        boxes::wrap(cx, Value::Int(value), BasicType::Int)
    })?;
    let (number, start, end) = (report.number as i64, millis(report.start), millis(report.end));
    NEW_INFO.construct(cx, args![builder, number, start, end, before, after, attributes])
}

fn new_usages(cx: &mut Cx, pools: &Pools) -> Result<Handle> {
    let class = USAGE.get(cx)?;
    cx.new_array_from(class, Pool::ALL, |cx, pool| memory_pool::new_usage(cx, pool, pools[pool]).map(Some))
}
