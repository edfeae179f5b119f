//! What the machine, or the container, offers this process.

use std::fs;
use std::sync::LazyLock;

use crate::cgroup::ControlGroups;

static GROUPS: LazyLock<ControlGroups> = LazyLock::new(|| {
    // Without these files the process is in no group. The name of some other mount need not be UTF-8.
    let read = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    ControlGroups::locate(&read("/proc/self/cgroup"), &read("/proc/self/mountinfo"))
});

/// The size of a page in bytes.
#[inline]
pub fn page_size() -> usize {
    sysconf(libc::_SC_PAGESIZE)
}

/// The processors that this process may be scheduled on, whatever its cgroup's quota.
pub fn host_processors() -> usize {
    // SAFETY: a set of zeroes is valid, and the kernel is told its size.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        match libc::sched_getaffinity(0, size_of_val(&set), &mut set) {
            0 => libc::CPU_COUNT(&set) as usize,
            // The machine has more processors than a set holds.
            _ => sysconf(libc::_SC_NPROCESSORS_ONLN),
        }
    }
}

/// The bytes of memory in the machine, whatever the cgroup's limit.
pub fn host_memory() -> usize {
    sysconf(libc::_SC_PHYS_PAGES) * page_size()
}

/// The processors this process may use, given its affinity and its cgroup's quota.
pub fn processors() -> usize {
    static COUNT: LazyLock<usize> =
        LazyLock::new(|| host_processors().min(GROUPS.processor_limit().unwrap_or(usize::MAX)));
    *COUNT
}

/// The bytes of memory this process may use: the machine's, or its cgroup's limit if that is lower.
pub fn physical_memory() -> usize {
    static BYTES: LazyLock<usize> =
        LazyLock::new(|| host_memory().min(GROUPS.memory_limit().unwrap_or(usize::MAX)));
    *BYTES
}

/// The bytes of memory that this process and those beside it can still take, if a cgroup limits them.
pub fn memory_room() -> Option<usize> {
    GROUPS.memory_room()
}

/// The bytes of a process that are in memory.
pub struct Resident {
    /// Those that only swapping could take away.
    pub anonymous: usize,
    /// Those of mapped files.
    pub files: usize,
}

/// Those of this process, if the system says.
pub fn resident() -> Option<Resident> {
    let text = fs::read_to_string("/proc/self/statm").ok()?;
    let mut bytes = text.split(' ').skip(1).map(|pages| Some(pages.parse::<usize>().ok()? * page_size()));
    let (all, files) = (bytes.next()??, bytes.next()??);
    Some(Resident { anonymous: all.saturating_sub(files), files })
}

/// Whether this process may use less of the machine than there is.
pub fn is_confined() -> bool {
    processors() < sysconf(libc::_SC_NPROCESSORS_ONLN) || physical_memory() < host_memory()
}

fn sysconf(name: i32) -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(name) as usize }
}
