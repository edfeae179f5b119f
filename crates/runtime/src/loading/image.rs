//! What class loading keeps outside the metaspace, as a boot image stores it.

use std::mem::take;
use std::sync::atomic::Ordering::Relaxed;

use serde::{Deserialize, Serialize};

use super::{CoreClasses, arrays, constraints, define, fingerprint, loader, unloading};
use crate::logging::{Level, TagSet, log};
use crate::{Class, statistics, vm};

#[derive(Serialize, Deserialize)]
pub(crate) struct Saved {
    loaders: loader::Saved,
    constraints: constraints::Groups,
    core: CoreClasses,
    primitives: [Option<Class>; arrays::PRIMITIVES.len()],
    loaded: Vec<Class>,
    fingerprints: fingerprint::Table,
    hidden_serial: u64,
    loaded_count: u64,
}

impl Saved {
    /// Takes the tables away. Every loaded class is permanent.
    pub fn take() -> Self {
        Self {
            loaders: loader::Saved::take(),
            constraints: take(&mut constraints::GROUPS.lock()),
            core: vm().classes().clone(),
            primitives: arrays::PRIMITIVES.each_ref().map(|class| class.load()),
            loaded: take(&mut unloading::PERMANENT.lock()),
            fingerprints: take(&mut fingerprint::TABLE.lock()),
            hidden_serial: define::HIDDEN_SERIAL.load(Relaxed),
            loaded_count: statistics::classes::loaded() - statistics::classes::unloaded(),
        }
    }

    pub fn restore(self) {
        if vm().log.shows(TagSet::ClassLoad, Level::Info) {
            for class in self.loaded.iter().filter(|class| class.try_body().is_some()) {
                log!(Info, ClassLoad, "{class} source: boot image");
            }
        }
        self.loaders.restore();
        *constraints::GROUPS.lock() = self.constraints;
        vm().core_classes.get_or_init(|| self.core);
        arrays::PRIMITIVES.iter().zip(self.primitives).for_each(|(cell, class)| cell.store(class));
        *unloading::PERMANENT.lock() = self.loaded;
        *fingerprint::TABLE.lock() = self.fingerprints;
        define::HIDDEN_SERIAL.store(self.hidden_serial, Relaxed);
        statistics::classes::start_at(self.loaded_count);
    }
}
