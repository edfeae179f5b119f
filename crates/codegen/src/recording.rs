//! Giving values their homes, and filling the side tables.

use std::hash::Hash;

use optimizer::ir::{Constant, Graph, ObjectId, Op, StateId, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::liveness::Position;
use crate::tables::{NO_FRAME, Span};
use crate::{Error, Frame, Location, Rebuild, SavedRegister, Site, SiteKind, Slot, Tables};

/// A value keeps one home for its whole lifetime; values whose lifetimes are apart may share one.
pub struct Slots {
    /// By value.
    assigned: Vec<Option<Slot>>,
    /// By slot: the end of the lifetime of its latest value.
    busy_until: Vec<Position>,
}

impl Slots {
    pub fn new(graph: &Graph) -> Slots {
        Slots { assigned: vec![None; graph.insts.len()], busy_until: Vec::new() }
    }

    /// The bytes that all homes take.
    pub fn size(&self) -> u32 {
        8 * self.busy_until.len() as u32
    }

    /// Makes room for the slots that the runtime uses at safepoints.
    pub fn reserve(&mut self) {
        if self.busy_until.is_empty() {
            self.busy_until.resize(Slot::RESERVED, Position::MAX);
        }
    }

    /// The home of a value that has been given one.
    pub fn of(&self, value: Value) -> Slot {
        self.assigned[value.index()].expect("the value has a home")
    }

    pub fn assign(&mut self, value: Value, (start, end): (Position, Position)) -> Slot {
        self.reserve();
        *self.assigned[value.index()].get_or_insert_with(|| {
            let index = self.busy_until.iter().position(|&busy| busy < start).unwrap_or_else(|| {
                self.busy_until.push(0);
                self.busy_until.len() - 1
            });
            self.busy_until[index] = end;
            // A frame with more slots than this can count is refused for its size.
            Slot(index as u16)
        })
    }
}

/// Gives distinct keys consecutive numbers.
struct Numbering<K> {
    keys: Vec<K>,
    numbers: FxHashMap<K, u16>,
}

impl<K: Copy + Eq + Hash> Numbering<K> {
    fn new() -> Self {
        Numbering { keys: Vec::new(), numbers: FxHashMap::default() }
    }

    fn number(&mut self, key: K) -> u16 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.keys.push(key);
            (self.keys.len() - 1) as u16
        })
    }
}

pub struct Recorder {
    tables: Tables,
    /// By state.
    frames: Vec<Option<u16>>,
    objects: Numbering<ObjectId>,
    constants: Numbering<Constant>,
    virtuals: Numbering<Value>,
    /// By state: whether its frame lists its virtual objects, which only an innermost one needs to.
    has_rebuilds: Vec<bool>,
}

impl Recorder {
    pub fn new(graph: &Graph) -> Recorder {
        Recorder {
            tables: Tables::default(),
            frames: vec![None; graph.states.len()],
            objects: Numbering::new(),
            constants: Numbering::new(),
            virtuals: Numbering::new(),
            has_rebuilds: vec![false; graph.states.len()],
        }
    }

    pub fn finish(mut self) -> Result<(Tables, Vec<ObjectId>), Error> {
        let counts = [
            self.tables.frames.len(),
            self.objects.keys.len(),
            self.constants.keys.len(),
            self.virtuals.keys.len(),
        ];
        if counts.iter().any(|&count| count >= usize::from(NO_FRAME)) {
            return Err(Error::TooLarge);
        }
        self.tables.constants = self.constants.keys;
        Ok((self.tables, self.objects.keys))
    }

    /// About how many bytes the tables take, with the room that they have to grow.
    pub fn footprint(&self) -> usize {
        let Tables { sites, roots, saved, locations, .. } = &self.tables;
        2 * (size_of_val(&sites[..])
            + size_of_val(&roots[..])
            + size_of_val(&saved[..])
            + size_of_val(&locations[..]))
    }

    /// The index of an object's cell.
    pub fn object_index(&mut self, object: ObjectId) -> u16 {
        self.objects.number(object)
    }

    /// The number that the next site will get.
    pub fn next_site(&self) -> u32 {
        self.tables.sites.len() as u32
    }

    /// Adds a site, and gives its number.
    pub fn site(
        &mut self,
        graph: &Graph,
        slots: &Slots,
        live: &[Value],
        kind: SiteKind,
        state: Option<StateId>,
        result: Type,
    ) -> u32 {
        let frame = state.map_or(NO_FRAME, |state| self.innermost_frame(graph, slots, state));
        // The runtime takes a frame apart before it deoptimises, so the collector never sees one there.
        let is_safepoint = state.is_some() && !matches!(kind, SiteKind::Deoptimize(_));
        let references = live.iter().filter(|&&value| is_safepoint && graph[value].ty == Type::Ref);
        let references: SmallVec<[_; 16]> = references.map(|&value| slots.of(value)).collect();
        let roots = Span::share(&mut self.tables.roots, &references);
        self.tables.sites.push(Site { kind, result, frame, roots, saved: Span::default(), handler: 0 });
        self.tables.sites.len() as u32 - 1
    }

    /// Has the runtime copy some registers to their homes at a site.
    pub fn save_registers(&mut self, site: u32, registers: &[SavedRegister]) {
        self.tables.sites[site as usize].saved = Span::share(&mut self.tables.saved, registers);
    }

    fn innermost_frame(&mut self, graph: &Graph, slots: &Slots, state: StateId) -> u16 {
        let frame = self.frame(graph, slots, state);
        if !std::mem::replace(&mut self.has_rebuilds[state.index()], true) {
            let start = self.tables.rebuilds.len() as u32;
            for object in &graph[state].objects {
                let fields = object.fields.iter();
                let fields: Vec<_> = fields
                    .map(|field| (field.offset, field.kind, self.location(graph, slots, field.value)))
                    .collect();
                let fields = Span::append(&mut self.tables.fields, fields);
                let id = self.virtuals.number(object.value);
                self.tables.rebuilds.push(Rebuild { id, shape: object.shape, fields });
            }
            self.tables.frames[usize::from(frame)].objects =
                Span { start, end: self.tables.rebuilds.len() as u32 };
        }
        frame
    }

    fn frame(&mut self, graph: &Graph, slots: &Slots, id: StateId) -> u16 {
        if let Some(frame) = self.frames[id.index()] {
            return frame;
        }
        let state = &graph[id];
        let parent = state.parent.map_or(NO_FRAME, |parent| self.frame(graph, slots, parent));
        let mut locations = std::mem::take(&mut self.tables.locations);
        let values = Span::append(
            &mut locations,
            state.values.iter().map(|&value| self.location(graph, slots, value)),
        );
        self.tables.locations = locations;
        self.tables.frames.push(Frame {
            method: state.method,
            bci: state.bci as u16,
            resume: state.resume,
            catches: state.catches,
            parent,
            lock_count: state.lock_count,
            values,
            objects: Span::default(),
        });
        *self.frames[id.index()].insert((self.tables.frames.len() - 1) as u16)
    }

    fn location(&mut self, graph: &Graph, slots: &Slots, value: Value) -> Location {
        if value == Value::NONE {
            return Location::Dead;
        }
        match graph[value].op {
            Op::Const(Constant::Object(object)) => Location::Object(self.object_index(object)),
            Op::Const(constant) => Location::Constant(self.constants.number(constant)),
            Op::Virtual => Location::Virtual(self.virtuals.number(value)),
            _ => Location::Home(graph[value].ty, slots.of(value)),
        }
    }
}
