//! Calls and constants that the class library links: `invokedynamic`, dynamic constants, and calls of
//! signature-polymorphic methods. A linked call is a static adapter and an *appendix* to pass to it.

use std::sync::atomic::AtomicU64;

use classfile::{DynamicRef, FieldType, ReferenceKind};
use parking_lot::Mutex;

use super::handles::{self, NATIVES};
use super::pool::{CallKind, Callee, PoolEntry, RETAINED};
use crate::metaspace::Meta;
use crate::{Class, Cx, Handle, KnownMethod, Method, Result, Value, args, throw, vm};

/// An upcall that takes the index of the pool entry in some releases, and not in others.
struct Upcall {
    indexed: KnownMethod,
    plain: KnownMethod,
}

macro_rules! upcall {
    ($name:literal, $rest:literal) => {{
        macro_rules! method {
            ($index:literal) => {{
                let descriptor = concat!(
                    "(Ljava/lang/Object;",
                    $index,
                    "Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;",
                    $rest
                );
                KnownMethod::new(NATIVES, $name, descriptor)
            }};
        }
        Upcall { indexed: method!("I"), plain: method!("") }
    }};
}

static LINK_CALL_SITE: Upcall = upcall!("linkCallSite", "[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;");
static LINK_CONSTANT: Upcall = upcall!("linkDynamicConstant", ")Ljava/lang/Object;");
static LINK_METHOD: KnownMethod = KnownMethod::new(
    NATIVES,
    "linkMethod",
    "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;",
);

/// Adding a site is brief and rare, so all lists share one lock.
static SITE_WRITER: Mutex<()> = Mutex::new(());

/// One `invokedynamic` instruction. Each is linked by itself, so a pool entry heads a list of them.
struct Site {
    entry: AtomicU64,
    method: Method,
    bci: u32,
    next: Option<Meta<Site>>,
}

#[inline]
fn sites(head: PoolEntry) -> impl Iterator<Item = Meta<Site>> {
    std::iter::successors(head.pointer::<Site>(), |site| site.next)
}

/// The method, bytecode index and entry of each site of a pool entry that is linked.
pub(super) fn linked_sites(head: PoolEntry) -> impl Iterator<Item = (Method, u32, PoolEntry)> {
    sites(head)
        .map(|site| (site.method, site.bci, PoolEntry::load(&site.entry)))
        .filter(|site| site.2.is_resolved())
}

#[inline]
fn find_site(method: Method, bci: u32, head: PoolEntry) -> Option<Meta<Site>> {
    sites(head).find(|site| site.bci == bci && site.method == method)
}

/// What the `invokedynamic` at `bci` has been linked to; `head` is its pool entry.
#[inline]
pub fn linked_call_site(method: Method, bci: u32, head: PoolEntry) -> Option<Callee> {
    PoolEntry::load(&find_site(method, bci, head)?.entry).callee(CallKind::Static)
}

/// The entry of the `invokedynamic` at `bci`, whose pool index is `index`.
pub(super) fn site_cell(method: Method, bci: u32, index: u16) -> &'static AtomicU64 {
    let class = method.holder;
    let _writer = SITE_WRITER.lock();
    let head = class.pool_entry(index);
    let site = find_site(method, bci, head).unwrap_or_else(|| {
        let site = class.arena.store(Site { entry: AtomicU64::new(0), method, bci, next: head.pointer() });
        class.pool_cell(index).store(site.address().into(), std::sync::atomic::Ordering::Release);
        site
    });
    &site.get().entry
}

/// Links the `invokedynamic` at `bci`, whose pool index is `index`.
pub fn resolve_call_site(cx: &mut Cx, method: Method, bci: u32, index: u16) -> Result<Callee> {
    let class = method.holder;
    let entry = class.resolve_once(cx, index, site_cell(method, bci, index), |cx| {
        let dynamic = class.body().pool().dynamic(index);
        link(cx, class, CallKind::Static, |cx, appendix| {
            bootstrap(cx, &LINK_CALL_SITE, class, index, dynamic, Some(appendix))
        })
    })?;
    Ok(entry.callee(CallKind::Static).expect("the site is linked"))
}

