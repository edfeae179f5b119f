//! Booting and warming up the class library, and forgetting the run that did so.

use std::collections::BTreeSet;
use std::mem::take;

use runtime::image::Usage;
use runtime::loading;
use runtime::metaspace::MethodKind;
use runtime::{
    Class, Cx, Global, Handle, KnownClass, KnownField, KnownMethod, Method, Object, Raw, Result, args,
    collection, exceptions, image, vm,
};

use super::audit::{FINDINGS, Findings};
use super::per_run::{self, COPYING_CLASSES, DEFAULT_CHARSET, PHASE_FIELDS, TEMPORARY_DIRECTORY};
use super::{Notes, warm_up};
use crate::BootError;
use crate::boot::{self, PHASE_3};

const METHOD_HANDLE: &str = "java/lang/invoke/MethodHandle";
const METHOD_TYPE: &str = "java/lang/invoke/MethodType";
const THREAD_GROUP: &str = "java/lang/ThreadGroup";

static STRING_HASH: KnownField<i32> = KnownField::new("java/lang/String", "hash");
static METHOD_TYPE_CLASS: KnownClass = KnownClass::new(METHOD_TYPE);
static FIND_METHOD_TYPE: KnownMethod =
    KnownMethod::new(METHOD_TYPE, "methodType", "(Ljava/lang/Class;)Ljava/lang/invoke/MethodType;");
static RETURN_TYPE: KnownField<Object> = KnownField::new(METHOD_TYPE, "rtype");
static PARAMETER_TYPES: KnownField<Object> = KnownField::new(METHOD_TYPE, "ptypes");
static METHOD_HANDLE_CLASS: KnownClass = KnownClass::new(METHOD_HANDLE);
static CONVERSIONS: [KnownField<Object>; 2] =
    [KnownField::new(METHOD_HANDLE, "asTypeCache"), KnownField::new(METHOD_HANDLE, "asTypeSoftCache")];
static ENQUEUE_PENDING: KnownMethod =
    KnownMethod::new("java/lang/ref/Reference", "processPendingReferences", "()V");
/// Only in releases whose groups keep a list of their threads.
static LEAVE_GROUP: KnownMethod = KnownMethod::new(THREAD_GROUP, "remove", "(Ljava/lang/Thread;)V");
static COUNT_UNSTARTED: KnownMethod = KnownMethod::new(THREAD_GROUP, "addUnstarted", "()V");

/// A class library that is ready to be captured.
pub struct Prepared {
    /// What a run needs to go on from it.
    pub notes: Notes,
    /// Every text that has been hashed, and so the name of every property that has been read.
    pub consulted: BTreeSet<String>,
    /// The methods that runs are likely to call.
    pub expected: Vec<Method>,
}

/// Boots the class library for an image, or says why it cannot be one. The VM has the
/// [audited natives](super::AuditedNatives), and so much Eden that it need not collect.
pub fn prepare(cx: &mut Cx, usage: &Usage) -> std::result::Result<Prepared, String> {
    let prepared = cx
        .scope(|cx| boot_and_forget(cx, usage))
        .and_then(|prepared| Ok(collect(cx).map(|()| prepared)?))
        .map_err(|_| {
            let trace = cx.exception().map(exceptions::backtrace::describe);
            trace.unwrap_or_else(|| "the module system did not start".into())
        })?;
    unbind_natives(cx);
    match findings(|findings| BTreeSet::from_iter(take(&mut findings.forbidden))) {
        forbidden if forbidden.is_empty() => Ok(prepared),
        forbidden => Err(format!(
            "the JDK's boot has an effect, or depends on the run: {}",
            Vec::from_iter(forbidden).join("; ")
        )),
    }
}

fn findings<T>(look: impl FnOnce(&mut Findings) -> T) -> T {
    look(&mut FINDINGS.lock().expect("a panic ends the process"))
}

fn boot_and_forget(cx: &mut Cx, usage: &Usage) -> std::result::Result<Prepared, BootError> {
    jni::start(cx)?;
    let group = boot::run_phase_1(cx)?;
    DEFAULT_CHARSET.statics(cx).set_ref(&DEFAULT_CHARSET, None);
    per_run::forget_locale(cx)?;
    boot::run_phase_2(cx)?;
    if TEMPORARY_DIRECTORY.exists() {
        TEMPORARY_DIRECTORY.statics(cx).set_ref(&TEMPORARY_DIRECTORY, None);
    }
    PHASE_3.call(cx, &[])?;
    warm_up::run(cx)?;
    let expected = usage.repeat(cx)?;

    let collections =
        [heap::Collection::Minor, heap::Collection::Full].map(|kind| vm().heap.statistics(kind).count);
    assert_eq!(collections, [0, 0], "the names of properties are all still in the heap");
    let mut consulted = cx.scope(hashed_strings);
    cx.scope(|cx| keep_method_types(cx).and_then(|()| forget_conversions(cx)))?;
    drop_dead_method_types(cx)?;
    consulted.extend(cx.scope(hashed_strings));
    if DEFAULT_CHARSET.statics(cx).get_ref(&DEFAULT_CHARSET).is_some() {
        findings(|findings| findings.forbidden.push("the default charset is used".into()));
    }

    let consumed = consumed_properties(cx)?;
    let thread = cx.root(cx.java_thread().expect("the first phase has made it"));
    forget(cx, group, thread)?;
    let (unstarted, c_initializers) =
        findings(|found| (take(&mut found.unstarted), take(&mut found.c_initializers)));
    let [main_thread, main_group] = [thread, group].map(|object| Global::new(cx.get(object)));
    Ok(Prepared {
        notes: Notes { main_thread, main_group, unstarted, c_initializers, consumed },
        consulted,
        expected,
    })
}

