//! `jdk.internal.misc.VM` and `jdk.internal.vm.VMSupport`.

use runtime::frames::Frame;
use runtime::{Cx, Handle, Result, vm};

use crate::builtin::{natives, nothing};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

natives! {
    "jdk/internal/misc/VM" {
        "initialize()V" => nothing,
        "latestUserDefinedLoader0()Ljava/lang/ClassLoader;" => latest_user_defined_loader,
        "getNanoTimeAdjustment(J)J" => nano_time_adjustment,
        "getRuntimeArguments()[Ljava/lang/String;" => runtime_arguments,
    }
    "jdk/internal/vm/VMSupport" {
        // The properties of agents, of which there are none, are added to the argument.
        "initAgentProperties(Ljava/util/Properties;)Ljava/util/Properties;" => |_: &mut Cx, properties: Handle| properties,
        // Tools look here whatever `java.io.tmpdir` says.
        "getVMTemporaryDirectory()Ljava/lang/String;" => |cx: &mut Cx| cx.new_string("/tmp"),
    }
}

fn latest_user_defined_loader(cx: &mut Cx) -> Option<Handle> {
    let loader = cx.find_frame(|Frame { method, .. }| {
        Some(method.holder.loader).filter(|loader| !loader.is_privileged() && !method.is_call_plumbing())
    })?;
    cx.root_nullable(loader.object(cx))
}

/// The nanoseconds from a second of the epoch until now; -1 asks the caller to name a nearer second.
fn nano_time_adjustment(_: &mut Cx, since_second: i64) -> i64 {
    let now = os::clock::since_epoch();
    let seconds = (now.as_secs() as i64).saturating_sub(since_second);
    if seconds.unsigned_abs() > u32::MAX.into() {
        -1
    } else {
        seconds * NANOS_PER_SECOND + i64::from(now.subsec_nanos())
    }
}

fn runtime_arguments(cx: &mut Cx) -> Result<Handle> {
    let arguments = &vm().command_line.vm_arguments;
    cx.new_array_from(vm().classes().string, arguments, |cx, word| {
        cx.new_string(&word.to_string_lossy()).map(Some)
    })
}
