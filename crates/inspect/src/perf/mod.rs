//! The performance counters, which `jps`, `jstat` and `jconsole` read from `/tmp/hsperfdata_USER/PID`.
//!
//! The VM keeps no counter in the file. A thread copies them there from [`runtime::statistics`], at most every
//! [`PERIOD`] and only after something has changed. So an idle VM sleeps, a program that ends within the first
//! period never makes the file, and a disk that stalls cannot hold up a collection.

mod counters;
mod file;
mod format;
pub mod library;

use std::sync::Once;
use std::time::Duration;
use std::{io, process, thread};

pub use memmap2::Mmap as Mapping;
use os::KIB;
use runtime::statistics::{changes, collections};
use runtime::vm;

use self::counters::Sampler;
use self::file::CounterFile;
use crate::attach::listener;

/// The least time between two samples, and the time before the first.
pub const PERIOD: Duration = Duration::from_millis(50);

const STACK_SIZE: usize = 128 * KIB;

/// Shows the process to tools, unless flags forbid it or that has been done. A failure is silent, as on
/// HotSpot: a program with a read-only `/tmp` has done nothing wrong.
pub fn publish() {
    static DONE: Once = Once::new();
    DONE.call_once(|| {
        listener::remove_stale_socket();
        if vm().flags.use_perf_data && !vm().flags.perf_disable_shared_mem {
            let _ = start_sampling();
        }
    });
}

/// The counters of any VM on this machine, mapped for reading. Zero stands for this one.
pub fn map(pid: u32) -> io::Result<Mapping> {
    let pid = if pid == 0 { process::id() } else { pid };
    if pid == process::id() {
        publish();
    }
    file::map(pid)
}

fn start_sampling() -> io::Result<()> {
    let (mut sampler, file) = (Sampler::new(), CounterFile::create()?);
    let mut update = move || {
        changes::watch();
        file.update(&format::encode(&sampler.sample(collections::running())));
    };
    update();
    let keep_current = move || {
        os::stack::charge_current();
        file::remove_stale();
        loop {
            changes::wait();
            thread::sleep(PERIOD);
            update();
        }
    };
    thread::Builder::new().name("Counters".into()).stack_size(STACK_SIZE).spawn(keep_current).map(drop)
}