/// A table finds a key by its hash, which a string then keeps. Until a collection runs, even a name that was
/// put together for one lookup is still there.
fn hashed_strings(cx: &mut Cx) -> BTreeSet<String> {
    let strings = instances(cx, vm().classes().string, |string| string.get(&STRING_HASH) != 0);
    // The JDK has no property whose name is one plain word, and users have many.
    let could_be_name = |text: &String| !text.bytes().all(|letter| letter.is_ascii_lowercase());
    strings.into_iter().map(|string| cx.get(string).to_rust_string()).filter(could_be_name).collect()
}

fn instances(cx: &mut Cx, class: Class, is_wanted: impl Fn(Raw<'_>) -> bool) -> Vec<Handle> {
    let mut found = Vec::new();
    cx.stop_the_world(|cx, world| {
        world.for_each_object(cx, |object| {
            found.extend((object.is_instance_of(class) && is_wanted(object)).then(|| cx.root(object)));
        });
    });
    found
}

fn consumed_properties(cx: &mut Cx) -> Result<Vec<String>> {
    let mut consumed = Vec::new();
    for (name, _) in vm().command_line.properties.iter() {
        let name = name.to_string_lossy();
        if per_run::property(cx, &name)?.is_none() {
            consumed.push(name.into());
        }
    }
    Ok(consumed)
}

/// The forms that the warm-up has had compiled hang on erased method types, which the library holds only weakly.
fn keep_method_types(cx: &mut Cx) -> Result<()> {
    let class = METHOD_TYPE_CLASS.get(cx)?;
    let types = instances(cx, class, |ty| {
        let parameters = ty.get_ref(&PARAMETER_TYPES).into_iter().flat_map(Raw::references);
        let is_erased = |class: Class| class.is_primitive() || class == vm().classes().object;
        parameters.chain([ty.get_ref(&RETURN_TYPE)]).flatten().map(Class::of_mirror).all(is_erased)
    });
    let types = cx.new_array_from(class, types, |_, ty| Ok(Some(ty)))?;
    class.retain(cx, Some(types)).map(drop)
}

/// A method handle remembers its last conversion, and with it the warm-up's class.
fn forget_conversions(cx: &mut Cx) -> Result<()> {
    let class = METHOD_HANDLE_CLASS.get(cx)?;
    for handle in instances(cx, class, |_| true) {
        CONVERSIONS
            .iter()
            .filter(|field| field.exists())
            .for_each(|field| cx.get(handle).set_ref(field, None));
    }
    Ok(())
}

fn forget(cx: &mut Cx, group: Handle, thread: Handle) -> Result<()> {
    if let Some(leave) = LEAVE_GROUP.find(cx)? {
        cx.call(leave, args![group, thread])?;
        COUNT_UNSTARTED.call(cx, args![group])?;
    }
    per_run::set_class_path(cx, None)?;
    let file_system = per_run::file_system(cx)?;
    cx.get(file_system).set_ref(&per_run::WORKING_DIRECTORY, None);
    for (class, names) in &PHASE_FIELDS {
        let class = class.get(cx)?;
        for field in class.declared_fields().filter(|field| names.split(' ').any(|name| field.name == name)) {
            // SAFETY: zero suits every type.
            unsafe { class.mirror(cx).store(field, 0) };
        }
    }
    COPYING_CLASSES.iter().filter_map(KnownClass::loaded).for_each(|class| class.forget_initialization(cx));
    [per_run::PROCESSORS.field(), per_run::SALT.field(), per_run::REVERSE.field()]
        .into_iter()
        .for_each(image::declare_per_run);
    Ok(())
}

/// Otherwise the first run to look for a method type would have this work.
fn drop_dead_method_types(cx: &mut Cx) -> Result<()> {
    collect(cx)?;
    let class = vm().classes().class;
    FIND_METHOD_TYPE.call(cx, args![class.root(cx)]).map(drop)
}

/// Collects until nothing more dies, and does the Reference Handler's work.
fn collect(cx: &mut Cx) -> Result<()> {
    collection::collect_fully(cx, "Boot Image");
    while collection::has_pending_references() {
        ENQUEUE_PENDING.call(cx, &[])?;
        collection::collect_fully(cx, "Boot Image");
    }
    Ok(())
}

/// Each process has C's functions at other addresses.
fn unbind_natives(cx: &Cx) {
    let methods = loading::loaded_classes(cx).into_iter().flat_map(|class| class.methods.pointers());
    methods.filter(|method| method.kind == MethodKind::Native).for_each(|method| jni::rebind(method, 0));
}
