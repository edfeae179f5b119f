//! `sun.management.MemoryImpl`: the totals, and the making of the pools' and managers' beans.

use runtime::statistics::{Pool, PoolUsage};
use runtime::{Cx, Handle, KnownClass, KnownMethod, Raw, Result, args, vm};

use super::memory_manager::Manager;
use super::{UNDEFINED, memory_pool};
use crate::builtin::{Unused, natives};

const MEMORY: &str = "sun/management/MemoryImpl";

pub(super) static POOL_BEAN: KnownClass = KnownClass::new("java/lang/management/MemoryPoolMXBean");
pub(super) static MANAGER_BEAN: KnownClass = KnownClass::new("java/lang/management/MemoryManagerMXBean");
static NEW_USAGE: KnownMethod = KnownMethod::new("java/lang/management/MemoryUsage", "<init>", "(JJJJ)V");
/// These two keep what the natives return, so that each pool and manager has one bean.
static POOLS: KnownMethod =
    KnownMethod::new(MEMORY, "getMemoryPools", "()[Ljava/lang/management/MemoryPoolMXBean;");
static MANAGERS: KnownMethod =
    KnownMethod::new(MEMORY, "getMemoryManagers", "()[Ljava/lang/management/MemoryManagerMXBean;");

natives! {
    "sun/management/MemoryImpl" {
        "getMemoryUsage0(Z)Ljava/lang/management/MemoryUsage;" => total_usage,
        "getMemoryPools0()[Ljava/lang/management/MemoryPoolMXBean;" => new_pools,
        "getMemoryManagers0()[Ljava/lang/management/MemoryManagerMXBean;" => new_managers,
        "setVerboseGC(Z)V" => |_: &mut Cx, _this: Unused, on: bool| vm().flags.print_gc.turn(on),
    }
}

fn total_usage(cx: &mut Cx, _this: Unused, of_heap: bool) -> Result<Handle> {
    let (mut initial, mut total) = (0, PoolUsage { max: Some(0), ..PoolUsage::default() });
    for pool in Pool::ALL.into_iter().filter(|pool| pool.is_heap() == of_heap) {
        let usage = pool.usage();
        initial += pool.initial_size();
        total.used += usage.used;
        total.committed += usage.committed;
        total.max = total.max.zip(usage.max).map(|(sum, max)| sum.saturating_add(max));
    }
    new_usage(cx, initial, total)
}

/// A `MemoryUsage`.
pub(super) fn new_usage(cx: &mut Cx, initial: usize, usage: PoolUsage) -> Result<Handle> {
    let max = usage.max.and_then(|max| i64::try_from(max).ok()).unwrap_or(UNDEFINED);
    NEW_USAGE.construct(cx, args![initial as i64, usage.used as i64, usage.committed as i64, max])
}

fn new_pools(cx: &mut Cx) -> Result<Handle> {
    let class = POOL_BEAN.get(cx)?;
    cx.new_array_from(class, Pool::ALL, memory_pool::new_bean)
}

fn new_managers(cx: &mut Cx) -> Result<Handle> {
    let class = MANAGER_BEAN.get(cx)?;
    cx.new_array_from(class, Manager::ALL, |cx, manager| manager.new_bean(cx))
}

/// The pool's `MemoryPoolMXBean`.
pub(super) fn pool_bean(cx: &mut Cx, pool: Pool) -> Result<Option<Handle>> {
    element_of(cx, &POOLS, pool as usize)
}

/// The manager's `MemoryManagerMXBean`.
pub(super) fn manager_bean(cx: &mut Cx, manager: Manager) -> Result<Option<Handle>> {
    element_of(cx, &MANAGERS, manager as usize)
}

fn element_of(cx: &mut Cx, getter: &KnownMethod, index: usize) -> Result<Option<Handle>> {
    let beans = getter.call(cx, &[])?.object();
    Ok(cx.root_nullable(beans.and_then(|beans| cx.get(beans).element(index))))
}

/// The one of `candidates` whose name is the `String` in a bean's field.
pub(super) fn named<T: Copy>(name: Option<Raw<'_>>, candidates: &[T], name_of: fn(T) -> &'static str) -> T {
    let name = name.expect("a bean has a name");
    let found = candidates.iter().copied().find(|&it| name.string_units().eq(name_of(it).encode_utf16()));
    found.expect("the VM made the bean")
}
