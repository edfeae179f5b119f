//! What the VM has done for the program since the last stop, and the objects that are followed through collections.
//!
//! An event belongs to the newest frame that has bytecode. If that frame is not observed, the event is the class
//! library's own business, and is at most counted. A loop would fill any list, so the events of one sort at one
//! bytecode share an entry.

use classfile::bytecode::{self, Instruction};
use runtime::exceptions::backtrace;
use runtime::frames::Frame;
use runtime::observation::{Event, Scope};
use runtime::{Cx, Raw, Weak};
use serde_json::{Value as Json, json};

use crate::views::timeline::Record;
use crate::views::{pool, threads, values};

/// Each sort of event has its own room, so that the VM's chores do not crowd out what the program asked for.
const ENTRIES_PER_SORT: usize = 16;
const TRACE_LINES: usize = 12;
const FOLLOWED_LIMIT: usize = 48;
/// A loop's first few objects stand for all the others.
const FOLLOWED_PER_SITE: usize = 3;

/// The address of a method, and a bytecode index.
type Site = (u32, u32);

#[derive(Default)]
pub struct Journal {
    entries: Vec<Entry>,
    /// The events for which there was no room.
    omitted: u64,
    /// The objects that unobserved code has made, and their bytes.
    by_library: (u64, usize),
    /// The one seen longest ago comes first.
    followed: Vec<Followed>,
}

