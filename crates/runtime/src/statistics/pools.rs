//! The memory pools: the areas whose use the VM reports one by one.

use std::ops::Index;

use heap::SpaceUsage;
use os::Account;
use parking_lot::Mutex;

use crate::vm;

/// A memory pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    /// Compiled code.
    Code,
    /// Class metadata.
    Metaspace,
    /// Eden.
    Eden,
    /// The occupied survivor space.
    Survivor,
    /// The old generation.
    Old,
}

/// The bytes of a pool: `used <= committed <= max`.
#[derive(Clone, Copy, Debug, Default)]
pub struct PoolUsage {
    /// In use.
    pub used: usize,
    /// Usable without growing.
    pub committed: usize,
    /// The limit, if there is one.
    pub max: Option<usize>,
}

/// The usage of every pool at one time.
#[derive(Clone, Copy, Debug)]
pub struct Pools([PoolUsage; Pool::ALL.len()]);

/// The usage of each pool when it was last seen at its fullest. Pools only shrink in a collection or when
/// code is swept, so it is enough to look before each of those, and when asked.
static PEAKS: Mutex<Pools> = Mutex::new(Pools::EMPTY);
static INITIAL: Mutex<Pools> = Mutex::new(Pools::EMPTY);

impl Pool {
    /// Every pool. A pool's place here is its value `as usize`.
    pub const ALL: [Self; 5] = [Self::Code, Self::Metaspace, Self::Eden, Self::Survivor, Self::Old];

    /// Whether it is a part of the Java heap.
    pub fn is_heap(self) -> bool {
        !matches!(self, Self::Code | Self::Metaspace)
    }

    /// Its usage now.
    pub fn usage(self) -> PoolUsage {
        let vm = vm();
        let bounded = |SpaceUsage { used, committed, max }| PoolUsage::new(used, committed, Some(max));
        match self {
            Self::Code => bounded(vm.compiler.map(|compiler| compiler.code_usage()).unwrap_or_default()),
            Self::Metaspace => {
                let limit = Some(vm.flags.max_metaspace_size).filter(|&limit| limit != 0);
                let committed = Account::Metaspace.bytes().saturating_sub(vm.metaspace.used_by_boot_loader());
                PoolUsage::new(vm.metaspace.used(), committed, limit)
            }
            Self::Eden => bounded(vm.heap.usage().eden),
            Self::Survivor => bounded(vm.heap.usage().survivor),
            Self::Old => bounded(vm.heap.usage().old),
        }
    }

    /// The bytes that it had committed when the VM started.
    pub fn initial_size(self) -> usize {
        INITIAL.lock()[self].committed
    }

    /// Its highest usage since the VM started, or since [`reset_peak`](Self::reset_peak).
    pub fn peak(self) -> PoolUsage {
        Pools::sample();
        PEAKS.lock()[self]
    }

    /// Makes its present usage the peak.
    pub fn reset_peak(self) {
        PEAKS.lock().0[self as usize] = self.usage();
    }
}

impl PoolUsage {
    /// The figures are read one by one while other threads allocate, so they are put back in order.
    fn new(used: usize, committed: usize, max: Option<usize>) -> Self {
        let committed = committed.max(used).min(max.unwrap_or(usize::MAX));
        Self { used: used.min(committed), committed, max }
    }
}

impl Pools {
    const EMPTY: Self = Self([PoolUsage { used: 0, committed: 0, max: None }; Pool::ALL.len()]);

    /// The usage now, which also raises the peaks.
    pub fn sample() -> Self {
        let now = Self(Pool::ALL.map(Pool::usage));
        for (peak, usage) in PEAKS.lock().0.iter_mut().zip(now.0) {
            if usage.used >= peak.used {
                *peak = usage;
            }
        }
        now
    }

    pub(crate) fn record_initial_sizes() {
        *INITIAL.lock() = Self::sample();
    }
}

impl Index<Pool> for Pools {
    type Output = PoolUsage;

    fn index(&self, pool: Pool) -> &PoolUsage {
        &self.0[pool as usize]
    }
}
