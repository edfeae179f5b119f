//! `java.lang.Runtime` and `java.lang.Shutdown`.

use runtime::{Cx, collection, vm};

use crate::builtin::natives;

natives! {
    "java/lang/Runtime" {
        "availableProcessors()I" => |_: &mut Cx| vm().processors() as i32,
        "freeMemory()J" => free_memory,
        "totalMemory()J" => |_: &mut Cx| vm().heap.usage().committed() as i64,
        "maxMemory()J" => |_: &mut Cx| vm().heap.usage().max() as i64,
        "gc()V" => gc,
    }
    "java/lang/Shutdown" {
        "beforeHalt()V" => |_: &mut Cx| crate::launcher::print_exit_statistics(),
        "halt0(I)V" => halt,
    }
}

fn free_memory(_: &mut Cx) -> i64 {
    let usage = vm().heap.usage();
    (usage.committed() - usage.used()) as i64
}

fn gc(cx: &mut Cx) {
    if !vm().flags.disable_explicit_gc {
        collection::collect_fully(cx, "System.gc()");
    }
}

fn halt(cx: &mut Cx, status: i32) {
    runtime::logging::heap_at_exit();
    // A native library's exit handler may wait for a thread that is collecting.
    cx.blocking(|| std::process::exit(status))
}
