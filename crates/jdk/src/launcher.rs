//! Doing what the command line asks, through the JDK's `sun.launcher.LauncherHelper`, and ending the VM.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use options::{Action, Exit, Program, Stream};
use runtime::objects::string_table;
use runtime::threads::lifecycle;
use runtime::{Class, Cx, Handle, KnownClass, KnownField, KnownMethod, Result, Value, args, throw, vm};

const HELPER: &str = "sun/launcher/LauncherHelper";

static HELPER_CLASS: KnownClass = KnownClass::new(HELPER);
static PLATFORM_STRING: KnownMethod =
    KnownMethod::new(HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;");
static LOAD_MAIN: KnownMethod =
    KnownMethod::new(HELPER, "checkAndLoadMain", "(ZILjava/lang/String;)Ljava/lang/Class;");
static SHOW_SETTINGS: KnownMethod = KnownMethod::new(HELPER, "showSettings", "(ZLjava/lang/String;JJJ)V");
static LIST_MODULES: KnownMethod = KnownMethod::new(HELPER, "listModules", "()V");
static DESCRIBE_MODULE: KnownMethod = KnownMethod::new(HELPER, "describeModule", "(Ljava/lang/String;)V");
static MAIN_TYPE: KnownField<i32> = KnownField::new(HELPER, "mainType");
static IS_STATIC_MAIN: KnownField<bool> = KnownField::new(HELPER, "isStaticMain");
static NO_ARGUMENT_MAIN: KnownField<bool> = KnownField::new(HELPER, "noArgMain");
static PRINT_VERSION: KnownMethod = KnownMethod::new("java/lang/VersionProps", "print", "(Z)V");
static SHUTDOWN: KnownMethod = KnownMethod::new("java/lang/Shutdown", "shutdown", "()V");

/// The bits of `LauncherHelper.mainType`.
const MAIN_WITHOUT_ARGUMENTS: i32 = 1;
const MAIN_NOT_STATIC: i32 = 2;
/// The helper's first argument: it reports to standard error.
const TO_STDERR: bool = true;

/// Carries out the command line on the booted thread `main`, waits for the program's other threads, and runs
/// its shutdown hooks. Returns the exit status, unless the program exits by itself first.
pub fn launch(cx: &mut Cx) -> u8 {
    // An exception stays pending, for the thread's handler of uncaught ones.
    let status = cx.scope(act).unwrap_or(1);
    shut_down(cx);
    status
}

/// Ends the calling thread's `java.lang.Thread`, waits for the program's other threads, and runs its shutdown hooks.
pub fn shut_down(cx: &mut Cx) {
    lifecycle::end(cx);
    lifecycle::wait_for_non_daemons(cx);
    if jni::attach_java_thread(cx, Some("DestroyJavaVM"), None, false)
        .and_then(|_| SHUTDOWN.call(cx, &[]))
        .is_err()
    {
        cx.print_exception();
    }
    print_exit_statistics();
}

/// Prints what is still to be said when the VM ends.
pub(crate) fn print_exit_statistics() {
    inspect::autopsy::print_outstanding();
    if vm().flags.print_string_table_statistics {
        Stream::Stdout.print(string_table::statistics());
    }
}

fn act(cx: &mut Cx) -> Result<u8> {
    let command_line = vm().command_line;
    crate::start_agents(cx)?;
    if vm().flags.management_server {
        inspect::commands::start_management_agent(cx)?;
    }
    if let Some(option) = &command_line.show_settings {
        let flags = vm().flags;
        let option = platform_string(cx, option)?;
        let [initial, max, stack] =
            [flags.initial_heap_size, flags.max_heap_size, flags.thread_stack_size].map(|size| size as i64);
        SHOW_SETTINGS.call(cx, args![TO_STDERR, option, initial, max, stack])?;
    }
    if let Some(stream) = command_line.show_version {
        PRINT_VERSION.call(cx, args![stream == Stream::Stderr])?;
    }
    match &command_line.action {
        Action::Run(program) => {
            let class = load_main(cx, program)?;
            call_main(cx, class, program)?;
        }
        Action::DryRun(program) => _ = load_main(cx, program)?,
        Action::ListModules => _ = LIST_MODULES.call(cx, &[])?,
        Action::DescribeModule(name) => {
            let name = platform_string(cx, name)?;
            DESCRIBE_MODULE.call(cx, args![name])?;
        }
        Action::Version
        | Action::ValidateModules
        | Action::MakeJdk(_)
        | Action::CacheFinish
        | Action::CacheInfo
        | Action::CacheClear
        | Action::Embedded => {}
        Action::Usage => {
            let usage = Exit::usage();
            usage.report();
            return Ok(usage.status);
        }
    }
    Ok(0)
}

/// A word of the command line, decoded as the platform's encoding says.
pub(crate) fn platform_string(cx: &mut Cx, word: &OsStr) -> Result<Handle> {
    if let Some(ascii) = word.to_str().filter(|word| word.is_ascii()) {
        return cx.new_string(ascii);
    }
    let bytes = cx.new_primitive_array(word.as_bytes())?;
    Ok(PLATFORM_STRING
        .call(cx, args![TO_STDERR, bytes])?
        .object()
        .expect("the helper exits rather than fail"))
}

fn load_main(cx: &mut Cx, program: &Program) -> Result<Class> {
    let what = platform_string(cx, &program.what)?;
    let mirror = LOAD_MAIN.call(cx, args![TO_STDERR, program.mode as i32, what])?.object();
    Ok(Class::of_mirror(cx.get(mirror.expect("the helper exits rather than fail"))))
}

/// Whether the `main` that the helper chose is static, and whether it takes the arguments.
fn main_kind(cx: &mut Cx) -> Result<(bool, bool)> {
    let helper = HELPER_CLASS.get(cx)?.mirror(cx);
    Ok(if IS_STATIC_MAIN.exists() {
        (helper.get(&IS_STATIC_MAIN), !helper.get(&NO_ARGUMENT_MAIN))
    } else if MAIN_TYPE.exists() {
        let kind = helper.get(&MAIN_TYPE);
        (kind & MAIN_NOT_STATIC == 0, kind & MAIN_WITHOUT_ARGUMENTS == 0)
    } else {
        (true, true)
    })
}

fn call_main(cx: &mut Cx, class: Class, program: &Program) -> Result<()> {
    let (is_static, takes_arguments) = main_kind(cx)?;
    let descriptor = if takes_arguments { "([Ljava/lang/String;)V" } else { "()V" };
    class.initialize(cx)?;
    let Some(main) = class.lookup_method(b"main", descriptor.as_bytes()) else {
        return throw!(cx, NoSuchMethodError, "main");
    };
    let mut arguments: Vec<Value> = Vec::new();
    if !is_static {
        let Some(constructor) = class.declared_method(b"<init>", b"()V") else {
            return throw!(cx, NoSuchMethodError, "<init>");
        };
        arguments.push(cx.construct(constructor, &[])?.into());
    }
    if takes_arguments {
        let words = cx.new_array_from(vm().classes().string, &program.arguments, |cx, word| {
            platform_string(cx, word).map(Some)
        })?;
        arguments.push(words.into());
    }
    cx.call(main, &arguments).map(drop)
}
