//! The VM's counters, under the names that HotSpot's Serial collector gives them.

use std::borrow::Cow;
use std::time::{Duration, UNIX_EPOCH};

use heap::{Collection, SpaceUsage};
use runtime::statistics::compilations::{self, Attempt};
use runtime::statistics::{Pool, classes, collections, threads};
use runtime::vm;

use super::format::{Counter, Unit, Variability};
use super::library;
use crate::invocation;

const LONGEST_CONSTANT: usize = 4096;
const LONGEST_VARIABLE: usize = 160;
const NO_COLLECTION: &str = "No GC";

/// Takes samples.
pub(super) struct Sampler {
    constants: Vec<Counter>,
    /// The heap's counters, as they were when last no collection ran.
    heap: Vec<Counter>,
}

impl Sampler {
    pub fn new() -> Self {
        Self { constants: List::of(List::process), heap: List::of(List::heap) }
    }

    /// Every counter, always in the same order. `collecting` is the cause of a collection that is under way.
    pub fn sample(&mut self, collecting: Option<&str>) -> Vec<Counter> {
        if collecting.is_none() {
            self.heap = List::of(List::heap);
        }
        let mut list = List([&self.constants[..], &self.heap].concat());
        list.text("sun.gc.cause", collecting.unwrap_or(NO_COLLECTION));
        list.time("sun.os.hrt.ticks", vm().uptime());
        list.classes();
        list.compiler();
        list.threads();
        list.0.extend(library::sample());
        list.0
    }
}

struct List(Vec<Counter>);

impl List {
    fn of(fill: fn(&mut Self)) -> Vec<Counter> {
        let mut list = Self(Vec::new());
        fill(&mut list);
        list.0
    }

    fn process(&mut self) {
        let (version, is_attachable) = (&vm().command_line.jdk.version, !vm().flags.disable_attach_mechanism);
        self.constant("sun.rt.javaCommand", &invocation::java_command());
        self.constant("java.rt.vmArgs", &invocation::vm_arguments());
        self.constant("java.rt.vmFlags", "");
        self.constant("sun.rt.jvmCapabilities", &format!("{:0<64}", u8::from(is_attachable)));
        self.constant("java.property.java.vm.name", options::VM_NAME);
        self.constant("java.property.java.vm.version", version);
        self.constant("java.property.java.version", invocation::java_version());
        for key in ["java.home", "java.class.path"] {
            self.constant(format!("java.property.{key}"), &invocation::property(key));
        }
        let started = vm().start_time.duration_since(UNIX_EPOCH).unwrap_or_default();
        self.level("sun.rt.createVmBeginTime", started.as_millis() as u64);
        self.number("sun.os.hrt.frequency", Unit::Hertz, Duration::from_secs(1).as_nanos() as u64);
    }

    fn heap(&mut self) {
        let heap = &vm().heap;
        let (usage, [_, from, to, _]) = (heap.usage(), heap.extents());
        let spare = SpaceUsage { used: 0, committed: to.committed.len(), ..usage.survivor };
        let [s0, s1] = if from.committed.start < to.committed.start {
            [usage.survivor, spare]
        } else {
            [spare, usage.survivor]
        };
        let young =
            [("eden", Pool::Eden, usage.eden), ("s0", Pool::Survivor, s0), ("s1", Pool::Survivor, s1)];
        self.generation("sun.gc.generation.0", "new", &young);
        self.generation("sun.gc.generation.1", "old", &[("old", Pool::Old, usage.old)]);

        let metaspace = Pool::Metaspace.usage();
        let max = metaspace.max.unwrap_or(vm().metaspace.reserved());
        self.area(
            "sun.gc.metaspace",
            0,
            SpaceUsage { used: metaspace.used, committed: metaspace.committed, max },
        );
        // Classes have no space apart from the metaspace.
        self.area("sun.gc.compressedclassspace", 0, SpaceUsage::default());
        self.collectors();
        self.tenuring();
    }

    fn generation(&mut self, prefix: &str, name: &str, spaces: &[(&str, Pool, SpaceUsage)]) {
        let (mut least, mut total) = (0, SpaceUsage::default());
        for (index, &(name, pool, usage)) in spaces.iter().enumerate() {
            let (prefix, initial) = (format!("{prefix}.space.{index}"), pool.initial_size());
            self.constant(format!("{prefix}.name"), name);
            self.area(&prefix, initial, usage);
            least += initial;
            total.used += usage.used;
            total.committed += usage.committed;
            total.max += usage.max;
        }
        self.constant(format!("{prefix}.name"), name);
        self.level(format!("{prefix}.spaces"), spaces.len() as u64);
        self.area(prefix, least, total);
    }

    fn area(&mut self, prefix: &str, initial: usize, SpaceUsage { used, committed, max }: SpaceUsage) {
        let least = initial.min(committed);
        for (name, bytes) in
            [("minCapacity", least), ("maxCapacity", max), ("capacity", committed), ("used", used)]
        {
            self.bytes(format!("{prefix}.{name}"), bytes);
        }
    }

