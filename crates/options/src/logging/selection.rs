//! Selections: which tags and levels an output shows.

use super::LogError;

/// Every tag of HotSpot 17, 21 and 25, and `cache`. As one string, it has no pointers to relocate.
const TAGS: &str = "
    add age alloc annotation aot arguments array attach barrier biasedlocking blocks bot breakpoint bytecode
    cache cause cds census class classhisto cleanup codecache compaction compilation condy constantpool constraints
    container continuations coops cpu cset data datacreation dcmd decoder defaultmethods deoptimization
    dependencies director dump dynamic ergo event exceptions exit fastlock finalizer fingerprint free
    freelist gc handshake hashtables heap heapdump humongous ihop iklass indy init inlinecache inlining
    install interpreter itables jfr jit jmethod jni jvmci jvmti lambda library link liveness load loader
    logging malloc map mark marking membername memops metadata metaspace methodcomparator methodhandles
    methodtrace mirror mmu module monitorinflation monitormismatch monitortable native nestmates nmethod nmt
    normalize numa objecttagging obsolete oldobject oom oopmap oops oopstorage os owner page pagesize parser
    patch path perf periodic phases plab placeholders preempt preorder preview promotion protectiondomain
    ptrqueue purge record redefine ref refine region reloc remset resolve safepoint sampling scavenge sealed
    setting smr stackbarrier stackmap stacktrace stackwalk start startup startuptime state stats streaming
    stringdedup stringtable stubs subclass survivor suspend sweep symboltable system table task thread
    throttle time timer tlab tracking training trimnative unload unmap unshareable update valuebasedclasses
    verification verify vmmutex vmoperation vmthread vtables vtablestubs workgang";

/// How much a message matters. An output shows the messages of its level and above.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the names are the levels' own")]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    /// Above every message.
    Off,
}

impl Level {
    const ALL: [Self; 6] = [Self::Trace, Self::Debug, Self::Info, Self::Warning, Self::Error, Self::Off];

    /// As a selection and a log line spell it.
    pub fn name(self) -> &'static str {
        ["trace", "debug", "info", "warning", "error", "off"][self as usize]
    }
}

macro_rules! tag_sets {
    ($($set:ident $name:literal $summary:literal,)*) => {
        /// The tags of a kind of message that Tenure writes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TagSet {
            $(#[doc = $summary] $set,)*
        }

        impl TagSet {
            pub(super) const ALL: [Self; [$($name),*].len()] = [$(Self::$set),*];

            /// As a log line spells it.
            pub fn name(self) -> &'static str {
                [$($name),*][self as usize]
            }

            pub(super) fn summary(self) -> &'static str {
                [$($summary),*][self as usize]
            }
        }
    };
}

tag_sets! {
    Gc "gc" "A line for each collection",
    GcInit "gc,init" "The machine and the heap's limits",
    GcStart "gc,start" "When each collection began",
    GcHeap "gc,heap" "Each space before and after a collection",
    GcMetaspace "gc,metaspace" "The metaspace before and after a collection",
    GcAge "gc,age" "The tenuring threshold (debug) and the survivors' ages (trace)",
    GcPromotion "gc,promotion" "The allocation sites that switch to old, or back",
    GcTask "gc,task" "The threads that have shared each collection",
    GcTlab "gc,tlab" "Refills and waste of allocation buffers (debug)",
    GcCpu "gc,cpu" "The processor time of each collection",
    GcExit "gc,exit" "The spaces when the VM ends",
    Cache "cache" "Whether a boot image was used, and if not, why",
    ClassLoad "class,load" "Each class loaded, and its source",
    ClassUnload "class,unload" "Each class unloaded",
}

impl TagSet {
    pub(super) fn tags(self) -> impl Iterator<Item = &'static str> {
        self.name().split(',')
    }
}

/// The lowest level that an output shows of each [`TagSet`].
pub(super) type Levels = [Level; TagSet::ALL.len()];

/// Applies a list of selections such as `gc*=debug,gc+cpu=off`, from left to right.
pub(super) fn apply(text: &str, levels: &mut Levels) -> Result<(), LogError> {
    for selection in if text.is_empty() { "all" } else { text }.split(',') {
        let (tags, level) = selection.split_once('=').unwrap_or((selection, "info"));
        let level = Level::ALL
            .into_iter()
            .find(|known| level.eq_ignore_ascii_case(known.name()))
            .ok_or_else(|| LogError::Level(level.into()))?;
        let (tags, is_wildcard) = match tags.strip_suffix('*') {
            _ if tags.eq_ignore_ascii_case("all") => (Vec::new(), true),
            Some(tags) => (parse_tags(tags)?, true),
            None => (parse_tags(tags)?, false),
        };
        for set in TagSet::ALL {
            let has_all = tags.iter().all(|wanted| set.tags().any(|tag| tag == *wanted));
            if has_all && (is_wildcard || set.tags().all(|tag| tags.contains(&tag))) {
                levels[set as usize] = level;
            }
        }
    }
    Ok(())
}

fn parse_tags(text: &str) -> Result<Vec<&'static str>, LogError> {
    let known = |word: &str| TAGS.split_ascii_whitespace().find(|tag| tag.eq_ignore_ascii_case(word));
    text.split('+').map(|word| known(word).ok_or_else(|| LogError::Tag(word.into()))).collect()
}
