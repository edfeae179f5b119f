//! Where paths meet.
//!
//! The objects of the first path give their names to the result. Each other path must have a partner for each of
//! them: a virtual object of the same shape that the same variables, phis and fields refer to. The partner may be
//! from another allocation, which is how `sum = sum.plus(x)` goes round a loop without ever being allocated.

use rustc_hash::FxHashMap;

use super::objects::{Contents, Handles, Object, Path};
use super::walk::Walk;
use crate::ir::{Block, Op, Type, Value};

/// A path forgets its dead objects at each merge, and elsewhere once it has more than this many.
const MAX_UNSWEPT: usize = 24;

/// A way into a block.
struct Edge {
    from: Block,
    /// Its place among the block's predecessors.
    position: usize,
    path: Path,
    /// Its partner for each of the first path's virtual objects.
    partners: FxHashMap<Value, Value>,
}

/// Where a phi finds its input on an edge.
#[derive(Clone, Copy)]
enum Source {
    /// In this field of this object's partner.
    Field(Value, usize),
    /// In what this object has been materialised as.
    Real(Value),
}

/// What the back edges of a loop must match.
pub(super) struct Header {
    path: Path,
    phis: Vec<(Value, Source)>,
}

impl Walk<'_, '_> {
    /// What holds at the start of a block.
    pub fn enter(&mut self, block: Block) -> Path {
        let data = &self.e.graph[block];
        match data.preds[..] {
            [] => Path::default(),
            [pred] if data.phis.is_empty() => {
                let path = self.ends[pred.index()].as_ref().expect("the predecessor comes first");
                if path.objects.len() <= MAX_UNSWEPT { path.clone() } else { self.swept(path, block) }
            }
            _ => self.merge(block),
        }
    }

    /// What the live candidates stand for, on any path.
    fn live_in(&self, block: Block) -> impl Iterator<Item = Value> {
        self.liveness.live_in(block).iter().map(|&value| self.edits.forwarding.resolve(value))
    }

    fn swept(&self, path: &Path, block: Block) -> Path {
        let virtuals = path.reachable(self.live_in(block));
        let held = virtuals.iter().filter_map(|&handle| path.contents(handle)).flatten().copied();
        let live = self.live_in(block).chain(held);
        let objects = live.filter_map(|value| Some((value, path.objects.get(&value)?.clone())));
        Path { objects: objects.collect(), restart: None }
    }

    fn merge(&mut self, block: Block) -> Path {
        let preds = self.e.graph[block].preds.clone();
        let walked = preds.iter().enumerate().filter_map(|(position, &from)| {
            Some(Edge {
                from,
                position,
                path: self.ends[from.index()].take()?,
                partners: FxHashMap::default(),
            })
        });
        let mut edges: Vec<_> = walked.collect();
        let is_header = edges.len() < preds.len();
        if is_header {
            let first = &mut edges[0];
            for handle in first.path.reachable(self.roots(block, first.position).collect::<Handles>()) {
                if self.plan.real_in_loop.contains(&(block, handle)) {
                    self.materialize(&mut first.path, first.from, handle);
                }
            }
        }
        while self.materialize_unpaired(block, &mut edges) {}

        let first = &edges[0];
        let virtuals = first.path.reachable(self.roots(block, first.position));
        edges[0].partners = virtuals.iter().map(|&handle| (handle, handle)).collect();
        for phi in self.e.graph[block].phis.clone() {
            let input = self.resolve(&edges[0].path, self.e.graph[phi].args[edges[0].position]);
            if edges[0].path.is_virtual(input) {
                self.edits.forwarding.replace(phi, input);
            } else {
                self.edits.phis[block.index()].push(phi);
            }
        }
        let header = self.join(block, &edges, &virtuals, is_header);
        edges.iter().for_each(|edge| self.connect(block, &header, edge));
        let path = header.path.clone();
        if is_header {
            self.headers.insert(block, header);
        }
        path
    }

    /// What an edge brings into a block: the live values, and the inputs of its phis.
    fn roots(&self, block: Block, position: usize) -> impl Iterator<Item = Value> {
        let inputs = self.e.graph[block].phis.iter().map(move |&phi| self.e.graph[phi].args[position]);
        self.live_in(block).chain(inputs.map(|input| self.edits.forwarding.resolve(input)))
    }

    /// Tells whether any object lacked a partner. Materialising it may leave others without.
    fn materialize_unpaired(&mut self, block: Block, edges: &mut [Edge]) -> bool {
        let (first, others) = edges.split_first_mut().expect("a predecessor comes first");
        let mut found = false;
        for edge in others {
            let roots = self.roots(block, first.position).zip(self.roots(block, edge.position)).collect();
            for (ours, theirs) in self.pair_off(&first.path, edge, roots) {
                self.materialize(&mut first.path, first.from, ours);
                self.materialize(&mut edge.path, edge.from, theirs);
                found = true;
            }
        }
        found
    }

