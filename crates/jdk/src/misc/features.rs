//! The questions with which the class library learns what the VM offers.

use runtime::{Cx, vm};

use crate::builtin::{natives, nothing};

const IS_USING_ARCHIVE: i32 = 1 << 4;

natives! {
    "jdk/internal/misc/PreviewFeatures" {
        "isPreviewEnabled()Z" => |_: &mut Cx| vm().command_line.enable_preview,
    }
    "java/util/concurrent/atomic/AtomicLong" {
        "VMSupportsCS8()Z" => |_: &mut Cx| cfg!(target_has_atomic = "64"),
    }
    "jdk/internal/vm/ContinuationSupport" {
        "isSupported0()Z" => |_: &mut Cx| true,
    }
    "jdk/internal/vm/ForeignLinkerSupport" {
        "isSupported0()Z" => |_: &mut Cx| true,
    }
    // Without vector registers, the Vector API runs its own Java code.
    "jdk/internal/vm/vector/VectorSupport" {
        "registerNatives()I" => |_: &mut Cx| 0,
        "getMaxLaneCount(Ljava/lang/Class;)I" => |_: &mut Cx| -1,
        "getCPUFeatures()Ljava/lang/String;" => |cx: &mut Cx| cx.new_string(""),
    }
    // No archive of HotSpot's is read or written. Saying that one is in use only makes the JDK ask for lambdas' classes.
    "jdk/internal/misc/CDS" {
        "isDumpingClassList0()Z" | "isDumpingArchive0()Z" => no,
        "isSharingEnabled0()Z" => |_: &mut Cx| true,
        "needsClassInitBarrier0(Ljava/lang/Class;)Z" => no,
        "getCDSConfigStatus()I" => |_: &mut Cx| IS_USING_ARCHIVE,
        "getRandomSeedForDumping()J" => |_: &mut Cx| 0_i64,
        "initializeFromArchive(Ljava/lang/Class;)V" => nothing,
    }
}

fn no(_: &mut Cx) -> bool {
    false
}
