//! `jdk.internal.misc.VM` and `jdk.internal.vm.VMSupport`.

use inspect::{invocation, transient};
use runtime::frames::Frame;
use runtime::metaspace::ClassTraits;
use runtime::{Cx, Handle, KnownMethod, Result, args, vm};

use crate::builtin::{natives, nothing};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

static SET_PROPERTY: KnownMethod = KnownMethod::new(
    "java/util/Properties",
    "setProperty",
    "(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/Object;",
);

natives! {
    "jdk/internal/misc/VM" {
        "initialize()V" => nothing,
        "latestUserDefinedLoader0()Ljava/lang/ClassLoader;" => latest_user_defined_loader,
        "getNanoTimeAdjustment(J)J" => nano_time_adjustment,
        "getRuntimeArguments()[Ljava/lang/String;" => runtime_arguments,
    }
    "jdk/internal/vm/VMSupport" {
        "initAgentProperties(Ljava/util/Properties;)Ljava/util/Properties;" => describe_to_agents,
        "getVMTemporaryDirectory()Ljava/lang/String;" => |cx: &mut Cx| cx.new_string(transient::TOOLS_DIRECTORY),
    }
}

fn latest_user_defined_loader(cx: &mut Cx) -> Option<Handle> {
    let loader = cx.find_frame(|Frame { method, .. }| {
        // Reflection generates accessors for constructors too, each in a loader of its own.
        let is_plumbing =
            method.is_call_plumbing() || method.holder.traits.contains(ClassTraits::MAGIC_ACCESSOR);
        Some(method.holder.loader).filter(|loader| !loader.is_privileged() && !is_plumbing)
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

fn describe_to_agents(cx: &mut Cx, properties: Handle) -> Result<Handle> {
    for (key, value) in [
        ("sun.java.command", invocation::java_command()),
        ("sun.jvm.args", invocation::vm_arguments()),
        ("sun.jvm.flags", String::new()),
    ] {
        let (key, value) = (cx.new_string(key)?, cx.new_string(&value)?);
        SET_PROPERTY.call(cx, args![properties, key, value])?;
    }
    Ok(properties)
}
