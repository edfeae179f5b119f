//! The process's mappings, as the kernel counts them.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::ops::Range;

use os::{Account, KIB};

pub(super) struct Mapping {
    pub range: Range<usize>,
    pub is_executable: bool,
    /// A file's path, a name in brackets, or nothing.
    pub name: String,
    pub resident: usize,
}

impl Mapping {
    pub fn is_file(&self) -> bool {
        self.name.starts_with('/')
    }

    /// The regions are in address order.
    pub fn starts_in(&self, regions: &[(Range<usize>, Account)]) -> bool {
        let index = regions.partition_point(|(region, _)| region.end <= self.range.start);
        regions.get(index).is_some_and(|(region, _)| region.start <= self.range.start)
    }
}

/// Those with resident pages or with code, in address order.
pub(super) fn read() -> io::Result<Vec<Mapping>> {
    parse(BufReader::new(File::open("/proc/self/smaps")?))
}

fn parse(smaps: impl BufRead) -> io::Result<Vec<Mapping>> {
    let (mut mappings, mut current) = (Vec::new(), None);
    for line in smaps.split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        if let Some(size) = line.strip_prefix("Rss:") {
            let resident =
                size.trim_end_matches("kB").trim().parse::<usize>().map_err(io::Error::other)? * KIB;
            let mapping = current.take().map(|mapping| Mapping { resident, ..mapping });
            mappings.extend(mapping.filter(|mapping| resident > 0 || mapping.is_executable));
        } else if let header @ Some(_) = header(&line) {
            current = header;
        }
    }
    Ok(mappings)
}

/// `start-end permissions offset device inode name`.
fn header(line: &str) -> Option<Mapping> {
    let mut words = line.splitn(6, ' ');
    let (start, end) = words.next()?.split_once('-')?;
    let range = usize::from_str_radix(start, 16).ok()?..usize::from_str_radix(end, 16).ok()?;
    let is_executable = words.next()?.contains('x');
    let name = words.nth(3).unwrap_or_default().trim_start().trim_end_matches(" (deleted)").into();
    Some(Mapping { range, is_executable, name, resident: 0 })
}

/// The resident bytes of `range` that belong to no file.
pub(super) fn anonymous_in(mappings: &[Mapping], range: Range<usize>) -> usize {
    let first = mappings.partition_point(|mapping| mapping.range.end <= range.start);
    let touched = mappings[first..].iter().take_while(|mapping| mapping.range.start < range.end);
    let part = |mapping: &Mapping| {
        // The kernel joins neighbours that have the same protection.
        let common = mapping.range.start.max(range.start)..mapping.range.end.min(range.end);
        if common == mapping.range {
            mapping.resident
        } else {
            os::regions::resident(common).min(mapping.resident)
        }
    };
    touched.filter(|mapping| !mapping.is_file()).map(part).sum()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_may_have_spaces_and_any_bytes() {
        let smaps =
            b"1000-3000 r-xp 00000000 fe:00 12      /opt/my \xff app (deleted)\nSize: 8 kB\nRss:  4 kB\n\
                      3000-4000 ---p 00000000 00:00 0 \nRss: 0 kB\n\
                      4000-9000 rw-p 00000000 00:00 0 \nRss: 12 kB\nVmFlags: rd wr\n";
        let mappings = super::parse(&smaps[..]).unwrap();
        let read: Vec<_> = mappings.iter().map(|m| (m.range.clone(), m.name.as_str(), m.resident)).collect();
        assert_eq!(read, [(0x1000..0x3000, "/opt/my \u{fffd} app", 4096), (0x4000..0x9000, "", 12288)]);
    }
}
