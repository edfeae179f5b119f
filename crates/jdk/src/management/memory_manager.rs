//! `sun.management.MemoryManagerImpl`, and its subclasses for collectors.

use heap::{Collection, Statistics};
use runtime::loading::Loader;
use runtime::statistics::{Pool, collections};
use runtime::{Cx, Handle, KnownField, KnownMethod, Object, Result, args, vm};

use super::notifications::{self, Event};
use super::{memory, millis};
use crate::builtin::{Unused, natives};

const MANAGER: &str = "sun/management/MemoryManagerImpl";
pub(super) const EXTENDED_COLLECTOR: &str = "com/sun/management/internal/GarbageCollectorExtImpl";

static NAME: KnownField<Object> = KnownField::new(MANAGER, "name");
static NEW_MANAGER: KnownMethod = constructor(MANAGER);
static NEW_COLLECTOR: KnownMethod = constructor("sun/management/GarbageCollectorImpl");
static NEW_EXTENDED_COLLECTOR: KnownMethod = constructor(EXTENDED_COLLECTOR);

const fn constructor(class: &'static str) -> KnownMethod {
    KnownMethod::new(class, "<init>", "(Ljava/lang/String;)V")
}

natives! {
    "sun/management/MemoryManagerImpl" {
        "getMemoryPools0()[Ljava/lang/management/MemoryPoolMXBean;" => pools,
    }
    "sun/management/GarbageCollectorImpl" {
        "getCollectionCount()J" => |cx: &mut Cx, this: Handle| statistics(cx, this).count as i64,
        "getCollectionTime()J" => |cx: &mut Cx, this: Handle| millis(statistics(cx, this).time),
    }
    "com/sun/management/internal/GarbageCollectorExtImpl" {
        "setNotificationEnabled(Lcom/sun/management/GarbageCollectorMXBean;Z)V" => set_notifying,
    }
}

/// What frees the memory of some pools.
#[derive(Clone, Copy)]
pub(super) enum Manager {
    Code,
    Metaspace,
    MinorCollector,
    FullCollector,
}

impl Manager {
    /// Every manager. A manager's place here is its value `as usize`.
    pub const ALL: [Self; 4] = [Self::Code, Self::Metaspace, Self::MinorCollector, Self::FullCollector];

    pub fn running(kind: Collection) -> Self {
        if kind == Collection::Minor { Self::MinorCollector } else { Self::FullCollector }
    }

    fn of(cx: &Cx, bean: Handle) -> Self {
        memory::named(cx.get(bean).get_ref(&NAME), &Self::ALL, Self::name)
    }

    /// Its name under HotSpot's Serial collector, which is what monitoring libraries match on.
    pub fn name(self) -> &'static str {
        match self {
            Self::Code => "CodeCacheManager",
            Self::Metaspace => "Metaspace Manager",
            Self::MinorCollector => "Copy",
            Self::FullCollector => "MarkSweepCompact",
        }
    }

    fn collection(self) -> Option<Collection> {
        match self {
            Self::Code | Self::Metaspace => None,
            Self::MinorCollector => Some(Collection::Minor),
            Self::FullCollector => Some(Collection::Full),
        }
    }

    pub fn manages(self, pool: Pool) -> bool {
        matches!((self, pool), (Self::Code, Pool::Code) | (Self::Metaspace, Pool::Metaspace))
            || self.collection().is_some_and(|kind| collections::collects(kind, pool))
    }

    pub fn new_bean(self, cx: &mut Cx) -> Result<Option<Handle>> {
        let constructor = match self.collection() {
            None => &NEW_MANAGER,
            // The module `jdk.management` is optional.
            Some(_) if Loader::BOOT.try_load(cx, EXTENDED_COLLECTOR.as_bytes())?.is_none() => &NEW_COLLECTOR,
            Some(_) => &NEW_EXTENDED_COLLECTOR,
        };
        let name = cx.new_string(self.name())?;
        constructor.construct(cx, args![name]).map(Some)
    }
}

/// The kind of collection that a `GarbageCollectorMXBean` stands for.
pub(super) fn collection_of(cx: &Cx, bean: Handle) -> Collection {
    Manager::of(cx, bean).collection().expect("the bean is a collector's")
}

fn pools(cx: &mut Cx, this: Handle) -> Result<Handle> {
    let (manager, class) = (Manager::of(cx, this), memory::POOL_BEAN.get(cx)?);
    let pools: Vec<_> = Pool::ALL.into_iter().filter(|&pool| manager.manages(pool)).collect();
    cx.new_array_from(class, pools, memory::pool_bean)
}

fn statistics(cx: &Cx, bean: Handle) -> Statistics {
    vm().heap.statistics(collection_of(cx, bean))
}

fn set_notifying(cx: &mut Cx, _this: Unused, bean: Handle, on: bool) -> Result<()> {
    notifications::send(cx, Event::Listening(collection_of(cx, bean), on))
}
