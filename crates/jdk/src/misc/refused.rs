//! The native methods of features that Tenure lacks. Each throws `UnsupportedOperationException` by name.
//!
//! Left unbound, most of them would run C code that calls an export in `exports::unreached`, and end the VM.

use runtime::{Cx, Result, Value, throw};

use crate::builtin::natives;

natives! {
    "jdk/internal/misc/CDS" {
        "logLambdaFormInvoker(Ljava/lang/String;)V"
        | "defineArchivedModules(Ljava/lang/ClassLoader;Ljava/lang/ClassLoader;)V"
        | "dumpClassList(Ljava/lang/String;)V"
        | "dumpDynamicArchive(Ljava/lang/String;)V" => class_data_sharing,
    }
    "java/lang/invoke/LambdaProxyClassArchive" {
        "addToArchive(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/invoke/MethodType;\
            Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MemberName;Ljava/lang/invoke/MethodType;\
            Ljava/lang/Class;)V" => class_data_sharing,
    }
    "jdk/internal/foreign/abi/ProgrammableInvoker" {
        "registerNatives()V" => incubating_linker,
    }
    "jdk/internal/foreign/abi/ProgrammableUpcallHandler" {
        "registerNatives()V" => incubating_linker,
    }
    "jdk/internal/misc/Unsafe" {
        "writeback0(J)V" | "writebackPreSync0()V" | "writebackPostSync0()V" =>
            |cx: &mut Cx| refuse(cx, "the write-back of cache lines"),
    }
}

fn refuse(cx: &mut Cx, feature: &str) -> Result<Value> {
    throw!(cx, UnsupportedOperationException, "Tenure does not implement {feature} yet")
}

fn incubating_linker(cx: &mut Cx) -> Result<Value> {
    refuse(cx, "JDK 17's incubating foreign linker")
}

fn class_data_sharing(cx: &mut Cx) -> Result<Value> {
    refuse(cx, "class data sharing")
}
