//! Where paths meet.
//!
//! Paths may have a value in different places. So a jump is left open until all forward paths to its target are
//! known. The commonest of them then sets the [`Contract`], and each is finished with the moves that it lacks.
//! A loop's header instead gives registers to the values that the loop uses most.

use optimizer::ir::{Block, Op, Type, Value};
use smallvec::SmallVec;

use super::Generator;
use super::encoding::Reg;
use super::layout::{End, Label};
use super::moves::{Move, Moves};
use super::outlook::{self, Extent};
use super::registers::{Place, bank};

/// So many registers of a kind are left for the values that live within one turn of a loop.
const KEPT_FOR_TEMPORARIES: usize = 2;
/// A loop with no call stores nothing in advance if it has no more values than this.
const MAX_VALUES_IN_ROOMY_LOOP: usize = 7;
/// A stored value stays in its register past a merge if paths of at least this share have it in one. So too for
/// staying raw.
const MIN_SHARE_TO_KEEP: f32 = 0.7;

/// A path that has not been continued yet.
pub struct Path {
    /// The fragment to go on in.
    pub label: Label,
    from: Block,
    frequency: f32,
    /// Where it has each value that is live at its destination, and then each input of the phis there.
    places: Vec<Place>,
}

/// Where a block expects each value that is live at its start, and then each of its phis.
pub struct Contract {
    label: Label,
    places: Vec<Place>,
}

/// What is known of the ways into a block.
#[derive(Default)]
pub struct Arrival {
    paths: SmallVec<[Path; 1]>,
    /// Of a loop's header, once it has been entered.
    contract: Option<Contract>,
}

