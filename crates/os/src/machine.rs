//! What the machine, or the container, offers this process.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

/// The size of a page in bytes.
#[inline]
pub fn page_size() -> usize {
    sysconf(libc::_SC_PAGESIZE)
}

/// The processors this process may use, given its affinity and its cgroup's quota.
pub fn processors() -> usize {
    static COUNT: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *COUNT
}

/// The bytes of memory this process may use: the machine's, or its cgroup's limit if that is lower.
pub fn physical_memory() -> usize {
    static BYTES: LazyLock<usize> = LazyLock::new(|| {
        let installed = sysconf(libc::_SC_PHYS_PAGES) * page_size();
        let membership = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        cgroup_memory_limit(&membership, Path::new("/sys/fs/cgroup"))
            .map_or(installed, |limit| limit.min(installed))
    });
    *BYTES
}

/// The lowest memory limit from the process's cgroup up to the root of the hierarchy under `mount`.
///
/// Walking up also serves a container that sees the host's path but has only its own group mounted.
fn cgroup_memory_limit(membership: &str, mount: &Path) -> Option<usize> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (hierarchy, file) = match controllers {
            "" => ("", "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (controllers, "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let read = |group| {
            fs::read_to_string(mount.join(hierarchy).join(group).join(file)).ok()?.trim().parse().ok()
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(read).min()
    };
    membership.lines().filter_map(limit_of).min()
}

fn sysconf(name: i32) -> usize {
    // SAFETY: `sysconf` has no preconditions.
    unsafe { libc::sysconf(name) as usize }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(membership: &str, files: &[(&str, &str)]) -> Option<usize> {
        let mount = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = mount.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, content).unwrap();
        }
        cgroup_memory_limit(membership, mount.path())
    }

    #[test]
    fn version_2_takes_the_lowest_limit_among_ancestors() {
        assert_eq!(
            limit("0::/a/b\n", &[("a/b/memory.max", "max\n"), ("a/memory.max", "4096\n")]),
            Some(4096)
        );
        assert_eq!(limit("0::/\n", &[("memory.max", "max\n")]), None);
    }

    #[test]
    fn version_1_finds_a_group_mounted_as_the_root() {
        let membership = "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n";
        assert_eq!(limit(membership, &[("memory/memory.limit_in_bytes", "8192\n")]), Some(8192));
    }
}
