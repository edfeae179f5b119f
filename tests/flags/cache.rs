//! The cache's flags. `tests/cache` has the rest.

use crate::PROGRAMS;

#[test]
fn max_cache_size() {
    let run = PROGRAMS.run("--cache-dir small -XX:MaxCacheSize=1m --train --version");
    assert!(!run.status.success() && run.stderr.contains("over MaxCacheSize"), "{run:?}");
    let listing = PROGRAMS.stdout("--cache-dir small -XX:MaxCacheSize=1m --cache-info");
    assert!(listing.contains("small: 0.0 MiB of at most 1.0 MiB"), "{listing}");
}
