//! Filling the side tables.

use std::hash::Hash;

use optimizer::ir::{Constant, Graph, ObjectId, Op, StateId, Type, Value};
use rustc_hash::FxHashMap;

use super::homes::Homes;
use crate::tables::{NO_FRAME, Span};
use crate::{Error, Frame, Location, Rebuild, Site, SiteKind, Tables};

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

    /// The index of an object's cell.
    pub fn object_index(&mut self, object: ObjectId) -> u16 {
        self.objects.number(object)
    }

    /// Adds a site, and gives its number.
    pub fn site(
        &mut self,
        graph: &Graph,
        homes: &Homes,
        kind: SiteKind,
        state: Option<StateId>,
        result: Type,
    ) -> u32 {
        let frame = state.map_or(NO_FRAME, |state| self.innermost_frame(graph, homes, state));
        // The runtime takes a frame apart before it deoptimises, so the collector never sees one there.
        let is_safepoint = state.is_some() && !matches!(kind, SiteKind::Deoptimize(_));
        let references = homes.live.iter().filter(|&&value| is_safepoint && graph[value].ty == Type::Ref);
        let roots = Span::append(&mut self.tables.roots, references.map(|&value| homes.slot(value)));
        self.tables.sites.push(Site { kind, result, frame, roots, handler: 0 });
        self.tables.sites.len() as u32 - 1
    }

    fn innermost_frame(&mut self, graph: &Graph, homes: &Homes, state: StateId) -> u16 {
        let frame = self.frame(graph, homes, state);
        if !std::mem::replace(&mut self.has_rebuilds[state.index()], true) {
            let start = self.tables.rebuilds.len() as u32;
            for object in &graph[state].objects {
                let fields = object.fields.iter();
                let fields: Vec<_> = fields
                    .map(|field| (field.offset, field.kind, self.location(graph, homes, field.value)))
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

    fn frame(&mut self, graph: &Graph, homes: &Homes, id: StateId) -> u16 {
        if let Some(frame) = self.frames[id.index()] {
            return frame;
        }
        let state = &graph[id];
        let parent = state.parent.map_or(NO_FRAME, |parent| self.frame(graph, homes, parent));
        let mut locations = std::mem::take(&mut self.tables.locations);
        let values = Span::append(
            &mut locations,
            state.values.iter().map(|&value| self.location(graph, homes, value)),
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

    fn location(&mut self, graph: &Graph, homes: &Homes, value: Value) -> Location {
        if value == Value::NONE {
            return Location::Dead;
        }
        match graph[value].op {
            Op::Const(Constant::Object(object)) => Location::Object(self.object_index(object)),
            Op::Const(constant) => Location::Constant(self.constants.number(constant)),
            Op::Virtual => Location::Virtual(self.virtuals.number(value)),
            _ => Location::Home(graph[value].ty, homes.slot(value)),
        }
    }
}
