//! The limits that control groups, version 1 or 2, put on memory and processors.
//!
//! `/proc/self/cgroup` names the process's group in each hierarchy, and `/proc/self/mountinfo` says where
//! each hierarchy, or the part of it that a container sees, is mounted. A group is bound by every group
//! above it, so the limit is the lowest on the way up to the mount. A controller is in use exactly where its
//! files exist: `/proc/cgroups`, which on newer kernels omits the memory controller, is never consulted.

use std::fs;
use std::path::{Path, PathBuf};

/// The directories of the groups that bind a process.
pub(crate) struct ControlGroups {
    /// In the hierarchy of version 2.
    unified: Vec<PathBuf>,
    /// In version 1's hierarchy for memory.
    memory: Vec<PathBuf>,
    /// In version 1's hierarchy for processor time.
    cpu: Vec<PathBuf>,
}

impl ControlGroups {
    /// Finds the groups from the texts of `/proc/self/cgroup` and `/proc/self/mountinfo`.
    pub fn locate(membership: &str, mounts: &str) -> Self {
        let find = |controller| directories(controller, membership, mounts).unwrap_or_default();
        Self { unified: find(None), memory: find(Some("memory")), cpu: find(Some("cpu")) }
    }

    /// The most bytes that the process may use.
    pub fn memory_limit(&self) -> Option<usize> {
        let unified = self.unified.iter().filter_map(|group| number(group, "memory.max"));
        unified.chain(self.memory.iter().filter_map(|group| number(group, "memory.limit_in_bytes"))).min()
    }

    /// The bytes that can still be taken before some group meets its limit. Cached files do not count as taken.
    pub fn memory_room(&self) -> Option<usize> {
        let room = |group: &PathBuf, limit, statistic: &str| {
            let limit = number(group, limit)?;
            let statistics = fs::read_to_string(group.join("memory.stat")).ok()?;
            let taken = statistics.lines().find_map(|line| line.strip_prefix(statistic)?.parse().ok())?;
            Some(limit.saturating_sub(taken))
        };
        let unified = self.unified.iter().filter_map(|group| room(group, "memory.max", "anon "));
        let own = self.memory.iter().filter_map(|group| room(group, "memory.limit_in_bytes", "total_rss "));
        unified.chain(own).min()
    }

    /// The processors that the quota of time can keep busy, rounded up.
    pub fn processor_limit(&self) -> Option<usize> {
        let unified = self.unified.iter().filter_map(|group| {
            let text = fs::read_to_string(group.join("cpu.max")).ok()?;
            let (quota, period) = text.trim().split_once(' ')?;
            Some((quota.parse().ok()?, period.parse().ok()?))
        });
        let own = (self.cpu.iter()).filter_map(|group| {
            Some((number(group, "cpu.cfs_quota_us")?, number(group, "cpu.cfs_period_us")?))
        });
        unified.chain(own).map(|(quota, period): (usize, usize)| quota.div_ceil(period)).min()
    }
}

/// The number in a group's file. `max` and `-1`, which set no limit, are none.
fn number(group: &Path, file: &str) -> Option<usize> {
    fs::read_to_string(group.join(file)).ok()?.trim().parse().ok()
}

/// The process's group and the visible groups above it, in the hierarchy of a version 1 `controller`, or
/// without one in that of version 2.
fn directories(controller: Option<&str>, membership: &str, mounts: &str) -> Option<Vec<PathBuf>> {
    let is_among = |names: &str| names.split(',').any(|name| name == controller.unwrap_or_default());
    let group = membership.lines().find_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        is_among(controllers).then_some(Path::new(group))
    })?;
    let views = mounts.lines().filter_map(|line| {
        // id parent device root mount-point options [tags] - type source type-options
        let (mount, system) = line.split_once(" - ")?;
        let is_wanted = match controller {
            None => system.starts_with("cgroup2 "),
            Some(_) => system.starts_with("cgroup ") && is_among(system.rsplit(' ').next()?),
        };
        let mut paths = is_wanted.then(|| mount.split(' ').skip(3).map(unescape))?;
        let (root, mount_point) = (paths.next()?, paths.next()?);
        Some((group.strip_prefix(root).ok(), mount_point))
    });
    // If no mount shows the group under its name, the container sees its own group as the root.
    let (below, mount_point) = views.max_by_key(|(below, _)| below.is_some())?;
    Some(below.unwrap_or(Path::new("")).ancestors().map(|group| mount_point.join(group)).collect())
}

/// Undoes the kernel's escapes in a path.
fn unescape(path: &str) -> PathBuf {
    path.replace("\\040", " ").replace("\\011", "\t").replace("\\012", "\n").replace("\\134", "\\").into()
}

