//! `java.lang.Runtime` and `java.lang.Shutdown`.

use runtime::{Cx, collection, vm};

use crate::builtin::natives;

natives! {
    "java/lang/Runtime" {
        "availableProcessors()I" => |_: &mut Cx| vm().processors() as i32,
        "freeMemory()J" => free_memory,
        "totalMemory()J" => total_memory,
        "maxMemory()J" => |_: &mut Cx| vm().heap.max_memory() as i64,
        "gc()V" => gc,
    }
    "java/lang/Shutdown" {
        "beforeHalt()V" => |_: &mut Cx| crate::launcher::print_exit_statistics(),
        "halt0(I)V" => halt,
    }
}

/// A nearly full heap lends old the spare survivor's room, which programs must not see as more than the maximum.
fn total_memory(_: &mut Cx) -> i64 {
    vm().heap.usage().committed().min(vm().heap.max_memory()) as i64
}

fn free_memory(cx: &mut Cx) -> i64 {
    (total_memory(cx) - vm().heap.usage().used() as i64).max(0)
}

fn gc(cx: &mut Cx) {
    if !vm().flags.disable_explicit_gc {
        collection::collect_fully(cx, "System.gc()");
    }
}

fn halt(cx: &mut Cx, status: i32) {
    runtime::at_exit(cx);
    // A native library's exit handler may wait for a thread that is collecting.
    cx.blocking(|| {
        jni::embedding::hooks().and_then(|hooks| hooks.exit).inspect(|exit| exit(status));
        std::process::exit(status)
    })
}
