//! Making a class library that comes from a boot image this run's own.

use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::Ordering::Relaxed;

use runtime::threads::{java_thread, lifecycle, postponed};
use runtime::{Cx, Global, Handle, KnownField, KnownMethod, Object, Result, Thrown, args, vm};

use super::Notes;
use super::per_run::{self, INIT_LEVEL, PROCESSORS, REVERSE, SALT, SYSTEM};
use crate::BootError;
use crate::boot::{PHASE_1, PRINTS_STACK_TRACE, PRINTS_TO_STDERR};
use crate::lang::thread::NEXT_THREAD_ID;

const DESCRIPTOR: &str = "java/io/FileDescriptor";
const MODULE_BOOTSTRAP: &str = "jdk/internal/module/ModuleBootstrap";
/// `VM.initLevel` after the second phase.
const MODULES_ARE_READY: i32 = 2;

static STANDARD_STREAMS: [KnownField<Object>; 3] = [
    KnownField::new(DESCRIPTOR, "in"),
    KnownField::new(DESCRIPTOR, "out"),
    KnownField::new(DESCRIPTOR, "err"),
];
static APPENDS: KnownField<bool> = KnownField::new(DESCRIPTOR, "append");
static ASK_IF_APPENDS: KnownMethod = KnownMethod::new(DESCRIPTOR, "getAppend", "(I)Z");
static USER_DIRECTORY: KnownMethod =
    KnownMethod::new("jdk/internal/util/StaticProperty", "userDir", "()Ljava/lang/String;");
static CLEAR_PROPERTY: KnownMethod =
    KnownMethod::new(SYSTEM, "clearProperty", "(Ljava/lang/String;)Ljava/lang/String;");
static BOOT_LAYER: KnownField<Object> = KnownField::new(SYSTEM, "bootLayer");
static ADD_READS: KnownMethod =
    KnownMethod::new(MODULE_BOOTSTRAP, "addExtraReads", "(Ljava/lang/ModuleLayer;)V");
static ADD_EXPORTS: [KnownMethod; 2] = [
    KnownMethod::new(MODULE_BOOTSTRAP, "addExtraExportsAndOpens", "(Ljava/lang/ModuleLayer;)V"),
    KnownMethod::new(MODULE_BOOTSTRAP, "addExtraExportsAndOpens", "(Ljava/lang/ModuleLayer;)Z"),
];
static REPORT_FAILURE: KnownMethod =
    KnownMethod::new(SYSTEM, "logInitException", "(ZZLjava/lang/String;Ljava/lang/Throwable;)V");

/// Brings the library to where the first two phases of a plain boot would have.
pub(crate) fn resume(cx: &mut Cx, notes: Notes) -> std::result::Result<(), BootError> {
    let Notes { main_thread, main_group, unstarted, c_initializers, consumed } = notes;
    jni::resume_main_thread(cx, main_group, cx.root(main_thread.get(cx)))?;
    c_initializers.into_iter().try_for_each(|method| cx.call_exact(method, &[]).map(drop))?;
    renew_facts_of_the_process(cx)?;
    postponed::during(cx, |cx| PHASE_1.call(cx, &[]).and_then(|_| start_threads(cx, unstarted)))?;
    renew_copies_of_properties(cx)?;
    for name in consumed {
        let name = cx.new_string(&name)?;
        CLEAR_PROPERTY.call(cx, args![name])?;
    }
    adjust_modules(cx).map_err(|Thrown| report_module_failure(cx))?;
    INIT_LEVEL.statics(cx).set(&INIT_LEVEL, MODULES_ARE_READY);
    Ok(())
}

fn renew_facts_of_the_process(cx: &mut Cx) -> Result<()> {
    PROCESSORS.statics(cx).set(&PROCESSORS, vm().processors() as i32);
    let salt = RandomState::new().hash_one(()) as u32;
    SALT.statics(cx).set(&SALT, salt.into());
    REVERSE.statics(cx).set(&REVERSE, salt.is_multiple_of(2));
    for (number, stream) in (0..).zip(&STANDARD_STREAMS) {
        let appends = ASK_IF_APPENDS.call(cx, args![number])?.int() != 0;
        stream.statics(cx).get_ref(stream).expect("the class is initialised").set(&APPENDS, appends);
    }
    Ok(())
}

fn start_threads(cx: &mut Cx, threads: Vec<Global>) -> Result<()> {
    threads.into_iter().try_for_each(|thread| {
        NEXT_THREAD_ID.fetch_max(java_thread::id(thread.get(cx)) + 1, Relaxed);
        lifecycle::start(cx, cx.root(thread.get(cx)))
    })
}

fn renew_copies_of_properties(cx: &mut Cx) -> Result<()> {
    let (file_system, directory) = (per_run::file_system(cx)?, USER_DIRECTORY.call(cx, &[])?.object());
    cx.get(file_system).set_ref(&per_run::WORKING_DIRECTORY, cx.get_nullable(directory));

    per_run::renew_locale(cx)?;

    // An empty class path means the working directory, unless the program is a module.
    let is_module = vm().command_line.properties.get("jdk.module.main").is_some();
    let path: Option<Handle> = per_run::property(cx, "java.class.path")?;
    let path = path.filter(|&path| !is_module || cx.get(path).string_length() > 0);
    let path = per_run::new_class_path(cx, path)?;
    per_run::set_class_path(cx, Some(path))
}

fn adjust_modules(cx: &mut Cx) -> Result<()> {
    if !vm()
        .command_line
        .properties
        .iter()
        .any(|(name, _)| name.to_str().is_some_and(per_run::adjusts_modules))
    {
        return Ok(());
    }
    let layer = cx.root_nullable(BOOT_LAYER.statics(cx).get_ref(&BOOT_LAYER));
    ADD_READS.call(cx, args![layer])?;
    let add_exports = if ADD_EXPORTS[0].find(cx)?.is_some() { &ADD_EXPORTS[0] } else { &ADD_EXPORTS[1] };
    add_exports.call(cx, args![layer]).map(drop)
}

fn report_module_failure(cx: &mut Cx) -> BootError {
    let failure = cx.take_exception();
    let reported = cx.new_string("Error occurred during initialization of boot layer").and_then(|message| {
        REPORT_FAILURE.call(cx, args![PRINTS_TO_STDERR, PRINTS_STACK_TRACE, message, failure])
    });
    reported.map_or(BootError::Thrown, |_| BootError::Reported)
}
