//! `java.lang.invoke.LambdaProxyClassArchive`, through which the JDK asks for a lambda's class before it spins one.

use std::cell::Cell;
use std::time::Duration;

use runtime::linking::member_names;
use runtime::loading::{self, Definition, Fingerprint, Hidden};
use runtime::objects::mirrors;
use runtime::{Class, Cx, Handle, Result, journal, store};

use crate::builtin::natives;

/// About what spinning a class takes.
const SPINNING: Duration = Duration::from_micros(40);

natives! {
    "java/lang/invoke/LambdaProxyClassArchive" {
        "findFromArchive(Ljava/lang/Class;Ljava/lang/String;Ljava/lang/invoke/MethodType;\
            Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MemberName;Ljava/lang/invoke/MethodType;\
            )Ljava/lang/Class;" => find,
    }
}

/// A request that the cache could not meet, and that the JDK goes on to meet itself.
#[derive(Clone, Copy)]
struct Unmet {
    key: Fingerprint,
    thread: u32,
    caller: Class,
    interface: Class,
}

thread_local! {
    static UNMET: Cell<Option<Unmet>> = const { Cell::new(None) };
}

fn find(
    cx: &mut Cx,
    caller: Class,
    name: Handle,
    factory: Handle,
    erased: Handle,
    target: Handle,
    actual: Handle,
) -> Result<Option<Class>> {
    let Some(store) = store::get().filter(|_| !caller.is_hidden()) else { return Ok(None) };
    let texts = [name, factory, erased, actual].map(|text| member_names::descriptor_of(cx.get(text)));
    let key = texts.iter().fold(caller.fingerprint, |key, text| key.and(text));
    // The class depends on whether the interface is serialisable.
    let interface = member_names::return_type(cx.get(factory));
    let others = [interface.fingerprint, member_names::fingerprint(cx.get(target))];
    let key = others.iter().fold(key, |key, other| key.and(&other.bits().to_le_bytes()));
    let Some(bytes) = store.read(key) else {
        UNMET.set(Some(Unmet { key, thread: cx.id(), caller, interface }));
        return Ok(None);
    };
    let hidden =
        Hidden { nest_host: Some(caller.nest_host(cx)?), strong: true, privileged: false, class_data: None };
    let loader = cx.root_nullable(caller.loader.object(cx));
    let protection_domain = cx.root_nullable(caller.mirror(cx).get_ref(&mirrors::PROTECTION_DOMAIN));
    let request = Definition {
        loader,
        protection_domain,
        hidden: Some(hidden),
        is_spun: true,
        ..Definition::of(&bytes)
    };
    let class = loading::define(cx, &Definition { source: Some("cache"), ..request })?;
    class.initialize(cx).map(|()| Some(class))
}

/// Hears of a class that the JDK has spun for `caller`, and that needs no data.
pub(crate) fn note_spun(cx: &Cx, caller: Class, class: Class) {
    // If spinning has thrown, the request is stale, and this may be a lambda of the kinds that are never asked for.
    let is_answer = |unmet: &Unmet| {
        (unmet.thread, unmet.caller) == (cx.id(), caller)
            && class.interfaces.get() == [unmet.interface]
            && class.is_permanent()
            && class.methods.get().iter().all(|method| method.name != "writeReplace")
    };
    if let Some(Unmet { key, .. }) = UNMET.get().filter(is_answer) {
        UNMET.set(None);
        journal::note_lambda(key, class, SPINNING);
    }
}