/// Links a call of `MethodHandle.invoke` or one of its kin.
pub(super) fn link_polymorphic(
    cx: &mut Cx,
    caller: Class,
    declaration: Method,
    descriptor: &[u8],
) -> Result<PoolEntry> {
    let ty = caller.method_type(cx, descriptor)?;
    let name = cx.intern_text(&declaration.name)?;
    link(cx, caller, CallKind::Virtual, |cx, appendix| {
        let (caller, holder, kind) =
            (caller.root(cx), declaration.holder.root(cx), ReferenceKind::InvokeVirtual as i32);
        Ok(LINK_METHOD.call(cx, args![caller, kind, holder, name, ty, appendix])?.object())
    })
}

/// `upcall` returns the adapter's `MemberName`, and leaves any appendix in the array that it is given.
fn link(
    cx: &mut Cx,
    caller: Class,
    kind: CallKind,
    upcall: impl FnOnce(&mut Cx, Handle) -> Result<Option<Handle>>,
) -> Result<PoolEntry> {
    let result = cx.new_array_of(vm().classes().object, 1)?;
    let Some(adapter) = upcall(cx, result)?.and_then(|member| handles::target_of(cx.get(member))) else {
        return throw!(cx, LinkageError, "the class library linked a call in {caller} to no method");
    };
    adapter.holder.initialize(cx)?;
    caller.keep_alive(cx, adapter.holder)?;
    Ok(match cx.root_nullable(cx.get(result).element(0)) {
        None => PoolEntry::new(adapter.address(), kind.bit(), 0),
        appendix => PoolEntry::new(adapter.address(), kind.bit() | RETAINED, caller.retain(cx, appendix)?),
    })
}

pub(super) fn bootstrap_constant(
    cx: &mut Cx,
    class: Class,
    index: u16,
    dynamic: DynamicRef<'_>,
) -> Result<Option<Handle>> {
    bootstrap(cx, &LINK_CONSTANT, class, index, dynamic, None)
}

/// Has the class library run a bootstrap method. Only a call site has an `appendix`.
fn bootstrap(
    cx: &mut Cx,
    upcall: &Upcall,
    class: Class,
    index: u16,
    dynamic: DynamicRef<'_>,
    appendix: Option<Handle>,
) -> Result<Option<Handle>> {
    let specifier = class.body().bootstrap_method(dynamic.bootstrap_index);
    let method = class.resolve_boxed(cx, specifier.handle_index)?;
    let name = cx.intern_text(&dynamic.name)?;
    let ty = match appendix {
        Some(_) => class.method_type(cx, &dynamic.descriptor)?,
        None => class.resolve_type(cx, FieldType::new(&dynamic.descriptor))?.root(cx),
    };
    let array = cx.new_array_from(vm().classes().object, specifier.arguments, |cx, index| {
        class.resolve_boxed(cx, index)
    })?;
    // The library takes null for no arguments, and a lone one as itself unless that would be ambiguous.
    let statics = match cx.get(array).length() {
        0 => None,
        1 => Some(
            cx.get(array)
                .element(0)
                .filter(|lone| !lone.class().is_array())
                .map_or(array, |lone| cx.root(lone)),
        ),
        _ => Some(array),
    };
    let mut arguments: Vec<Value> = args![class.root(cx), method, name, ty, statics].into();
    arguments.extend(appendix.map(Value::from));
    if upcall.plain.find(cx)?.is_some() {
        return Ok(upcall.plain.call(cx, &arguments)?.object());
    }
    arguments.insert(1, i32::from(index).into());
    Ok(upcall.indexed.call(cx, &arguments)?.object())
}