/// What makes events alike: their sort, their site, and a number for the class or pool entry that they concern.
type Likeness = (&'static str, Option<Site>, u32);

struct Entry {
    likeness: Likeness,
    /// The first of them. Of collections, the last.
    event: Json,
    count: u64,
}

struct Followed {
    object: Weak,
    site: Option<Site>,
    /// The object as it was after the last collection, or when it was first seen.
    last_seen: Json,
}

impl Journal {
    /// Forgets the events.
    pub fn turn_page(&mut self) {
        *self = Self { followed: std::mem::take(&mut self.followed), ..Self::default() };
    }

    /// Notes an event, and says whether it concerns the program.
    pub fn note(&mut self, cx: &Cx, event: Event<'_>) -> bool {
        let frame = cx.find_frame(|frame| frame.method.code().map(|_| frame));
        let frame =
            frame.filter(|frame| Scope::of(frame.method.holder).is_observed() && !frame.method.is_hidden());
        let site = frame.map(|frame| (frame.method.address(), frame.bci));
        let (site, subject) = match (event, frame) {
            (Event::Collected(_) | Event::Uncaught(_), _) => (None, 0),
            (Event::Loaded(class) | Event::Initialized(class), None)
                if Scope::of(class) == Scope::Program =>
            {
                (None, class.hash)
            }
            (Event::Allocated(_, size), None) => {
                self.by_library = (self.by_library.0 + 1, self.by_library.1 + size);
                return false;
            }
            (_, None) => return false,
            (Event::Allocated(object, _), Some(frame)) => {
                if is_asked_for(object, frame) {
                    self.follow(cx, object, site);
                }
                (site, object.class().hash)
            }
            (Event::Loaded(class) | Event::Initialized(class), _) => (site, class.hash),
            (Event::Resolved(_, index), _) => (site, index.into()),
            _ => (site, 0),
        };
        self.add(cx, event, frame, (sort_of(event, frame), site, subject));
        true
    }

    fn add(&mut self, cx: &Cx, event: Event<'_>, frame: Option<Frame>, likeness: Likeness) {
        let earlier = self.entries.iter().position(|entry| entry.likeness == likeness);
        let count = match (earlier, event) {
            (Some(index), Event::Collected(_)) => self.entries.remove(index).count + 1,
            (Some(index), _) => return self.entries[index].count += 1,
            (None, _)
                if self.entries.iter().filter(|it| it.likeness.0 == likeness.0).count()
                    < ENTRIES_PER_SORT =>
            {
                1
            }
            (None, _) => return self.omitted += 1,
        };
        let mut described = match event {
            Event::Loaded(class) | Event::Initialized(class) => json!({ "class": values::class(class) }),
            Event::Resolved(class, index) => json!({ "entry": pool::entry(class, index) }),
            Event::Allocated(object, size) => json!({ "object": values::identity(cx, object), "size": size }),
            Event::FoundInterned(object) | Event::Interned(object) | Event::Caught(object) => {
                json!({ "object": values::object(cx, object) })
            }
            Event::Uncaught(exception) => {
                let trace = backtrace::describe(exception);
                let lines =
                    trace.lines().take(TRACE_LINES).map(|line| values::shortened(line.encode_utf16()));
                json!({ "object": values::object(cx, exception), "trace": lines.collect::<Json>() })
            }
            Event::Collected(report) => {
                json!({ "collection": Record::take(report).to_json(), "moves": self.moves(cx) })
            }
        };
        described["kind"] = likeness.0.into();
        described["place"] = frame.map(threads::place).into();
        self.entries.push(Entry { likeness, event: described, count });
    }

    /// Follows an object from now on. One from a `site` is left out if that has given enough.
    pub fn follow(&mut self, cx: &Cx, object: Raw<'_>, site: Option<Site>) {
        if site.is_some()
            && self.followed.iter().filter(|other| other.site == site).count() >= FOLLOWED_PER_SITE
        {
            return;
        }
        let known = self.followed.iter().position(|other| other.object.try_get(cx) == Some(object));
        let followed = match known {
            Some(index) => self.followed.remove(index),
            None => Followed { object: Weak::new(object), site, last_seen: values::identity(cx, object) },
        };
        if self.followed.len() == FOLLOWED_LIMIT {
            self.followed.remove(0);
        }
        self.followed.push(followed);
    }

    /// Where each followed object was before the collection that has just run, and where it is now, if anywhere.
    fn moves(&mut self, cx: &Cx) -> Json {
        let mut moves = Vec::new();
        self.followed.retain_mut(|followed| {
            let now = followed.object.try_get(cx).map(|object| values::identity(cx, object));
            if now.as_ref().is_none_or(|now| now["address"] != followed.last_seen["address"]) {
                moves.push(json!({ "from": followed.last_seen, "to": now }));
            }
            now.map(|now| followed.last_seen = now).is_some()
        });
        moves.into()
    }

    /// The followed objects, as they are now.
    pub fn followed(&self, cx: &Cx) -> Json {
        let objects = self.followed.iter().filter_map(|followed| followed.object.try_get(cx));
        objects.map(|object| values::object(cx, object)).collect()
    }

    /// The events.
    pub fn describe(&self) -> Json {
        let events = self.entries.iter().map(|entry| {
            let mut event = entry.event.clone();
            event["count"] = entry.count.into();
            event
        });
        json!({
            "events": events.collect::<Json>(),
            "omitted": self.omitted,
            "byLibrary": { "objects": self.by_library.0, "bytes": self.by_library.1 },
        })
    }
}

fn sort_of(event: Event<'_>, frame: Option<Frame>) -> &'static str {
    match event {
        Event::Loaded(_) => "loaded",
        Event::Initialized(_) => "initialized",
        Event::Resolved(..) => "resolved",
        Event::Allocated(object, _) if frame.is_some_and(|frame| is_asked_for(object, frame)) => "created",
        Event::Allocated(..) => "allocated",
        Event::FoundInterned(_) => "foundInterned",
        Event::Interned(_) => "interned",
        Event::Caught(_) => "caught",
        Event::Uncaught(_) => "uncaught",
        Event::Collected(_) => "collected",
    }
}

/// Whether the frame's bytecode makes this object, as against the VM making it on the way: a mirror or a literal.
fn is_asked_for(object: Raw<'_>, Frame { method, bci }: Frame) -> bool {
    use Instruction::{New, NewArray, NewMultiArray, NewReferenceArray};
    match method.code().map(|code| bytecode::decode(code.bytes(), bci).0) {
        Some(New(index)) => method.holder.pool_entry(index).class() == Some(object.class()),
        Some(NewArray(_) | NewReferenceArray(_) | NewMultiArray(..)) => object.class().is_array(),
        _ => false,
    }
}
