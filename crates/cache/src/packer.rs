//! The builder's work on one journal: replaying it, compiling what it wishes for, and writing the program's pack anew.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::ops::ControlFlow;
use std::time::Duration;

use jit::stored::build;
use options::{CommandLine, Stream};
use os::MIB;
use parking_lot::Mutex;
use runtime::loading::{Fingerprint, Loader};
use runtime::store::{self, Occasion, Output, Store};
use runtime::{Class, Cx, Services, Start, Vm, exceptions};
use rustc_hash::FxHashSet;

use crate::builder::Failure;
use crate::class_files::Finder;
use crate::directory::{Directory, Files, create, remove_if_present};
use crate::journal::Journal;
use crate::pack::{self, Entry, Pack, Summary};

/// The VM starts no signal thread.
const OPTIONS: [&str; 3] = ["-Xrs", "-Xmx512m", "-version"];
/// An entry goes once its class has been missing from this many journals in a row.
const MAX_AGE: u32 = 16;
const MAX_PACK_SIZE: u64 = 256 * MIB as u64;

/// How the work is watched.
#[derive(Clone, Copy)]
pub enum Pace {
    /// Somebody waits, and sees its progress.
    Foreground,
    /// It stops when the process has had this much of a processor.
    Until(Duration),
}

/// The pack that is being made, which is also the store of the builder's VM.
struct Draft {
    entries: Mutex<BTreeMap<u64, Entry>>,
    pace: Pace,
}

impl Store for Draft {
    fn has(&self, key: Fingerprint) -> bool {
        self.entries.lock().contains_key(&key.bits())
    }

    fn read(&self, key: Fingerprint) -> Option<Vec<u8>> {
        self.entries.lock().get(&key.bits()).map(|entry| entry.bytes.clone())
    }

    fn borrow(&self, _: Fingerprint) -> Option<Vec<u8>> {
        None
    }

    fn record(&self, _: &mut Cx, _: Occasion) {
        unreachable!("a builder runs no program");
    }
}

impl Output for Draft {
    fn put(&self, class: Fingerprint, key: Fingerprint, bytes: Option<Vec<u8>>) {
        match bytes {
            Some(bytes) => {
                self.entries.lock().insert(key.bits(), Entry { class: class.bits(), age: 0, bytes })
            }
            None => self.entries.lock().remove(&key.bits()),
        };
    }

    fn progress(&self, done: usize, total: usize) -> ControlFlow<()> {
        match self.pace {
            Pace::Until(limit) if os::background::processor_time() > limit => return ControlFlow::Break(()),
            Pace::Foreground if done.is_multiple_of(500) => {
                Stream::Stderr.print(format_args!("Compiling for the cache: {done} of {total} methods\n"));
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

/// The command line of the VM that replays a journal of this JDK's.
pub fn command_line(jdk: OsString) -> Result<CommandLine, String> {
    let arguments = ["--jdk".into(), jdk].into_iter().chain(OPTIONS.map(OsString::from));
    CommandLine::parse(arguments, &|_| None, &mut String::new()).map_err(|exit| exit.stdout + &exit.stderr)
}

/// One program's place in the cache, and the cache's bound.
pub struct Destination<'a> {
    pub directory: &'a Directory,
    pub files: &'a Files,
    pub limit: u64,
    /// Whether other users may read the pack, which holds the program's classes.
    pub is_shared: bool,
}

/// Does what a journal asks for, in a process that has no VM yet.
pub fn pack(journal: Journal, to: &Destination<'_>, pace: Pace, services: Services) -> Result<(), Failure> {
    let old =
        Pack::open(&to.files.pack()).ok().filter(|pack| pack.summary.platform == journal.preface.platform);
    let (earlier, entries) = old.map(|pack| (pack.summary.clone(), pack.entries())).unwrap_or_default();
    let command_line = Box::leak(Box::new(command_line(journal.preface.jdk.into())?));
    let cx = Vm::start(command_line, Services { compiler: None, ..services }, Start::default())?;
    let mut finder = Finder::new(journal.places);
    let classes = journal.classes.replay(cx, &mut finder);
    let classes =
        classes.map_err(|_| cx.exception().map(exceptions::backtrace::describe).unwrap_or_default())?;

    let draft = Box::leak(Box::new(Draft { entries: Mutex::new(entries), pace }));
    store::install(draft);
    for class in classes.classes() {
        let file = class.body().class_file();
        finder.deflated_key(file).inspect(|&key| draft.put(class.fingerprint, key, Some(file.to_vec())));
    }
    drop(finder);
    journal
        .classes
        .called(&classes)
        .for_each(|(class, methods)| interpreter::stored::store(class, methods, draft));
    let saved = journal.classes.store_savings(&classes, draft);
    let mut granted = build::grant(cx, &journal.wishes, &classes, draft);
    granted.done += saved;
    let mut entries = std::mem::take(&mut *draft.entries.lock());
    let present: FxHashSet<u64> = classes.classes().map(|class| class.fingerprint.bits()).collect();
    entries
        .values_mut()
        .for_each(|entry| entry.age = if present.contains(&entry.class) { 0 } else { entry.age + 1 });

    let has_run_main = |&(class, called): &(Class, &[u16])| {
        class.loader != Loader::BOOT
            && called.iter().any(|&index| class.methods.pointer(index.into()).name == "main")
    };
    let main = journal.classes.called(&classes).find(has_run_main);
    let refused = journal.gain.saturating_sub(granted.done + granted.postponed);
    let summary = Summary {
        platform: journal.preface.platform,
        title: main.map_or("a program".into(), |(class, _)| class.to_string()),
        ledger: earlier.ledger.after_build(granted.done, refused, os::clock::since_epoch()),
        old_size: journal.old_size,
        statistics: journal.statistics,
    };
    write(to, &summary, entries)?;
    if let Pace::Foreground = pace {
        let size = to.files.size() as f64 / MIB as f64;
        Stream::Stderr.print(format_args!("Wrote {} ({size:.1} MiB)\n", to.files.pack().display()));
    }
    Ok(())
}

fn write(to: &Destination<'_>, summary: &Summary, mut entries: BTreeMap<u64, Entry>) -> Result<(), Failure> {
    // The image gains more than any pack does, and would only be built again.
    let image = to.directory.list()?.into_iter().find(|files| files.image().exists());
    let room = to.limit.saturating_sub(image.as_ref().map_or(0, Files::size)).min(MAX_PACK_SIZE);
    let size_of =
        |entries: &BTreeMap<u64, Entry>| entries.values().map(Entry::size).sum::<u64>() + 4 * os::KIB as u64;
    for age in (1..=MAX_AGE).rev() {
        if age == MAX_AGE || size_of(&entries) > room {
            entries.retain(|_, entry| entry.age < age);
        }
    }
    let size = size_of(&entries);
    if size > room {
        return Err(format!("code of {size} bytes does not fit within MaxCacheSize").into());
    }
    let spared: Vec<&Files> = image.iter().chain([to.files]).collect();
    to.directory.shrink_to(to.limit - size - image.as_ref().map_or(0, Files::size), &spared)?;
    let partial = to.directory.partial();
    let written = create(&partial, if to.is_shared { 0o644 } else { 0o600 })
        .and_then(|file| pack::write(&file, summary, &entries));
    Ok(written
        .and_then(|()| fs::rename(&partial, to.files.pack()))
        .inspect_err(|_| _ = remove_if_present(&partial))?)
}
