//! A run's use of the cache for its program: reading its pack, borrowing from others, and writing its journal.
//!
//! Entries are found by content, but each program has its own, since what a library's code should inline depends on
//! who calls it. A program is known by the name of its main class, module or jar, and only a hash of that is kept.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use options::{Action, CommandLine, Flags, LaunchMode, Program};
use parking_lot::Mutex;
use runtime::loading::Fingerprint;
use runtime::logging::log;
use runtime::store::{Occasion, Store};
use runtime::{Cx, vm};

use crate::directory::{Directory, Files};
use crate::journal::Journal;
use crate::pack::Pack;
use crate::{Miss, builder, commands, key};

/// The least gain that is worth a builder.
const LEAST_GAIN: Duration = Duration::from_millis(2);
/// The same for a run that boots plainly, where later ones will not: booting alone seems worth some of that.
const LEAST_GAIN_BEFORE_IMAGE: Duration = Duration::from_millis(50);
/// A run that is this old starts a builder without waiting for its own end.
const AGE_TO_BUILD: Duration = Duration::from_secs(30);
/// How many other programs are borrowed from.
const MAX_LENDERS: usize = 4;

/// The store of a run.
pub struct ProgramStore {
    command_line: &'static CommandLine,
    directory: Directory,
    files: Files,
    platform: String,
    pack: Result<Pack, Miss>,
    /// Whether the run lacks an image that it could use.
    awaits_image: bool,
    lenders: OnceLock<Vec<Pack>>,
    /// The gain of this run's latest journal.
    recorded: Mutex<Duration>,
}

impl ProgramStore {
    pub fn open(command_line: &'static CommandLine, awaits_image: bool) -> Result<Self, Miss> {
        let Action::Run(program) = &command_line.action else { return Err(Miss::NoProgram) };
        if let Some(option) = unsuited_option(command_line) {
            return Err(Miss::OtherCode(option));
        }
        let (directory, platform) = (Directory::of(command_line)?, key::platform_of(&command_line.jdk)?);
        let files = directory.files_of_program(&platform, &name_of(program));
        let pack = Pack::open(&files.pack())
            .and_then(|pack| if pack.summary.platform == platform { Ok(pack) } else { Err(Miss::Absent) });
        let (lenders, recorded) = Default::default();
        Ok(Self { command_line, directory, files, platform, pack, awaits_image, lenders, recorded })
    }

    /// The bytes that old came to hold in an earlier run.
    pub fn old_size(&self) -> usize {
        self.pack.as_ref().map_or(0, |pack| pack.summary.old_size)
    }

    /// Says what the run starts with, and sees to a journal that a killed run has left.
    pub fn begin(&self) {
        os::opened_files::start_noting();
        match &self.pack {
            Ok(pack) => {
                pack.note_use();
                log!(
                    Info,
                    Cache,
                    "Using {} entries for this program from {}",
                    pack.len(),
                    self.files.pack().display()
                );
            }
            Err(miss) => log!(Info, Cache, "No code for this program: {miss}"),
        }
        if !self.awaits_image && Journal::is_waiting(&self.files) {
            self.start_builder();
        }
    }

    fn start_builder(&self) {
        if !self.command_line.train {
            builder::log(builder::leave_packer(&self.directory, &self.files, self.command_line));
        }
    }

    /// The gain that a journal must promise.
    fn price(&self) -> Duration {
        let least = if self.awaits_image { LEAST_GAIN_BEFORE_IMAGE } else { LEAST_GAIN };
        match &self.pack {
            _ if self.command_line.train => LEAST_GAIN,
            Ok(pack) => pack.summary.ledger.price(least, os::clock::since_epoch()),
            Err(_) => least,
        }
    }

    /// Ends the process if the pack cannot be made, so that a script does not take it for trained.
    fn finish_training(&self, cx: &mut Cx) {
        let finish =
            || builder::finish(&self.directory, self.command_line).map_err(|error| error.to_string());
        let outcome = self.write_journal_if_due(cx).and_then(|has_written| {
            if has_written || Journal::is_waiting(&self.files) { cx.blocking(finish) } else { Ok(()) }
        });
        if let Err(reason) = outcome {
            commands::training_failure(format_args!("{}: {reason}", self.directory.0.display())).report();
            cx.blocking(|| std::process::exit(1));
        }
    }

    /// Says whether the run has written one, now or before.
    fn write_journal_if_due(&self, cx: &mut Cx) -> Result<bool, String> {
        let mut recorded = cx.blocking(|| self.recorded.lock());
        let gain = jit::stored::gain() + runtime::journal::gain();
        if gain > self.price() && gain > *recorded + *recorded / 10 {
            self.write_journal(cx, gain)?;
            *recorded = gain;
            log!(Info, Cache, "Wrote a journal, which could save {} ms", gain.as_millis());
        } else {
            log!(
                Info,
                Cache,
                "No journal: there is little to gain, {} ms",
                gain.saturating_sub(*recorded).as_millis()
            );
        }
        Ok(!recorded.is_zero())
    }

