//! `sun.management.MemoryPoolImpl`.

use runtime::statistics::{Pool, PoolUsage, collections};
use runtime::{Cx, Global, Handle, KnownField, KnownMethod, Object, Result, args};

use super::memory_manager::Manager;
use super::notifications::{self, Event, Gauge};
use super::{UNDEFINED, memory};
use crate::builtin::natives;

static NAME: KnownField<Object> = KnownField::new("sun/management/MemoryPoolImpl", "name");
static CREATE: KnownMethod = KnownMethod::new(
    "sun/management/ManagementFactoryHelper",
    "createMemoryPool",
    "(Ljava/lang/String;ZJJ)Ljava/lang/management/MemoryPoolMXBean;",
);

natives! {
    "sun/management/MemoryPoolImpl" {
        "getUsage0()Ljava/lang/management/MemoryUsage;" => usage,
        "getPeakUsage0()Ljava/lang/management/MemoryUsage;" => peak_usage,
        "getCollectionUsage0()Ljava/lang/management/MemoryUsage;" => collection_usage,
        "resetPeakUsage0()V" => |cx: &mut Cx, this: Handle| pool_of(cx, this).reset_peak(),
        "getMemoryManagers0()[Ljava/lang/management/MemoryManagerMXBean;" => managers,
        "setPoolUsageSensor(Lsun/management/Sensor;)V" => set_sensor(Gauge::Usage),
        "setPoolCollectionSensor(Lsun/management/Sensor;)V" => set_sensor(Gauge::AfterCollection),
        "setUsageThreshold0(JJ)V" => set_threshold(Gauge::Usage),
        "setCollectionThreshold0(JJ)V" => set_threshold(Gauge::AfterCollection),
    }
}

/// The pool's name under HotSpot's Serial collector, which is what monitoring libraries match on.
fn name(pool: Pool) -> &'static str {
    match pool {
        Pool::Code => "CodeCache",
        Pool::Metaspace => "Metaspace",
        Pool::Eden => "Eden Space",
        Pool::Survivor => "Survivor Space",
        Pool::Old => "Tenured Gen",
    }
}

fn pool_of(cx: &Cx, bean: Handle) -> Pool {
    memory::named(cx.get(bean).get_ref(&NAME), &Pool::ALL, name)
}

pub(super) fn new_bean(cx: &mut Cx, pool: Pool) -> Result<Option<Handle>> {
    let threshold = |is_supported| if is_supported { 0 } else { UNDEFINED };
    // A young space fills up all the time, so a threshold on its usage would say nothing.
    let on_usage = threshold(!matches!(pool, Pool::Eden | Pool::Survivor));
    let name = cx.new_string(name(pool))?;
    Ok(CREATE.call(cx, args![name, pool.is_heap(), on_usage, threshold(pool.is_heap())])?.object())
}

/// A `MemoryUsage` of the pool.
pub(super) fn new_usage(cx: &mut Cx, pool: Pool, usage: PoolUsage) -> Result<Handle> {
    memory::new_usage(cx, pool.initial_size(), usage)
}

fn usage(cx: &mut Cx, this: Handle) -> Result<Handle> {
    let pool = pool_of(cx, this);
    new_usage(cx, pool, pool.usage())
}

fn peak_usage(cx: &mut Cx, this: Handle) -> Result<Handle> {
    let pool = pool_of(cx, this);
    new_usage(cx, pool, pool.peak())
}

fn collection_usage(cx: &mut Cx, this: Handle) -> Result<Option<Handle>> {
    let pool = pool_of(cx, this);
    let never_collected = || PoolUsage { max: pool.usage().max, ..PoolUsage::default() };
    let usage = collections::latest_of(pool).map_or_else(never_collected, |report| report.after[pool]);
    pool.is_heap().then(|| new_usage(cx, pool, usage)).transpose()
}

fn managers(cx: &mut Cx, this: Handle) -> Result<Handle> {
    let (pool, class) = (pool_of(cx, this), memory::MANAGER_BEAN.get(cx)?);
    let managers: Vec<_> = Manager::ALL.into_iter().filter(|manager| manager.manages(pool)).collect();
    cx.new_array_from(class, managers, memory::manager_bean)
}

fn set_sensor(gauge: Gauge) -> impl FnOnce(&mut Cx, Handle, Handle) -> Result<()> {
    move |cx, this, sensor| {
        let event = Event::Sensor(pool_of(cx, this), gauge, Global::new(cx.get(sensor)));
        notifications::send(cx, event)
    }
}

fn set_threshold(gauge: Gauge) -> impl FnOnce(&mut Cx, Handle, i64, i64) -> Result<()> {
    move |cx, this, _previous, bytes| {
        notifications::send(cx, Event::Threshold(pool_of(cx, this), gauge, bytes as usize))
    }
}
