//! When survivors are promoted.

use crate::Config;
use crate::object::Header;

/// The bytes of each age that a minor collection copied to the survivor.
pub(crate) type AgeTable = [usize; Header::MAX_AGE as usize + 1];

pub(crate) struct Tenuring {
    threshold: u8,
    max_threshold: u8,
    target_percent: usize,
}

impl Tenuring {
    pub fn new(config: &Config) -> Self {
        let max_threshold = config.max_tenuring_threshold.min(Header::MAX_AGE);
        let threshold = config.initial_tenuring_threshold.min(max_threshold);
        Self { threshold, max_threshold, target_percent: config.target_survivor_ratio }
    }

    /// Objects of this age or more are promoted.
    pub fn threshold(&self) -> u8 {
        self.threshold
    }

    /// Sets the threshold to the first age at which the survivors pass their target share of `capacity`.
    pub fn adapt(&mut self, ages: &AgeTable, capacity: usize) {
        let target = capacity * self.target_percent / 100;
        let mut total = 0;
        let crowded = (0..self.max_threshold).find(|&age| {
            total += ages[usize::from(age)];
            total > target
        });
        self.threshold = crowded.unwrap_or(self.max_threshold);
    }
}
