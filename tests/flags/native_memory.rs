//! Memory that a program takes outside the heap.

use crate::{MIB, figure};

#[test]
fn max_direct_memory_size() {
    assert_eq!(figure("-XX:MaxDirectMemorySize=2m Exhaust direct", "held"), 2 * MIB);
    let by_default = figure("-Xmx16m -Dsun.nio.MaxDirectMemorySize=1K Exhaust direct", "held");
    assert!((15 * MIB..=16 * MIB).contains(&by_default), "{by_default} bytes");
}

#[test]
fn max_unsafe_memory_size() {
    assert_eq!(figure("-XX:MaxUnsafeMemorySize=8m Exhaust dropped", "held"), 400 * 64 * 1024);
    let held = figure("-XX:MaxDirectMemorySize=2m -XX:MaxUnsafeMemorySize=8m Exhaust unsafe", "held");
    assert!((7 * MIB..=8 * MIB).contains(&held), "{held} bytes");
}