impl Generator<'_> {
    /// The values that a contract is about.
    fn subjects(&self, block: Block) -> impl Iterator<Item = Value> + Clone + use<'_> {
        self.liveness.live_in(block).iter().chain(&self.graph[block].phis).copied()
    }

    fn path_to(&mut self, target: Block, frequency: f32) -> Path {
        let mut places = self.registers.snapshot(self.liveness.live_in(target));
        if !self.graph[target].phis.is_empty() {
            places.extend(
                self.graph.phi_arguments(self.block, target).map(|input| self.registers.place(input)),
            );
        }
        Path { label: self.fragments.label(frequency), from: self.block, frequency, places }
    }

    /// Where `target`, whose only predecessor is the current block, starts with the values where they are now.
    pub(super) fn edge_to(&mut self, target: Block) -> Label {
        if self.arrivals[target.index()].paths.is_empty() {
            let path = self.path_to(target, self.graph[target].frequency);
            self.arrivals[target.index()].paths.push(path);
        }
        self.arrivals[target.index()].paths[0].label
    }

    /// As [`Self::edge_to`], for a handler, which finds everything in its home.
    pub(super) fn edge_to_handler(&mut self, handler: Block) -> Label {
        let label = self.edge_to(handler);
        self.arrivals[handler.index()].paths[0].places.fill(Place::HOME);
        label
    }

    pub(super) fn jump(&mut self, target: Block) {
        let path = self.path_to(target, self.fragments.frequency());
        self.finish(End::Jump(path.label));
        if let Some(contract) = self.arrivals[target.index()].contract.take() {
            self.fulfil(target, &path, &contract);
            self.arrivals[target.index()].contract = Some(contract);
        } else {
            let inputs = &path.places[self.liveness.live_in(target).len()..];
            for (&phi, input) in self.graph[target].phis.iter().zip(inputs) {
                input.register.inspect(|&register| self.suggest(phi, register, 2));
            }
            self.arrivals[target.index()].paths.push(path);
        }
    }

    /// Hints that the inputs of a phi that are still to be made should go in a register.
    fn suggest(&mut self, phi: Value, register: Reg, depth: u32) {
        const MAX_INPUTS: usize = 16;
        for &input in self.graph[phi].args.iter().take(MAX_INPUTS) {
            if self.is_placed(input) && self.liveness.lifetime(input).0 > self.position {
                self.registers.hints[input.index()] = Some(register);
                if depth > 0 && self.graph[input].op == Op::Phi {
                    self.suggest(input, register, depth - 1);
                }
            }
        }
    }

    /// Starts the current block. Tells whether any path leads to it.
    pub(super) fn enter(&mut self) -> bool {
        let (block, liveness, graph) = (self.block, self.liveness, self.graph);
        let paths = std::mem::take(&mut self.arrivals[block.index()].paths);
        let Some(commonest) = paths.iter().rev().max_by(|a, b| a.frequency.total_cmp(&b.frequency)) else {
            return false;
        };
        let subjects = liveness.live_in(block).iter().chain(&graph[block].phis).copied();
        if graph[block].preds.len() == 1 && graph[block].phis.is_empty() {
            self.start(commonest.label);
            self.registers.restore(subjects.zip(commonest.places.iter().copied()));
            return true;
        }
        let frequency = graph[block].preds.iter().map(|&pred| graph[pred].frequency).sum();
        let extent = outlook::loop_at(graph, liveness, block);
        let places = match extent {
            Some(extent) => self.places_for_loop(commonest, extent, frequency),
            None => self.places_for_merge(commonest, &paths),
        };
        let contract = Contract { label: self.fragments.label(frequency), places };
        paths.iter().for_each(|path| self.fulfil(block, path, &contract));
        self.start(contract.label);
        self.registers.restore(subjects.clone().zip(contract.places.iter().copied()));
        if let Some(extent) = extent {
            let mut promised = 0;
            for (value, place) in subjects.zip(&contract.places) {
                let Some(register) = place.register else { continue };
                promised |= register.bit();
                self.registers.hints[value.index()] = Some(register);
                if liveness.lifetime(value).0 == extent.start {
                    self.suggest(value, register, 2);
                }
            }
            self.loops.push((extent, promised));
            self.arrivals[block.index()].contract = Some(contract);
        }
        true
    }

    fn places_for_merge(&self, commonest: &Path, paths: &[Path]) -> Vec<Place> {
        let (live, phis) = (self.liveness.live_in(self.block), &self.graph[self.block].phis);
        let total: f32 = paths.iter().map(|path| path.frequency).sum();
        let is_mostly_raw = |n: usize| {
            let raw = paths.iter().filter(|path| path.places[n].is_raw);
            raw.map(|path| path.frequency).sum::<f32>() >= MIN_SHARE_TO_KEEP * total
        };
        let (mut places, mut taken) = (commonest.places.clone(), 0);
        for (n, (place, &value)) in places.iter_mut().zip(live).enumerate() {
            let with_register = paths.iter().filter(|path| path.places[n].register.is_some());
            let share: f32 = with_register.map(|path| path.frequency).sum();
            let within = self.loops.last().map(|inner| inner.0);
            let is_wanted = || self.outlook.distance(value, self.position, within, 0) != u32::MAX;
            if place.is_stored && (share < MIN_SHARE_TO_KEEP * total || !is_wanted()) {
                *place = Place::HOME;
            }
            place.is_raw &= is_mostly_raw(n);
            taken |= place.register.map_or(0, Reg::bit);
        }
        let inputs = &commonest.places[live.len()..];
        let phi_places = &mut places[live.len()..];
        phi_places.fill(Place::HOME);
        // Those whose input is in a register of its own stay there, and the others take what is left.
        for is_first_round in [true, false] {
            for ((place, &phi), input) in phi_places.iter_mut().zip(phis).zip(inputs) {
                let is_free = |register: &Reg| taken & register.bit() == 0;
                let others = self.registers.hints[phi.index()].into_iter().chain(bank(self.graph[phi].ty));
                let register = if is_first_round {
                    input.register.filter(is_free)
                } else {
                    others.clone().find(is_free)
                };
                if let Some(register) = register.filter(|_| place.register.is_none()) {
                    *place = Place { register: Some(register), is_raw: input.is_raw, is_stored: false };
                    taken |= register.bit();
                }
            }
        }
        places
    }

    fn places_for_loop(&self, entry: &Path, extent: Extent, frequency: f32) -> Vec<Place> {
        let (invariants, subjects) = (self.liveness.live_in(self.block).len(), self.subjects(self.block));
        let calls = self.outlook.call_frequency(extent);
        let integers = subjects.clone().filter(|&value| !self.graph[value].ty.is_float()).count();
        let is_roomy =
            calls == 0.0 && integers.max(entry.places.len() - integers) <= MAX_VALUES_IN_ROOMY_LOOP;

        // A register saves a load in each turn that uses the value, and costs one in each that makes a call.
        let mut candidates: Vec<(f32, usize, Type)> = Vec::new();
        for (n, value) in subjects.enumerate() {
            let uses = self.outlook.use_frequency(value, extent);
            if n >= invariants {
                candidates.push((uses + frequency, n, self.graph[value].ty));
            } else if uses.min(frequency) > 1.2 * calls.min(frequency) + 0.02 * frequency
                || (is_roomy && !entry.places[n].is_stored)
            {
                candidates.push((uses, n, self.graph[value].ty));
            }
        }
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut room = [Type::Int, Type::Float].map(|ty| bank(ty).count() - KEPT_FOR_TEMPORARIES);
        candidates.retain(|&(_, _, ty)| {
            let room = &mut room[usize::from(ty.is_float())];
            room.checked_sub(1).inspect(|&left| *room = left).is_some()
        });

        let (mut places, mut taken) = (vec![Place::HOME; entry.places.len()], 0);
        for is_first_round in [true, false] {
            for &(_, n, ty) in &candidates {
                let is_free = |register: &Reg| taken & register.bit() == 0;
                let register = if is_first_round {
                    entry.places[n].register.filter(is_free)
                } else {
                    bank(ty).find(is_free)
                };
                if let Some(register) = register.filter(|_| places[n].register.is_none()) {
                    let is_stored = n < invariants && (entry.places[n].is_stored || !is_roomy);
                    places[n] = Place { register: Some(register), is_raw: false, is_stored };
                    taken |= register.bit();
                }
            }
        }
        places
    }

    /// Writes a path's fragment: the moves that it needs, and the jump.
    fn fulfil(&mut self, block: Block, path: &Path, contract: &Contract) {
        let (graph, live) = (self.graph, self.liveness.live_in(block));
        let inputs = live.iter().copied().chain(graph.phi_arguments(path.from, block));
        let subjects = live.iter().chain(&graph[block].phis);
        let mut moves = Moves::new();
        for ((&subject, input), (&from, &to)) in
            subjects.zip(inputs).zip(path.places.iter().zip(&contract.places))
        {
            let needs_store = to.is_stored && !(from.is_stored && subject == input);
            if to.register.is_none() && !needs_store {
                continue;
            }
            let (ty, from) = (graph[subject].ty, self.source(input, from));
            moves.extend(to.register.map(|register| Move {
                ty,
                from,
                to: register.into(),
                is_raw: to.is_raw,
            }));
            if needs_store {
                moves.push(Move { ty, from, to: self.home(subject).into(), is_raw: false });
            }
        }
        self.start(path.label);
        self.shuffle(moves);
        self.finish(End::Jump(contract.label));
    }
}