    /// Finds an edge's partners, starting from pairs of values that must be the same. Gives the pairs that clash.
    fn pair_off(&self, first: &Path, edge: &mut Edge, mut pairs: Vec<(Value, Value)>) -> Vec<(Value, Value)> {
        let (mut clashes, mut taken) = (Vec::new(), Handles::new());
        edge.partners.clear();
        while let Some((ours, theirs)) = pairs.pop() {
            match (first.contents(ours), edge.path.contents(theirs)) {
                (None, None) => {}
                (Some(_), Some(_)) if edge.partners.get(&ours) == Some(&theirs) => {}
                (Some(a), Some(b))
                    if self.plan.shape(ours).shape == self.plan.shape(theirs).shape
                        && !edge.partners.contains_key(&ours)
                        && !taken.contains(&theirs) =>
                {
                    edge.partners.insert(ours, theirs);
                    taken.push(theirs);
                    let fields = 0..a.len().max(b.len());
                    pairs.extend(fields.map(|n| (first.field(ours, n), edge.path.field(theirs, n))));
                }
                _ => clashes.push((ours, theirs)),
            }
        }
        clashes
    }

    /// Makes the merged objects, with a phi for whatever differs or, in a loop, may come to differ.
    fn join(&mut self, block: Block, edges: &[Edge], virtuals: &[Value], is_header: bool) -> Header {
        let mut phis = Vec::new();
        let mut merged = |this: &mut Self, source: Source, ty: Type| {
            let first = this.input(&edges[0], source);
            if edges[0].path.is_virtual(first)
                || (!is_header && edges[1..].iter().all(|edge| this.input(edge, source) == first))
            {
                return first;
            }
            let inputs = vec![first; this.e.graph[block].preds.len()];
            let phi = this.e.graph.add_inst(Op::Phi, ty, &inputs, None);
            this.edits.phis[block.index()].push(phi);
            phis.push((phi, source));
            phi
        };
        let mut path = Path::default();
        for &handle in virtuals {
            let fields = self.plan.shape(handle).fields.clone().into_iter().enumerate();
            let contents: Contents = fields
                .map(|(n, field)| merged(self, Source::Field(handle, n), field.access.kind.ty()))
                .collect();
            path.objects.insert(handle, Object::Virtual(contents));
        }
        for handle in self.live_in(block).collect::<Handles>() {
            if edges[0].path.current(handle) != handle && !path.objects.contains_key(&handle) {
                let real = merged(self, Source::Real(handle), Type::Ref);
                path.objects.insert(handle, Object::Real(real));
            }
        }
        Header { path, phis }
    }

    fn input(&mut self, edge: &Edge, source: Source) -> Value {
        match source {
            Source::Field(handle, number) => self.field_value(&edge.path, edge.partners[&handle], number),
            Source::Real(handle) => edge.path.current(handle),
        }
    }

    /// Gives the old phis and the new ones their inputs from an edge.
    fn connect(&mut self, block: Block, header: &Header, edge: &Edge) {
        for &(phi, source) in &header.phis {
            self.e.graph[phi].args[edge.position] = self.input(edge, source);
        }
        for &phi in &self.e.graph[block].phis {
            let input = self.resolve(&edge.path, self.e.graph[phi].args[edge.position]);
            self.edits.operands.push((phi, edge.position, input));
        }
        edge.partners.iter().for_each(|(&ours, &theirs)| self.plan.unite(ours, theirs));
    }

    /// If a jump is a back edge, makes it match its header, or else refutes the header.
    pub fn close_loop(&mut self, path: &mut Path, from: Block, block: Block) {
        let Some(header) = self.headers.remove(&block) else { return };
        let position =
            self.e.graph[block].preds.iter().position(|&pred| pred == from).expect("it jumps there");
        let mut edge = Edge { from, position, path: std::mem::take(path), partners: FxHashMap::default() };
        if self.match_header(block, &header.path, &mut edge) {
            self.connect(block, &header, &edge);
        } else {
            self.plan.is_refuted = true;
        }
        self.headers.insert(block, header);
    }

    fn match_header(&mut self, block: Block, header: &Path, edge: &mut Edge) -> bool {
        loop {
            let phis = self.e.graph[block].phis.iter().map(|&phi| self.edits.forwarding.resolve(phi));
            let roots = self.live_in(block).chain(phis).zip(self.roots(block, edge.position)).collect();
            let clashes = self.pair_off(header, edge, roots);
            if clashes.is_empty() {
                // The header has no phi for a field that was first seen in the loop.
                let width = |path: &Path, handle: Value| path.contents(handle).map(Contents::len);
                return edge.partners.iter().all(|(&a, &b)| width(header, a) >= width(&edge.path, b));
            }
            let mut is_refuted = false;
            for (ours, theirs) in clashes {
                if header.is_virtual(ours) {
                    self.plan.real_in_loop.insert((block, ours));
                    is_refuted = true;
                } else {
                    self.materialize(&mut edge.path, edge.from, theirs);
                }
            }
            if is_refuted {
                return false;
            }
        }
    }
}
