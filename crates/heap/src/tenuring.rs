//! When survivors are promoted.

use crate::Config;
use crate::object::Header;

/// The bytes of each age that a minor collection copied to the survivor.
pub(crate) type AgeTable = [usize; Header::MAX_AGE as usize + 1];

/// What a minor collection copied to the survivor space.
#[derive(Clone, Copy, Debug, Default)]
pub struct Survivors {
    /// The bytes of each age.
    pub bytes_by_age: AgeTable,
    /// The bytes above which the tenuring threshold falls.
    pub desired_size: usize,
}

pub(crate) struct Tenuring {
    /// Those that the threshold was last adapted to.
    pub survivors: Survivors,
    threshold: u8,
    max_threshold: u8,
    target_percent: usize,
}

impl Tenuring {
    pub fn new(config: &Config) -> Self {
        let max_threshold = config.max_tenuring_threshold.min(Header::MAX_AGE);
        let threshold = config.initial_tenuring_threshold.min(max_threshold);
        Self {
            survivors: Survivors::default(),
            threshold,
            max_threshold,
            target_percent: config.target_survivor_ratio,
        }
    }

    /// Objects of this age or more are promoted.
    pub fn threshold(&self) -> u8 {
        self.threshold
    }

    /// Sets the threshold to the first age at which the survivors pass their target share of `capacity`.
    pub fn adapt(&mut self, ages: &AgeTable, capacity: usize) {
        let target = capacity * self.target_percent / 100;
        self.survivors = Survivors { bytes_by_age: *ages, desired_size: target };
        let mut total = 0;
        let crowded = (0..self.max_threshold).find(|&age| {
            total += ages[usize::from(age)];
            total > target
        });
        self.threshold = crowded.unwrap_or(self.max_threshold);
    }
}
