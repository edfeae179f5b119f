//! `com.sun.management.internal.DiagnosticCommandImpl` and `HotSpotDiagnostic`: commands and heap dumps over JMX.

use std::path::Path;

use inspect::commands::{self, Access, Command, Failure, Parameter};
use inspect::hprof;
use runtime::{Cx, Handle, KnownClass, KnownMethod, Raw, Result, Thrown, args, throw, vm};

use crate::builtin::{Unused, natives, nothing};

const COMMAND_INFO: &str = "com/sun/management/internal/DiagnosticCommandInfo";
const ARGUMENT_INFO: &str = "com/sun/management/internal/DiagnosticCommandArgumentInfo";

/// The bean may be served to other machines, so it has no command that writes a file or opens a port.
const ACCESS: Access = Access::Control;

static COMMAND_INFO_CLASS: KnownClass = KnownClass::new(COMMAND_INFO);
static ARGUMENT_INFO_CLASS: KnownClass = KnownClass::new(ARGUMENT_INFO);
/// Each release has one of these two. The second is for those with a security manager.
static NEW_COMMAND_INFO: KnownMethod = KnownMethod::new(
    COMMAND_INFO,
    "<init>",
    "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V",
);
static NEW_GUARDED_COMMAND_INFO: KnownMethod = KnownMethod::new(
    COMMAND_INFO,
    "<init>",
    "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;\
     Ljava/lang/String;ZLjava/util/List;)V",
);
static NEW_ARGUMENT_INFO: KnownMethod = KnownMethod::new(
    ARGUMENT_INFO,
    "<init>",
    "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V",
);
static AS_LIST: KnownMethod =
    KnownMethod::new("java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;");

natives! {
    "com/sun/management/internal/DiagnosticCommandImpl" {
        // The notification says that the set of commands has changed, which it never does.
        "setNotificationEnabled(Z)V" => nothing,
        "getDiagnosticCommands()[Ljava/lang/String;" => names,
        "getDiagnosticCommandInfo([Ljava/lang/String;)[Lcom/sun/management/internal/DiagnosticCommandInfo;" => describe_all,
        "executeDiagnosticCommand(Ljava/lang/String;)Ljava/lang/String;" => execute,
    }
    "com/sun/management/internal/HotSpotDiagnostic" {
        "dumpHeap0(Ljava/lang/String;Z)V" => dump_heap,
    }
}

fn names(cx: &mut Cx) -> Result<Handle> {
    cx.new_array_from(vm().classes().string, commands::all(ACCESS), |cx, it| cx.new_string(it.name).map(Some))
}

fn describe_all(cx: &mut Cx, _this: Unused, names: Handle) -> Result<Handle> {
    let names: Vec<_> = cx.get(names).references().flatten().map(Raw::to_rust_string).collect();
    let class = COMMAND_INFO_CLASS.get(cx)?;
    cx.new_array_from(class, names, |cx, name| {
        let command = commands::find(&name, ACCESS).or_else(|failure| throw_for(cx, failure))?;
        describe(cx, command).map(Some)
    })
}

fn describe(cx: &mut Cx, command: &Command) -> Result<Handle> {
    let (class, mut positions) = (ARGUMENT_INFO_CLASS.get(cx)?, 0..);
    let parameters = cx.new_array_from(class, command.parameters, |cx, parameter| {
        let position = if parameter.is_option { None } else { positions.next() };
        describe_parameter(cx, parameter, position.unwrap_or(-1)).map(Some)
    })?;
    let (parameters, is_enabled) = (AS_LIST.call(cx, args![parameters])?.object(), true);
    let (name, description, impact) =
        (cx.new_string(command.name)?, cx.new_string(command.description)?, cx.new_string(command.impact)?);
    if NEW_COMMAND_INFO.find(cx)?.is_some() {
        return NEW_COMMAND_INFO.construct(cx, args![name, description, impact, is_enabled, parameters]);
    }
    let class = cx.new_string("java.lang.management.ManagementPermission")?;
    let permission = cx.new_string(if command.access == Access::Monitor { "monitor" } else { "control" })?;
    NEW_GUARDED_COMMAND_INFO
        .construct(cx, args![name, description, impact, class, permission, None, is_enabled, parameters])
}

fn describe_parameter(cx: &mut Cx, parameter: &Parameter, position: i32) -> Result<Handle> {
    let &Parameter { name, description, kind, is_option, is_required } = parameter;
    let (name, description, ty) =
        (cx.new_string(name)?, cx.new_string(description)?, cx.new_string(&kind.to_string())?);
    let (default, is_multiple) = (None, false);
    NEW_ARGUMENT_INFO
        .construct(cx, args![name, description, ty, default, is_required, is_option, is_multiple, position])
}

fn execute(cx: &mut Cx, _this: Unused, line: Handle) -> Result<Handle> {
    let line = cx.get(line).to_rust_string();
    let output = commands::execute(cx, &line, ACCESS).or_else(|failure| throw_for(cx, failure))?;
    cx.new_string(&output)
}

fn throw_for<T>(cx: &mut Cx, failure: Failure) -> Result<T> {
    match failure {
        Failure::Refused(reason) => throw!(cx, IllegalArgumentException, "{reason}"),
        Failure::Thrown => Err(Thrown),
    }
}

fn dump_heap(cx: &mut Cx, _this: Unused, path: Handle, live: bool) -> Result<()> {
    let path = cx.get(path).to_rust_string();
    match hprof::dump(cx, Path::new(&path), hprof::Options { live, ..Default::default() }) {
        Ok(_) => Ok(()),
        Err(error) => throw!(cx, IOException, "{path}: {error}"),
    }
}
