//! `sun.management.VMManagementImpl`: what the VM supports, and its simple counters.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use runtime::statistics::{classes, threads};
use runtime::{Cx, Handle, KnownClass, KnownField, Result, vm};

use super::{epoch_millis, interface, millis, thread};
use crate::builtin::{Unused, natives};

const VM_MANAGEMENT: &str = "sun/management/VMManagementImpl";

static VM_MANAGEMENT_CLASS: KnownClass = KnownClass::new(VM_MANAGEMENT);
/// The optional features that the VM has.
static SUPPORTED: [KnownField<bool>; 9] = [
    KnownField::new(VM_MANAGEMENT, "compTimeMonitoringSupport"),
    KnownField::new(VM_MANAGEMENT, "threadContentionMonitoringSupport"),
    KnownField::new(VM_MANAGEMENT, "currentThreadCpuTimeSupport"),
    KnownField::new(VM_MANAGEMENT, "otherThreadCpuTimeSupport"),
    KnownField::new(VM_MANAGEMENT, "objectMonitorUsageSupport"),
    KnownField::new(VM_MANAGEMENT, "synchronizerUsageSupport"),
    KnownField::new(VM_MANAGEMENT, "threadAllocatedMemorySupport"),
    KnownField::new(VM_MANAGEMENT, "remoteDiagnosticCommandsSupport"),
    KnownField::new(VM_MANAGEMENT, "gcNotificationSupport"),
];

natives! {
    "sun/management/VMManagementImpl" {
        "getVersion0()Ljava/lang/String;" => |cx: &mut Cx| cx.new_string(&interface::version_text()),
        "initOptionalSupportFields()V" => declare_support,

        "getVmArguments0()[Ljava/lang/String;" => arguments,
        "getProcessId()I" => |_: &mut Cx| std::process::id() as i32,
        "getAvailableProcessors()I" => |_: &mut Cx| vm().processors() as i32,
        "getStartupTime()J" => |_: &mut Cx| epoch_millis(Duration::ZERO),
        "getUptime0()J" => |_: &mut Cx| millis(vm().uptime()),
        "getTotalCompileTime()J" => |_: &mut Cx| vm().compiler.map_or(0, |it| millis(it.time_spent())),

        "getTotalClassCount()J" => |_: &mut Cx| classes::loaded() as i64,
        "getUnloadedClassCount()J" => |_: &mut Cx| classes::unloaded() as i64,
        "getVerboseClass()Z" => |_: &mut Cx| vm().flags.trace_class_loading.get(),
        "getVerboseGC()Z" => |_: &mut Cx| vm().flags.print_gc.get(),

        "getTotalThreadCount()J" => |_: &mut Cx| threads::census().started as i64,
        "getLiveThreadCount()I" => |_: &mut Cx| threads::census().live as i32,
        "getPeakThreadCount()I" => |_: &mut Cx| threads::census().peak as i32,
        "getDaemonThreadCount()I" => |_: &mut Cx| threads::census().daemons as i32,
        "isThreadContentionMonitoringEnabled()Z" => |_: &mut Cx| threads::TIMING_STALLS.load(Relaxed),
        "isThreadCpuTimeEnabled()Z" => |_: &mut Cx| thread::SHOWING_CPU_TIME.load(Relaxed),
        "isThreadAllocatedMemoryEnabled()Z" => |_: &mut Cx| thread::SHOWING_ALLOCATION.load(Relaxed),
    }
    "sun/management/ClassLoadingImpl" {
        "setVerboseClass(Z)V" => |_: &mut Cx, on: bool| vm().flags.trace_class_loading.turn(on),
    }
}

fn declare_support(cx: &mut Cx) -> Result<()> {
    let mirror = VM_MANAGEMENT_CLASS.get(cx)?.mirror(cx);
    SUPPORTED.iter().for_each(|feature| mirror.set(feature, true));
    Ok(())
}

fn arguments(cx: &mut Cx, _this: Unused) -> Result<Handle> {
    cx.new_array_from(vm().classes().string, &vm().command_line.vm_arguments, |cx, argument| {
        cx.new_string(&argument.to_string_lossy()).map(Some)
    })
}