    /// Only looking at the VM holds up safepoints.
    fn write_journal(&self, cx: &mut Cx, gain: Duration) -> Result<(), String> {
        cx.blocking(|| builder::check_room(self.command_line, &self.files))?;
        let journal = Journal::record(cx, self.command_line, &self.platform, gain, self.awaits_image);
        let write =
            move || journal?.write(&self.directory, &self.files, self.command_line.flags.max_cache_size);
        cx.blocking(write).map_err(|error| error.to_string())
    }
}

impl Store for ProgramStore {
    fn has(&self, key: Fingerprint) -> bool {
        self.pack.as_ref().is_ok_and(|pack| pack.has(key))
    }

    fn read(&self, key: Fingerprint) -> Option<Vec<u8>> {
        self.pack.as_ref().ok()?.read(key)
    }

    fn borrow(&self, key: Fingerprint) -> Option<Vec<u8>> {
        let lenders = self.lenders.get_or_init(|| {
            let others =
                self.directory.list().into_iter().flatten().filter(|files| files.is_sibling_of(&self.files));
            let packs = others.filter_map(|files| Pack::open(&files.pack()).ok());
            packs.filter(|pack| pack.summary.platform == self.platform).take(MAX_LENDERS).collect()
        });
        lenders.iter().find_map(|pack| pack.read(key))
    }

    fn record(&self, cx: &mut Cx, occasion: Occasion) {
        if occasion == Occasion::Exit {
            log!(Info, Cache, "Stored code: {}", jit::stored::statistics());
        }
        if self.command_line.train {
            if occasion == Occasion::Exit {
                self.finish_training(cx);
            }
            return;
        }
        let has_written =
            self.write_journal_if_due(cx).inspect_err(|reason| log!(Info, Cache, "No journal: {reason}"));
        if has_written == Ok(true) && (occasion == Occasion::Exit || vm().uptime() >= AGE_TO_BUILD) {
            cx.blocking(|| Journal::is_waiting(&self.files).then(|| self.start_builder()));
        }
    }
}

/// A jar's version is left out, so that its next one starts with what still fits.
fn name_of(program: &Program) -> Vec<u8> {
    match program.mode {
        LaunchMode::Class | LaunchMode::Module => program.what.as_bytes().to_vec(),
        LaunchMode::Source => Vec::new(),
        LaunchMode::Jar => {
            let mut words = Path::new(&program.what)
                .file_stem()
                .unwrap_or_default()
                .as_bytes()
                .split(|&byte| byte == b'-');
            let first = words.next().into_iter();
            first
                .chain(words.take_while(|word| !word.iter().any(u8::is_ascii_digit)))
                .collect::<Vec<_>>()
                .join(&b'-')
        }
    }
}

/// An option under which the compiler would not make the code that the builder makes, or would report on its work.
pub(crate) fn unsuited_option(line: &CommandLine) -> Option<&'static str> {
    let (flags, usual) = (&line.flags, Flags::default());
    let options = [
        ("-Xint", !flags.use_compiler),
        ("-Xcomp", !flags.use_interpreter),
        ("-XX:-UseIntrinsics", !flags.use_intrinsics),
        ("-XX:-DoEscapeAnalysis", !flags.do_escape_analysis),
        ("-XX:-ImplicitNullChecks", !flags.implicit_null_checks),
        ("-XX:+UseCranelift", flags.use_cranelift),
        ("-XX:-UseSuperWord", !flags.use_super_word),
        ("-XX:MaxVectorSize", flags.max_vector_size != usual.max_vector_size),
        ("-XX:MaxCompilerMemory", flags.max_compiler_memory != usual.max_compiler_memory),
        ("-XX:+PrintIR", flags.print_ir),
        ("-XX:+PrintEliminateAllocations", flags.print_eliminate_allocations),
        ("-XX:+StressDeopt", flags.stress_deopt),
        ("-XX:CompileCommand", !line.compile_commands.is_empty()),
        ("-XX:-CompactStrings", !flags.compact_strings),
        ("-XX:-EnableContended", !flags.enable_contended),
        ("-XX:-RestrictContended", !flags.restrict_contended),
        ("-XX:ContendedPaddingWidth", flags.contended_padding_width != usual.contended_padding_width),
        ("--finalization=disabled", !line.finalization),
        ("--patch-module", !line.patched_modules.is_empty()),
    ];
    options.into_iter().find_map(|(option, is_given)| is_given.then_some(option))
}
