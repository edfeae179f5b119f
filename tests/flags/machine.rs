//! What the VM makes of the machine. The limits are those that HotSpot 25 chooses.
//!
//! Making a control group takes privileges, so `os` tests reading them on made-up directories.

use std::os::unix::process::CommandExt;

use crate::{MIB, PROGRAMS, Run, figure, figures};

fn heap_limit(options: &str) -> u64 {
    figure(&format!("{options} Sizes"), "heap.max") / MIB
}

#[test]
fn max_ram() {
    let machines = ["-XX:MaxRAM=100m", "-XX:MaxRAM=300m", "-XX:MaxRAM=1g", "-XX:MaxRAM=1t"];
    assert_eq!(machines.map(heap_limit), [50, 126, 256, os::layout::HEAP.len() as u64 / MIB]);
    assert_eq!(["-XX:MaxRAM=1g -Xmx64m", "-XX:MaxRAM=1g -Xms300m"].map(heap_limit), [64, 300]);
}

#[test]
fn max_ram_percentage() {
    assert_eq!(heap_limit("-XX:MaxRAM=1g -XX:MaxRAMPercentage=62.5"), 640);
    assert_eq!(heap_limit("-XX:MaxRAM=200m -XX:MaxRAMPercentage=90"), 100, "a small machine ignores it");
}

#[test]
fn min_ram_percentage() {
    assert_eq!(heap_limit("-XX:MaxRAM=100m -XX:MinRAMPercentage=80"), 80);
    assert_eq!(heap_limit("-XX:MaxRAM=1g -XX:MinRAMPercentage=80"), 256, "a large machine ignores it");
}

#[test]
fn initial_ram_percentage() {
    let initial = |options| figure(&format!("-XX:MaxRAM=960m {options} Sizes"), "heap.committed") / MIB;
    assert_eq!(initial("-XX:InitialRAMPercentage=12.5"), 120);
    assert_eq!(initial("-XX:InitialRAMPercentage=50"), 240, "it does not raise the limit");
    assert_eq!(initial("-XX:InitialRAMPercentage=50 -Xms60m"), 60);
}

#[test]
fn active_processor_count() {
    assert_eq!(figures("-XX:ActiveProcessorCount=37 Sizes", ["processors", "workers"]), [37, 36]);
    assert_eq!(figure("Sizes", "processors"), os::machine::processors() as u64);
}

#[test]
fn use_container_support() {
    let whole = |memory: usize| (memory as u64).next_multiple_of(2 * MIB).min(os::layout::HEAP.len() as u64);
    let seen = |sign| {
        let words = format!("-XX:{sign}UseContainerSupport -XX:MaxRAMPercentage=100 Sizes");
        figures(&words, ["heap.max", "processors"])
    };
    assert_eq!(seen('+'), [whole(os::machine::physical_memory()), os::machine::processors() as u64]);
    assert_eq!(seen('-'), [whole(os::machine::host_memory()), os::machine::host_processors() as u64]);
    let settings = PROGRAMS.run("-XX:-UseContainerSupport -XshowSettings:system -version").stderr;
    assert!(settings.contains("No metrics available"), "the library looks at the container: {settings}");
}

#[test]
fn max_fd_limit() {
    let soft_limit = |option| {
        let mut command = PROGRAMS.command(&format!("{option} OpenFiles"));
        let limits = libc::rlimit { rlim_cur: 100, rlim_max: 200 };
        // SAFETY: a system call may be made between `fork` and `exec`.
        unsafe {
            command.pre_exec(move || {
                libc::setrlimit(libc::RLIMIT_NOFILE, &limits);
                Ok(())
            })
        };
        Run::from(command.output().unwrap()).stdout
    };
    assert_eq!(["", "-XX:-MaxFDLimit"].map(soft_limit), ["200\n", "100\n"]);
}
