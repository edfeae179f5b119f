//! `jdk.internal.foreign.abi`: making and freeing downcalls and upcalls.

use std::ptr;

use foreign::downcall::Downcall;
use foreign::upcall::Upcall;
use runtime::{Cx, Handle, KnownField, Object, Result, throw};

use crate::builtin::{Unused, natives, nothing};

const CALL_REGISTERS: &str = "jdk/internal/foreign/abi/UpcallLinker$CallRegs";

static ARGUMENTS: KnownField<Object> = KnownField::new(CALL_REGISTERS, "argRegs");
static RESULTS: KnownField<Object> = KnownField::new(CALL_REGISTERS, "retRegs");

natives! {
    "jdk/internal/foreign/abi/NativeEntryPoint" {
        "registerNatives()V" => nothing,
        "makeDowncallStub(Ljava/lang/invoke/MethodType;Ljdk/internal/foreign/abi/ABIDescriptor;\
            [Ljdk/internal/foreign/abi/VMStorage;[Ljdk/internal/foreign/abi/VMStorage;ZIZ)J" => make_downcall,
        "freeDowncallStub0(J)Z" => free_downcall,
    }
    "jdk/internal/foreign/abi/UpcallLinker" {
        "registerNatives()V" => nothing,
        "makeUpcallStub(Ljava/lang/invoke/MethodHandle;Ljdk/internal/foreign/abi/ABIDescriptor;\
            Ljdk/internal/foreign/abi/UpcallLinker$CallRegs;ZJ)J" => make_upcall,
    }
    "jdk/internal/foreign/abi/UpcallStubs" {
        "registerNatives()V" => nothing,
        "freeUpcallStub0(J)Z" => free_upcall,
    }
}

fn unknown_storage(cx: &mut Cx) -> Result<i64> {
    throw!(cx, UnsupportedOperationException, "the foreign linker names a register that Tenure does not know")
}

#[expect(clippy::too_many_arguments, reason = "they are the Java method's")]
fn make_downcall(
    cx: &mut Cx,
    method_type: Handle,
    _abi: Unused,
    arguments: Handle,
    results: Handle,
    _has_result_buffer: bool,
    _captured_state: i32,
    leaves_vm: bool,
) -> Result<i64> {
    match Downcall::new(cx.get(method_type), cx.get(arguments), cx.get(results), !leaves_vm) {
        Some(downcall) => Ok(Box::into_raw(Box::new(downcall)).expose_provenance() as i64),
        None => unknown_storage(cx),
    }
}

fn free_downcall(_: &mut Cx, address: i64) -> bool {
    // SAFETY: the class library frees each one once, when its entry point has died.
    drop(unsafe { Box::from_raw(ptr::with_exposed_provenance_mut::<Downcall>(address as usize)) });
    true
}

fn make_upcall(cx: &mut Cx, handle: Handle, _abi: Unused, registers: Handle) -> Result<i64> {
    let storages = |field| cx.get(registers).get_ref(field).expect("the class library gives both arrays");
    match Upcall::new(cx.get(handle), storages(&ARGUMENTS), storages(&RESULTS)).map(Upcall::into_stub) {
        Some(Ok(address)) => Ok(address as i64),
        Some(Err(error)) => throw!(cx, OutOfMemoryError, "Failed to allocate upcall stub: {error}"),
        None => unknown_storage(cx),
    }
}

fn free_upcall(cx: &mut Cx, address: i64) -> bool {
    // SAFETY: the class library frees each one once, when its arena closes.
    unsafe { Upcall::free_stub(cx, address as usize) };
    true
}
