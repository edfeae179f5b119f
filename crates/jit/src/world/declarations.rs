//! Classes, methods and fields as the optimiser sees them.

use classfile::{FieldType, VmAnnotations};
use optimizer::intrinsic::Intrinsic;
use optimizer::ir::{Kind, Routine, SubtypeTest};
use optimizer::world::{ClassInfo, Code, Constancy, FieldInfo, Handler, MethodInfo, Parameter};
use runtime::exceptions::kinds;
use runtime::linking::foresight;
use runtime::loading::Loader;
use runtime::metaspace::{ClassKind, MethodKind};
use runtime::{Class, Cx, Field, KnownClass, Method, vm};

use super::{Ids, namespace};

static CLONEABLE: KnownClass = KnownClass::new("java/lang/Cloneable");

/// Packages of the JDK whose final fields are never changed behind the compiler's back.
const TRUSTED_PACKAGES: [&[u8]; 9] = [
    b"java/lang",
    b"java/lang/invoke",
    b"java/lang/reflect",
    b"sun/invoke",
    b"jdk/internal/reflect",
    b"jdk/internal/foreign",
    b"jdk/internal/foreign/layout",
    b"jdk/internal/vm/vector",
    b"jdk/incubator/vector",
];

pub(super) fn class(cx: &Cx, ids: &mut Ids, class: Class) -> ClassInfo {
    let is_concrete =
        class.kind == ClassKind::Instance && !class.flags.is_abstract() && !class.is_interface();
    let is_reference = is_concrete && class.shape.strength().is_some();
    let is_cloneable = CLONEABLE.loaded().is_some_and(|cloneable| class.is_subtype_of(cloneable));
    ClassInfo {
        is_interface: class.is_interface(),
        is_final: class.element().is_primitive() || class.element().flags.is_final(),
        has_finalizer: class.has_finalizer(),
        is_cloneable: is_cloneable && !is_reference && !class.has_finalizer(),
        instance_size: (is_concrete && class != vm().classes().class).then(|| class.shape.instance_size()),
        is_reference,
        element: class.component.and_then(|component| Kind::of(component.basic_type)),
        component: class.component.filter(|component| !component.is_primitive()).map(|c| ids.class(cx, c)),
        catches: Routine::CHECKS.map(|check| Some(exception_of(check)?.is_subtype_of(class))),
        test: match class.display_depth() {
            _ if class.is_array() => SubtypeTest::General,
            Some(depth) => SubtypeTest::Display(depth as u8),
            None => SubtypeTest::Secondary,
        },
    }
}

/// `None` until the boot has loaded it.
fn exception_of(check: Routine) -> Option<Class> {
    let kind = match check {
        Routine::ThrowNullPointer => &kinds::NullPointerException,
        Routine::ThrowIndexOutOfBounds => &kinds::ArrayIndexOutOfBoundsException,
        Routine::ThrowDivisionByZero => &kinds::ArithmeticException,
        Routine::ThrowClassCast => &kinds::ClassCastException,
        Routine::ThrowArrayStore => &kinds::ArrayStoreException,
        _ => unreachable!("{check:?} is no check"),
    };
    kind.loaded()
}

pub(super) fn method(cx: &Cx, ids: &mut Ids, method: Method) -> MethodInfo {
    let (holder, annotations) = (method.holder, method.annotations());
    let intrinsic = (holder.loader == Loader::BOOT && vm().flags.use_intrinsics)
        .then(|| Intrinsic::find(&holder.name, &method.name, &method.descriptor))
        .flatten();
    // Only the interpreter registers an object for finalization, so this constructor is never compiled.
    let is_object_constructor = holder == vm().classes().object && method.is_constructor();
    let receiver =
        Parameter { kind: Kind::Ref, class: (!holder.is_interface()).then(|| ids.class(cx, holder)) };
    let mut parameters: Vec<_> = (!method.is_static()).then_some(receiver).into_iter().collect();
    parameters.extend(method.signature().parameters().filter_map(|ty| declared(cx, ids, holder, ty)));
    let (commands, name) = (&vm().command_line.compile_commands, method.full_name());
    MethodInfo {
        holder: ids.class(cx, holder),
        parameters,
        result: declared(cx, ids, holder, method.signature().return_type()),
        code: (method.kind == MethodKind::Bytecode && !is_object_constructor).then(|| code(method)),
        is_static: method.is_static(),
        is_synchronized: method.flags.is_synchronized(),
        force_inline: annotations.contains(VmAnnotations::FORCE_INLINE) || commands.force_inlining(name),
        dont_inline: method.runs_privileged_action()
            || annotations.contains(VmAnnotations::DONT_INLINE)
            || commands.forbid_inlining(name),
        is_scoped: annotations.contains(VmAnnotations::SCOPED),
        is_caller_sensitive: annotations.contains(VmAnnotations::CALLER_SENSITIVE),
        is_call_plumbing: method.is_call_plumbing(),
        intrinsic,
    }
}

fn code(method: Method) -> Code {
    let code = method.code().expect("the method has bytecode");
    let handlers = code.handlers().map(|handler| Handler {
        start: handler.start as u16,
        end: handler.end as u16,
        target: handler.target as u16,
        catch_type: handler.catch_type.unwrap_or(0),
    });
    Code {
        bytes: code.bytes().to_vec(),
        max_locals: code.max_locals(),
        max_stack: code.max_stack(),
        handlers: handlers.collect(),
    }
}

/// A type that `user` names in a descriptor; `None` for `void`.
fn declared(cx: &Cx, ids: &mut Ids, user: Class, ty: FieldType<'_>) -> Option<Parameter> {
    let class = ty
        .class_name()
        .filter(|&name| name != b"java/lang/Object")
        .and_then(|name| namespace(user, ty.element().class_name().unwrap_or(name)).find_loaded(name));
    // The verifier lets any object pass for an interface.
    let class = class.filter(|class| !class.element().is_interface());
    Some(Parameter { kind: Kind::of(ty.basic)?, class: class.map(|class| ids.class(cx, class)) })
}

pub(super) fn field(cx: &Cx, ids: &mut Ids, field: Field) -> FieldInfo {
    FieldInfo {
        holder: ids.class(cx, field.holder),
        offset: field.offset,
        ty: declared(cx, ids, field.holder, FieldType::new(&field.descriptor)).expect("no field is void"),
        is_volatile: field.flags.is_volatile(),
        is_final: field.flags.is_final(),
        constancy: constancy(field),
    }
}

pub(super) fn constancy(field: Field) -> Constancy {
    let holder = field.holder;
    let is_of_jdk = holder.loader == Loader::BOOT;
    let is_trusted_by_jdk = || {
        let is_updater =
            holder.name.starts_with(b"java/util/concurrent/atomic/") && holder.name.ends_with(b"Impl");
        is_of_jdk && field.flags.is_final() && (is_updater || TRUSTED_PACKAGES.contains(&holder.package()))
    };
    if is_of_jdk && holder.name == "java/lang/invoke/CallSite" && field.name == "target" {
        Constancy::CallSiteTarget
    } else if is_of_jdk
        && holder.name == "java/lang/System"
        && matches!(field.name.bytes(), b"in" | b"out" | b"err")
        || runtime::image::is_per_run(field)
    {
        Constancy::Mutable
    } else if field.annotations().contains(VmAnnotations::STABLE) {
        Constancy::Stable(FieldType::new(&field.descriptor).dimensions() as u8)
    } else if (field.is_trusted_final() || is_trusted_by_jdk()) && !foresight::may_be_reassigned(field) {
        Constancy::Final
    } else {
        Constancy::Mutable
    }
}
