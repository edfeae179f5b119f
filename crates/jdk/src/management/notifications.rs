//! The Notification Thread, which tells Java listeners of collections and of crossed thresholds.
//!
//! It starts when a program first listens or sets a threshold. It owns all the state, and hears of changes and
//! of collections through one queue, so a pause never waits for a listener. Usage is compared with its threshold
//! when that is set, and on both sides of each collection.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, Sender};

use heap::Collection;
use runtime::statistics::collections::{self, Report};
use runtime::statistics::{Pool, PoolUsage};
use runtime::threads::{java_thread, lifecycle};
use runtime::{Cx, Global, KnownMethod, Result, args};

use super::memory_manager::{EXTENDED_COLLECTOR, Manager};
use super::{epoch_millis, gc_info, memory, memory_pool};

const SENSOR: &str = "sun/management/Sensor";

static NEW_SYSTEM_THREAD: KnownMethod = KnownMethod::new(
    "jdk/internal/misc/InnocuousThread",
    "newSystemThread",
    "(Ljava/lang/String;Ljava/lang/Runnable;)Ljava/lang/Thread;",
);
static TRIGGER: KnownMethod = KnownMethod::new(SENSOR, "trigger", "(ILjava/lang/management/MemoryUsage;)V");
static CLEAR: KnownMethod = KnownMethod::new(SENSOR, "clear", "()V");
static INFO_BUILDER: KnownMethod =
    KnownMethod::new(EXTENDED_COLLECTOR, "getGcInfoBuilder", "()Lcom/sun/management/internal/GcInfoBuilder;");
static ANNOUNCE: KnownMethod = KnownMethod::new(
    EXTENDED_COLLECTOR,
    "createGCNotification",
    "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V",
);

/// Which of a pool's two thresholds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gauge {
    /// It trips when usage rises to it, and then not again until usage has been below it.
    Usage,
    /// It trips after each collection that leaves so much.
    AfterCollection,
}

/// What the thread is told.
pub(super) enum Event {
    /// The `sun.management.Sensor` for a threshold, which comes before the threshold does.
    Sensor(Pool, Gauge, Global),
    /// A threshold in bytes; zero turns it off.
    Threshold(Pool, Gauge, usize),
    /// Whether the collector's bean has listeners.
    Listening(Collection, bool),
    Collected(Box<Report>),
}

/// Queues an event, first starting the thread if need be.
pub(super) fn send(cx: &mut Cx, event: Event) -> Result<()> {
    static QUEUE: OnceLock<Sender<Event>> = OnceLock::new();
    let (sender, receiver) = mpsc::channel();
    let is_first = QUEUE.set(sender).is_ok();
    let queue = QUEUE.get().expect("it has been set");
    // Only a thread that could not be started has no receiver, and its starter got the error.
    let _ = queue.send(event);
    if is_first {
        collections::listen(Box::new(|report| drop(queue.send(Event::Collected(Box::new(*report))))));
        start_thread(cx, receiver)?;
    }
    Ok(())
}

fn start_thread(cx: &mut Cx, events: Receiver<Event>) -> Result<()> {
    let name = cx.new_string("Notification Thread")?;
    let thread = NEW_SYSTEM_THREAD.call(cx, args![name, None])?.object().expect("it makes a thread");
    java_thread::set_daemon(cx.get(thread), true);
    lifecycle::start_with(cx, thread, move |cx, _| {
        let mut notifier = Notifier::default();
        while let Ok(event) = cx.blocking(|| events.recv()) {
            // A listener that throws, or a full heap, loses this notification but not the later ones.
            if cx.scope(|cx| notifier.handle(cx, event)).is_err() {
                cx.take_raw_exception();
            }
        }
        Ok(())
    })
}

#[derive(Default)]
struct Notifier {
    sensors: Vec<Sensor>,
    /// By kind of collection.
    listening: [bool; 2],
}

impl Notifier {
    fn handle(&mut self, cx: &mut Cx, event: Event) -> Result<()> {
        match event {
            Event::Sensor(pool, gauge, object) => {
                self.sensors.push(Sensor { pool, gauge, object, threshold: 0, is_on: false });
            }
            Event::Threshold(pool, gauge, bytes) => {
                for sensor in self.sensors.iter_mut().filter(|it| (it.pool, it.gauge) == (pool, gauge)) {
                    sensor.threshold = bytes;
                    if gauge == Gauge::Usage {
                        sensor.compare(cx, pool.usage())?;
                    }
                }
            }
            Event::Listening(kind, on) => self.listening[kind as usize] = on,
            Event::Collected(report) => {
                self.sensors.iter_mut().try_for_each(|sensor| sensor.follow(cx, &report))?;
                if self.listening[report.kind as usize] {
                    announce(cx, &report)?;
                }
            }
        }
        Ok(())
    }
}

struct Sensor {
    pool: Pool,
    gauge: Gauge,
    object: Global,
    threshold: usize,
    is_on: bool,
}

impl Sensor {
    fn follow(&mut self, cx: &mut Cx, report: &Report) -> Result<()> {
        match self.gauge {
            Gauge::Usage => self.compare(cx, report.before[self.pool])?,
            Gauge::AfterCollection if collections::collects(report.kind, self.pool) => {}
            Gauge::AfterCollection => return Ok(()),
        }
        self.compare(cx, report.after[self.pool])
    }

    fn compare(&mut self, cx: &mut Cx, usage: PoolUsage) -> Result<()> {
        let is_high = self.threshold != 0 && usage.used >= self.threshold;
        let was_on = std::mem::replace(&mut self.is_on, is_high);
        let object = cx.root(self.object.get(cx));
        if is_high && (!was_on || self.gauge == Gauge::AfterCollection) {
            let usage = memory_pool::new_usage(cx, self.pool, usage)?;
            TRIGGER.call(cx, args![object, 1, usage])?;
        } else if was_on && !is_high {
            CLEAR.call(cx, args![object])?;
        }
        Ok(())
    }
}

fn announce(cx: &mut Cx, report: &Report) -> Result<()> {
    let manager = Manager::running(report.kind);
    let bean = memory::manager_bean(cx, manager)?;
    let builder = INFO_BUILDER.call(cx, args![bean])?.object().expect("it makes one");
    let info = gc_info::new_info(cx, builder, report)?;
    let action = if report.kind == Collection::Minor { "end of minor GC" } else { "end of major GC" };
    let (name, action, cause) =
        (cx.new_string(manager.name())?, cx.new_string(action)?, cx.new_string(report.cause)?);
    let time = epoch_millis(report.end);
    ANNOUNCE.call(cx, args![bean, time, name, action, cause, info]).map(drop)
}