    fn collectors(&mut self) {
        for (index, kind, name) in [(0, Collection::Minor, "Copy"), (1, Collection::Full, "MSC")] {
            let (prefix, totals) = (format!("sun.gc.collector.{index}"), vm().heap.statistics(kind));
            let (start, end) = collections::latest(kind).map(|it| (it.start, it.end)).unwrap_or_default();
            self.constant(format!("{prefix}.name"), name);
            self.events(format!("{prefix}.invocations"), totals.count);
            for (name, time) in [("time", totals.time), ("lastEntryTime", start), ("lastExitTime", end)] {
                self.time(format!("{prefix}.{name}"), time);
            }
        }
        let latest = collections::latest_of(Pool::Eden);
        self.text("sun.gc.lastCause", latest.map_or(NO_COLLECTION, |report| report.cause));
    }

    fn tenuring(&mut self) {
        let (heap, survivors) = (&vm().heap, vm().heap.survivors());
        self.constant("sun.gc.policy.name", "Copy:MSC");
        self.level("sun.gc.policy.tenuringThreshold", heap.tenuring_threshold().into());
        self.level("sun.gc.policy.maxTenuringThreshold", heap.config().max_tenuring_threshold.into());
        self.bytes("sun.gc.policy.desiredSurvivorSize", survivors.desired_size);
        self.level("sun.gc.generation.0.agetable.size", survivors.bytes_by_age.len() as u64);
        for (age, bytes) in survivors.bytes_by_age.into_iter().enumerate() {
            self.bytes(format!("sun.gc.generation.0.agetable.bytes.{age:02}"), bytes);
        }
    }

    fn classes(&mut self) {
        let (metaspace, unloaded_bytes) = (&vm().metaspace, classes::unloaded_bytes());
        self.events("java.cls.loadedClasses", classes::loaded());
        self.events("java.cls.unloadedClasses", classes::unloaded());
        self.bytes(
            "sun.cls.loadedBytes",
            metaspace.used_by_boot_loader() + metaspace.used() + unloaded_bytes,
        );
        self.bytes("sun.cls.unloadedBytes", unloaded_bytes);
        self.time("sun.cls.time", classes::time_defining());
        // HotSpot counts the classes of its archive apart, and tools add these to the above.
        self.events("java.cls.sharedLoadedClasses", 0);
        self.events("java.cls.sharedUnloadedClasses", 0);
        self.bytes("sun.cls.sharedLoadedBytes", 0);
        self.bytes("sun.cls.sharedUnloadedBytes", 0);
    }

    fn compiler(&mut self) {
        let totals = compilations::totals();
        self.events("sun.ci.totalCompiles", totals.installed);
        self.events("sun.ci.totalBailouts", totals.failed);
        self.events("sun.ci.totalInvalidates", totals.outdated);
        self.time("java.ci.totalTime", vm().compiler.map(|it| it.time_spent()).unwrap_or_default());
        self.bytes("sun.ci.lastSize", totals.last_installed.as_ref().map_or(0, |it| it.bytecode_size));
        for (prefix, attempt) in
            [("sun.ci.last", totals.last_installed), ("sun.ci.lastFailed", totals.last_failed)]
        {
            let (ty, method) = attempt
                .map_or((0, String::new()), |Attempt { method, is_for_loop, .. }| {
                    (if is_for_loop { 2 } else { 1 }, method)
                });
            self.level(format!("{prefix}Type"), ty);
            self.text(format!("{prefix}Method"), &method);
        }
    }

    fn threads(&mut self) {
        let census = threads::census();
        self.events("java.threads.started", census.started);
        self.level("java.threads.live", census.live.into());
        self.level("java.threads.livePeak", census.peak.into());
        self.level("java.threads.daemon", census.daemons.into());
    }
}

type Name = Cow<'static, str>;

/// One counter of each sort.
impl List {
    fn number(&mut self, name: impl Into<Name>, unit: Unit, value: u64) {
        let variability =
            if matches!(unit, Unit::Events) { Variability::Monotonic } else { Variability::Variable };
        self.0.push(Counter { name: name.into(), unit, variability, value: value.to_ne_bytes().into() });
    }

    fn level(&mut self, name: impl Into<Name>, value: u64) {
        self.number(name, Unit::None, value);
    }

    fn events(&mut self, name: impl Into<Name>, count: u64) {
        self.number(name, Unit::Events, count);
    }

    fn bytes(&mut self, name: impl Into<Name>, bytes: usize) {
        self.number(name, Unit::Bytes, bytes as u64);
    }

    fn time(&mut self, name: impl Into<Name>, time: Duration) {
        self.number(name, Unit::Ticks, time.as_nanos() as u64);
    }

    fn constant(&mut self, name: impl Into<Name>, text: &str) {
        self.string(name.into(), Variability::Constant, text, text.len().min(LONGEST_CONSTANT));
    }

    fn text(&mut self, name: impl Into<Name>, text: &str) {
        self.string(name.into(), Variability::Variable, text, LONGEST_VARIABLE);
    }

    fn string(&mut self, name: Name, variability: Variability, text: &str, room: usize) {
        let mut value = text.as_bytes()[..text.floor_char_boundary(room)].to_vec();
        value.resize(room + 1, 0);
        self.0.push(Counter { name, unit: Unit::Text, variability, value });
    }
}
