//! Where the process's resident memory is.
//!
//! The kernel says how much of each mapping is resident, and a mapping's address or file says whose it is. What
//! `malloc` has mapped is shared by many owners, and is divided by what each has allocated. Anonymous memory that
//! nothing is known to have mapped is the remainder.

pub(crate) mod loaders;
mod malloc;
mod mappings;
pub mod native_blocks;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::{fmt, io};

pub use loaders::{LoaderUsage, loaders};
pub(crate) use malloc::buffer_bytes;
use mappings::{Mapping, anonymous_in};
use os::Account;
use os::layout::{CARD_TABLE, HEAP};
use runtime::{Cx, vm};
use serde::Serialize;

use crate::text::{Size, printable};

/// The most parts that a row lists.
const MOST_PARTS: usize = 5;
/// Every process maps some small files, such as those of its locale.
const LEAST_LISTED_FILE: u64 = 256 << 10;

/// The process's memory at one time. The rows and the remainder add up to `resident`.
#[derive(Clone, Debug, Serialize)]
pub struct Accounts {
    /// The resident set size.
    pub resident: u64,
    /// The areas, always the same ones in the same order.
    pub rows: Vec<Row>,
    /// What no area accounts for.
    pub remainder: u64,
}

/// One area.
#[derive(Clone, Debug, Serialize)]
pub struct Row {
    /// Its name.
    pub name: &'static str,
    /// Its bytes in physical memory.
    pub resident: u64,
    /// The bytes that it has taken from the system, whether or not it has touched them.
    pub committed: u64,
    /// Its largest parts.
    pub parts: Vec<Part>,
}

/// Something inside an area.
#[derive(Clone, Debug, Serialize)]
pub struct Part {
    /// A space, a kind of loader, a call site or a file.
    pub name: String,
    /// What a space or a file has resident; what a loader or a call site has allocated.
    pub bytes: u64,
}

impl Row {
    fn new(name: &'static str, resident: usize, committed: usize) -> Self {
        Self { name, resident: resident as u64, committed: committed as u64, parts: Vec::new() }
    }

    fn with_largest(mut self, parts: impl IntoIterator<Item = Part>) -> Self {
        self.parts.extend(parts.into_iter().filter(|part| part.bytes > 0));
        self.parts.sort_by_key(|part| Reverse(part.bytes));
        self.parts.truncate(MOST_PARTS);
        self
    }
}

impl Accounts {
    /// Reads the accounts. Unless the world is stopped, they may be off by what other threads do meanwhile.
    pub fn take(cx: &Cx) -> io::Result<Self> {
        // These allocate, and so come before the kernel's figures.
        let loaders: Vec<_> = loaders::kinds(cx)
            .iter()
            .map(|kind| Part { name: format!("allocated by {kind}"), bytes: kind.bytes })
            .collect();
        let (regions, mappings) = (os::regions::all(), mappings::read()?);
        let mut mapped = [0; Account::ALL.len()];
        for (range, account) in &regions {
            mapped[*account as usize] += anonymous_in(&mappings, range.clone());
        }
        let unowned = || mappings.iter().filter(|mapping| !mapping.starts_in(&regions));
        mapped[Account::Stacks as usize] +=
            resident_of(unowned().filter(|mapping| mapping.name == "[stack]"));
        let anonymous = resident_of(mappings.iter().filter(|mapping| !mapping.is_file()));
        let pool = malloc::Pool::measure(cx, unowned(), anonymous.saturating_sub(mapped.iter().sum()));
        let area = |name, account: Account| {
            Row::new(name, mapped[account as usize] + pool.share_of(account.allocated()), account.bytes())
        };
        let mut rows = vec![
            Row { parts: spaces(&mappings), ..area("Java heap", Account::Heap) },
            area("Metaspace", Account::Metaspace).with_largest(loaders),
            area("Compiled code", Account::Code),
            area("Thread stacks", Account::Stacks),
            area("Compiler", Account::Compiler),
            area("Collector", Account::Collector),
            area("Other tables of the VM", Account::Runtime),
        ];
        rows.extend(pool.into_rows());
        rows.extend(files(&mappings));
        let sum: u64 = rows.iter().map(|row| row.resident).sum();
        let resident = resident_of(mappings.iter()) as u64;
        Ok(Self { resident, rows, remainder: resident.saturating_sub(sum) })
    }
}

fn resident_of<'a>(mappings: impl Iterator<Item = &'a Mapping>) -> usize {
    mappings.map(|mapping| mapping.resident).sum()
}

fn spaces(mappings: &[Mapping]) -> Vec<Part> {
    let [eden, survivor, spare, old] = vm().heap.extents();
    let part = |(name, extents): (&str, &[heap::Extent])| {
        let used: usize = extents.iter().map(|extent| extent.used).sum();
        let bytes =
            extents.iter().map(|extent| anonymous_in(mappings, extent.committed.clone()) as u64).sum();
        Part { name: format!("{name}, with {} in use", Size(used as u64)), bytes }
    };
    [("Eden", &[eden][..]), ("survivors", &[survivor, spare]), ("old", &[old])].map(part).into()
}

fn files(mappings: &[Mapping]) -> [Row; 4] {
    const NAMES: [&str; 4] =
        ["Boot image", "JDK classes", "Executable and libraries", "Mapped files and buffers"];
    let programs: HashSet<_> =
        mappings.iter().filter(|mapping| mapping.is_executable).map(|m| &m.name).collect();
    let kind = |mapping: &Mapping| match () {
        _ if (CARD_TABLE.start..HEAP.end).contains(&mapping.range.start)
            || mapping.name.ends_with(".image") =>
        {
            0
        }
        _ if mapping.name.ends_with("/lib/modules") => 1,
        _ if programs.contains(&mapping.name) => 2,
        _ => 3,
    };
    std::array::from_fn(|index| {
        let (mut by_file, mut size) = (BTreeMap::<&str, u64>::new(), 0);
        for mapping in mappings.iter().filter(|mapping| mapping.is_file() && kind(mapping) == index) {
            *by_file.entry(&mapping.name).or_default() += mapping.resident as u64;
            size += mapping.range.len();
        }
        let row = Row::new(NAMES[index], by_file.values().sum::<u64>() as usize, size);
        let parts = by_file.into_iter().map(|(name, bytes)| Part { name: printable(name), bytes });
        row.with_largest(parts.filter(|part| index == 3 && part.bytes >= LEAST_LISTED_FILE))
    })
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>12}  {}", Size(self.bytes), self.name)
    }
}

impl fmt::Display for Accounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = |bytes: u64| bytes as f64 * 100.0 / self.resident as f64;
        writeln!(f, "{:<26}{:>12}{:>8}{:>12}", "Area", "Resident", "Share", "Committed")?;
        for row in self.rows.iter().filter(|row| row.committed > 0 || row.resident > 0) {
            let Row { name, resident, committed, .. } = *row;
            writeln!(f, "{name:<26}{:>12}{:>7.1}%{:>12}", Size(resident), share(resident), Size(committed))?;
            row.parts.iter().try_for_each(|part| writeln!(f, "{part}"))?;
        }
        writeln!(f, "{:<26}{:>12}{:>7.1}%", "Remainder", Size(self.remainder), share(self.remainder))?;
        writeln!(f, "{:<26}{:>12}", "Resident set", Size(self.resident))
    }
}
