//! What a program's builds have gained, and so what its next journal must promise. The price rises with each build and
//! falls with time: the builder goes quiet, and never for good.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A builder is not worth starting for less than this share of what has been gained already.
const LEAST_SHARE: u32 = 50;
/// After this many builds in quick succession, each further one must gain twice as much.
const FREE_BUILDS: u32 = 1;
const MAX_DOUBLINGS: u32 = 8;
/// In this time, one build is forgotten.
const RECENCY: Duration = Duration::from_secs(15 * 60);
/// In this time, half of what was wished for in vain is.
const HALF_LIFE_OF_REFUSALS: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Ledger {
    recent_builds: u32,
    /// The time of the last build, since the epoch.
    built: Duration,
    /// The most that one build has gained.
    granted: Duration,
    /// What the last two journals wished for in vain: code for generated classes, mostly.
    refused: [Duration; 2],
}

impl Ledger {
    fn periods_since(self, period: Duration, now: Duration) -> u32 {
        (now.saturating_sub(self.built).as_secs() / period.as_secs()) as u32
    }

    fn builds_of_late(self, now: Duration) -> u32 {
        self.recent_builds.saturating_sub(self.periods_since(RECENCY, now))
    }

    pub fn after_build(self, granted: Duration, refused: Duration, now: Duration) -> Self {
        let recent_builds = self.builds_of_late(now) + 1;
        Self {
            recent_builds,
            built: now,
            granted: self.granted.max(granted),
            refused: [refused, self.refused[0]],
        }
    }

    pub fn price(self, least: Duration, now: Duration) -> Duration {
        let doublings = self.builds_of_late(now).saturating_sub(FREE_BUILDS).min(MAX_DOUBLINGS);
        // One refusal may be an accident: the class files were being rebuilt, say.
        let refused = self.refused[0].min(self.refused[1]);
        let halvings = self.periods_since(HALF_LIFE_OF_REFUSALS, now).min(u32::BITS - 1);
        refused * 3 / 2 / (1 << halvings) + least.max(self.granted / LEAST_SHARE) * (1 << doublings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LEAST: Duration = Duration::from_millis(2);
    const GAIN: Duration = Duration::from_millis(120);

    #[test]
    fn only_repeated_refusals_raise_the_price_and_not_for_good() {
        let now = Duration::from_secs(1 << 30);
        let once = Ledger::default().after_build(Duration::ZERO, GAIN, now);
        assert_eq!(once.price(LEAST, now), LEAST);
        let twice = once.after_build(Duration::ZERO, GAIN, now);
        assert!(twice.price(LEAST, now) > GAIN && twice.price(LEAST, now + HALF_LIFE_OF_REFUSALS) < GAIN);
    }
}