#[cfg(test)]
mod tests {
    use super::*;

    const UNIFIED: &str = "29 23 0:26 / ~ rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

    /// The limits on memory and processors. In `mounts`, `~` is the directory that has `files`.
    fn limits(membership: &str, mounts: &str, files: &[(&str, &str)]) -> (Option<usize>, Option<usize>) {
        let directory = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = directory.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{content}\n")).unwrap();
        }
        let groups =
            ControlGroups::locate(membership, &mounts.replace('~', directory.path().to_str().unwrap()));
        (groups.memory_limit(), groups.processor_limit())
    }

    #[test]
    fn version_2_takes_the_lowest_limit_among_nested_groups() {
        let files = [
            ("a/b/c/memory.max", "max"),
            ("a/b/memory.max", "4096"),
            ("a/memory.max", "8192"),
            ("a/b/c/cpu.max", "max 100000"),
            ("a/b/cpu.max", "800000 100000"),
            ("a/cpu.max", "150000 100000"),
            ("other/memory.max", "1"),
        ];
        assert_eq!(limits("0::/a/b/c\n", UNIFIED, &files), (Some(4096), Some(2)));
    }

    #[test]
    fn the_room_is_the_least_that_any_group_has_left_beside_its_cached_files() {
        let directory = tempfile::tempdir().unwrap();
        for (group, limit, taken) in [("a", "1000", 900), ("a/b", "500", 100), ("a/b/c", "max", 50)] {
            let group = directory.path().join(group);
            fs::create_dir(&group).unwrap();
            fs::write(group.join("memory.max"), limit).unwrap();
            fs::write(group.join("memory.stat"), format!("anon_thp 7\nanon {taken}\nfile 99\n")).unwrap();
        }
        let mounts = UNIFIED.replace('~', directory.path().to_str().unwrap());
        assert_eq!(ControlGroups::locate("0::/a/b/c\n", &mounts).memory_room(), Some(100));
    }

    #[test]
    fn a_container_with_its_own_namespace_is_the_root() {
        let files = [("memory.max", "4096"), ("cpu.max", "10000 100000")];
        assert_eq!(limits("0::/\n", UNIFIED, &files), (Some(4096), Some(1)));
        assert_eq!(limits("0::/named/by/the/host\n", UNIFIED, &files), (Some(4096), Some(1)));
    }

    #[test]
    fn version_1_finds_a_group_below_the_part_that_is_mounted() {
        let membership = "6:cpuset:/\n5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f/job:7\n0::/\n";
        let mounts = "1 0 0:1 /docker/1f ~/cpuset ro - cgroup cgroup rw,cpuset\n\
                      2 0 0:2 /docker/1f ~/cpu,cpuacct ro master:9 - cgroup cgroup rw,cpu,cpuacct\n\
                      3 0 0:3 /docker/1f ~/the\\040memory ro - cgroup cgroup rw,memory\n\
                      4 0 0:3 /docker/2e ~/neighbour ro - cgroup cgroup rw,memory\n\
                      5 0 0:4 / ~/unified ro - cgroup2 cgroup2 rw\n";
        let files = [
            ("the memory/memory.limit_in_bytes", "8192"),
            ("the memory/job:7/memory.limit_in_bytes", "4096"),
            ("neighbour/memory.limit_in_bytes", "1"),
            ("cpu,cpuacct/cpu.cfs_quota_us", "150000"),
            ("cpu,cpuacct/cpu.cfs_period_us", "50000"),
        ];
        assert_eq!(limits(membership, mounts, &files), (Some(4096), Some(3)));
    }

    #[test]
    fn one_controller_may_be_of_each_version() {
        let mounts = format!("{UNIFIED}2 0 0:2 / ~/cpu rw - cgroup cgroup rw,cpu\n");
        let files =
            [("a/memory.max", "4096"), ("cpu/cpu.cfs_quota_us", "400"), ("cpu/cpu.cfs_period_us", "100")];
        assert_eq!(limits("1:cpu:/\n0::/a\n", &mounts, &files), (Some(4096), Some(4)));
    }

    #[test]
    fn groups_need_not_set_limits() {
        let mounts = format!("{UNIFIED}2 0 0:2 / ~ rw - cgroup cgroup rw,cpu\n");
        let files = [("memory.max", "max"), ("cpu.cfs_quota_us", "-1"), ("cpu.cfs_period_us", "100000")];
        assert_eq!(limits("1:cpu:/\n0::/\n", &mounts, &files), (None, None));
        assert_eq!(limits("", "", &[]), (None, None));
    }
}
