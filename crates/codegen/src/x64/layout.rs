//! Puts the pieces of code in order, and joins them with as few and as short jumps as will do.
//!
//! The commonest edges become fall-throughs first, after Pettis and Hansen, "Profile Guided Code Positioning" (1990).
//!
//! ```text
//! entry:  check the stack, count the call, make the frame     (each only if it is needed)
//!         hot fragments, then cold ones
//! exit:   call the runtime                                    (one for each guard or poll)
//!         jump back                                           (if it is a poll)
//!         floating-point constants, jump tables and vector loops
//! pad:    call the runtime                                    (for lazy deoptimisation)
//! ```

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::encoding::{Alu, Asm, Base, Cc, Input, Mem, Patch, RBP, RSP, Size};
use crate::code::Relocation;
use crate::cpu::{Assembler, PADDING};
use crate::{SiteKind, Symbol, Tables, vector};

/// Code that runs less often than this for each entry goes out of line.
const COLD: f32 = 1e-3;
/// The processor fetches code in blocks of this size, and a short loop is the faster the fewer of them it touches.
const FETCH_BLOCK: u32 = 64;
const MAX_FRAGMENTS_TO_ALIGN: usize = 12;
const MAX_BYTES_TO_ALIGN: u32 = 4 * FETCH_BLOCK;
/// Only a loop that runs this often for each entry is aligned.
const MIN_FREQUENCY_TO_ALIGN: f32 = 30.0;
/// Falling through saves a jump altogether, but only makes a branch cheaper.
const WEIGHT_OF_JUMP: f32 = 1.4;

/// Names a fragment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Label(u32);

/// How a fragment ends.
#[derive(Clone, Copy)]
pub enum End {
    Jump(Label),
    /// To the first if the condition holds, else to the second.
    Branch(Cc, Label, Label),
    Return,
    /// Control does not get here, or the label is never used.
    Stop,
}

/// Instructions that are entered only at their start.
struct Fragment {
    bytes: Range<u32>,
    patches: Range<u32>,
    end: End,
    frequency: f32,
}

enum Literal {
    Bits(u64),
    /// The distance from the table to each fragment.
    Table(Vec<Label>),
    VectorLoop(Vec<u8>),
}

#[derive(Default)]
pub struct Fragments {
    all: Vec<Fragment>,
    /// The finished ones, in the order in which they were written.
    written: Vec<Label>,
    open: Option<Label>,
    literals: Vec<Literal>,
    literal_numbers: FxHashMap<u64, u32>,
    /// By the number of a site: what catches its exceptions.
    pub handlers: FxHashMap<u32, Label>,
}

/// A fragment in its place.
struct Placed {
    label: Label,
    /// If a hot loop starts here, how many fragments it has.
    loop_length: Option<usize>,
    /// What follows it.
    jumps: [Option<Jump>; 2],
}

#[derive(Clone, Copy)]
struct Jump {
    cc: Option<Cc>,
    to: Label,
    /// Whether the short form cannot reach.
    is_long: bool,
}

impl Jump {
    fn size(&self) -> u32 {
        if self.is_long { 5 + u32::from(self.cc.is_some()) } else { 2 }
    }
}

impl Fragments {
    pub fn label(&mut self, frequency: f32) -> Label {
        self.all.push(Fragment { bytes: 0..0, patches: 0..0, end: End::Stop, frequency });
        Label(self.all.len() as u32 - 1)
    }

    /// How often the open fragment runs.
    pub fn frequency(&self) -> f32 {
        self.open.map_or(0.0, |label| self.get(label).frequency)
    }

    pub fn start(&mut self, asm: &Asm, label: Label) {
        assert!(self.open.replace(label).is_none(), "a fragment was not finished");
        let fragment = &mut self.all[label.0 as usize];
        (fragment.bytes.start, fragment.patches.start) = (asm.offset(), asm.patches.len() as u32);
    }

    pub fn finish(&mut self, asm: &Asm, end: End) {
        let label = self.open.take().expect("a fragment was started");
        let fragment = &mut self.all[label.0 as usize];
        (fragment.bytes.end, fragment.patches.end, fragment.end) =
            (asm.offset(), asm.patches.len() as u32, end);
        self.written.push(label);
    }

    pub fn literal(&mut self, bits: u64) -> Mem {
        let number = *self.literal_numbers.entry(bits).or_insert_with(|| {
            self.literals.push(Literal::Bits(bits));
            self.literals.len() as u32 - 1
        });
        Mem { base: Base::Literal(number), index: None, offset: 0 }
    }

    pub fn table(&mut self, targets: Vec<Label>) -> Mem {
        self.literals.push(Literal::Table(targets));
        Mem { base: Base::Literal(self.literals.len() as u32 - 1), index: None, offset: 0 }
    }

    /// Gives its number among the literals.
    pub fn vector_loop(&mut self, code: Vec<u8>) -> u32 {
        self.literals.push(Literal::VectorLoop(code));
        self.literals.len() as u32 - 1
    }

    fn get(&self, label: Label) -> &Fragment {
        &self.all[label.0 as usize]
    }

    /// By label: where control goes on from it, past the fragments that are only a jump.
    fn destinations(&self) -> Vec<Label> {
        let mut destinations: Vec<_> = (0..self.all.len() as u32).map(Label).collect();
        // Backwards, since most jumps go to later code. The rest take a second round.
        for &label in self.written[1..].iter().rev() {
            if let Fragment { bytes, end: End::Jump(target), .. } = self.get(label)
                && bytes.is_empty()
            {
                destinations[label.0 as usize] = follow(&destinations, *target);
            }
        }
        (0..self.all.len() as u32).map(|label| follow(&destinations, Label(label))).collect()
    }

    /// Links the fragments into chains, and the chains into one sequence that starts with the first written.
    fn order(&self, destinations: &[Label]) -> Vec<Label> {
        let live = || self.written.iter().copied().filter(|label| destinations[label.0 as usize] == *label);
        let is_cold = |label: Label| self.get(label).frequency < COLD;
        let mut edges = Vec::new();
        for from in live() {
            let Fragment { end, frequency, .. } = *self.get(from);
            match end {
                End::Jump(to) => edges.push((frequency * WEIGHT_OF_JUMP, from, to)),
                End::Branch(_, a, b) => edges.extend([b, a].map(|to| (self.get(to).frequency, from, to))),
                End::Return | End::Stop => {}
            }
        }
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (mut next, mut has_previous) = (vec![None; self.all.len()], vec![false; self.all.len()]);
        // For the first and the last of a chain: the other of the two.
        let mut other_end: Vec<_> = (0..self.all.len()).collect();
        for (_, from, to) in edges {
            let to = destinations[to.0 as usize];
            let (tail, head) = (from.0 as usize, to.0 as usize);
            if next[tail].is_none()
                && !has_previous[head]
                && other_end[tail] != head
                && is_cold(from) == is_cold(to)
            {
                (next[tail], has_previous[head]) = (Some(to), true);
                let (first, last) = (other_end[tail], other_end[head]);
                (other_end[first], other_end[last]) = (last, first);
            }
        }
        let mut heads: Vec<_> = live().filter(|label| !has_previous[label.0 as usize]).collect();
        heads.sort_by_key(|&head| is_cold(head));
        let chain = |head| std::iter::successors(Some(head), |label: &Label| next[label.0 as usize]);
        heads.into_iter().flat_map(chain).collect()
    }

    fn place(&self, destinations: &[Label]) -> Vec<Placed> {
        let order = self.order(destinations);
        let mut positions = vec![usize::MAX; self.all.len()];
        let mut placed: Vec<Placed> = Vec::with_capacity(order.len());
        for (position, &label) in order.iter().enumerate() {
            let jump = |cc, to: Label| Some(Jump { cc, to: destinations[to.0 as usize], is_long: false });
            let follows = |to: Label| order.get(position + 1) == Some(&destinations[to.0 as usize]);
            let jumps = match self.get(label).end {
                End::Jump(to) if !follows(to) => [jump(None, to), None],
                End::Branch(cc, a, b) if follows(b) => [jump(Some(cc), a), None],
                End::Branch(cc, a, b) if follows(a) => [jump(Some(!cc), b), None],
                End::Branch(cc, a, b) if self.get(a).frequency >= self.get(b).frequency => {
                    [jump(Some(cc), a), jump(None, b)]
                }
                End::Branch(cc, a, b) => [jump(Some(!cc), b), jump(None, a)],
                _ => [None, None],
            };
            positions[label.0 as usize] = position;
            placed.push(Placed { label, loop_length: None, jumps });
            for Jump { to, .. } in jumps.into_iter().flatten() {
                let frequency = self.get(label).frequency.min(self.get(to).frequency);
                // The padding runs whenever the loop is entered from above.
                if let Some(start @ 1..) = Some(positions[to.0 as usize]).filter(|&start| start <= position)
                    && frequency >= MIN_FREQUENCY_TO_ALIGN
                    && position - start < MAX_FRAGMENTS_TO_ALIGN
                    && frequency >= 4.0 * self.get(order[start - 1]).frequency
                {
                    placed[start].loop_length = Some(position + 1 - start);
                }
            }
        }
        placed
    }

    /// Lengthens jumps until all reach their targets. Gives the offset of each label.
    fn relax(&self, placed: &mut [Placed], start: u32, epilogue: &[u8]) -> Vec<u32> {
        let mut offsets = vec![0; self.all.len()];
        let mut ends = Vec::new();
        let body = |label: Label| match self.get(label) {
            Fragment { bytes, end: End::Return, .. } => (bytes.len() + epilogue.len()) as u32,
            Fragment { bytes, .. } => bytes.len() as u32,
        };
        loop {
            let mut offset = start;
            ends.clear();
            for (n, Placed { label, loop_length, jumps }) in placed.iter().enumerate() {
                if let Some(length) = *loop_length {
                    let size = |placed: &Placed| {
                        body(placed.label) + placed.jumps.iter().flatten().map(Jump::size).sum::<u32>()
                    };
                    offset = start_of_loop(offset, placed[n..n + length].iter().map(size).sum());
                }
                offsets[label.0 as usize] = offset;
                offset += body(*label);
                for jump in jumps.iter().flatten() {
                    offset += jump.size();
                    ends.push(offset);
                }
            }
            let mut is_settled = true;
            let jumps = placed.iter_mut().flat_map(|placed| placed.jumps.iter_mut().flatten());
            for (Jump { to, is_long, .. }, &end) in jumps.zip(&ends) {
                if !*is_long && i8::try_from(offsets[to.0 as usize].wrapping_sub(end) as i32).is_err() {
                    (*is_long, is_settled) = (true, false);
                }
            }
            if is_settled {
                return offsets;
            }
        }
    }

    /// Appends the code to what `out` has, and puts the sites of `tables` in their final order. `frame` is the bytes
    /// below the frame pointer, if the code has a frame.
    pub fn assemble(self, asm: &Asm, frame: Option<u32>, out: &mut Assembler, tables: &mut Tables) {
        let epilogue: &[u8] = if frame.is_some() { &[0xC9, 0xC3] } else { &[0xC3] };
        out.bytes.extend(prologue(frame));
        let destinations = self.destinations();
        let mut placed = self.place(&destinations);
        let offsets = self.relax(&mut placed, out.offset(), epilogue);
        let offset_of = |label: Label| offsets[destinations[label.0 as usize].0 as usize];

        let (mut sites, mut exits, mut literal_uses) = (Vec::new(), Vec::new(), Vec::new());
        let mut buffer_fields = Vec::new();
        for Placed { label, jumps, .. } in placed {
            let Fragment { bytes, patches, end, .. } = self.get(label);
            pad_with_no_ops(&mut out.bytes, offset_of(label));
            for &(at, patch) in &asm.patches[patches.start as usize..patches.end as usize] {
                let offset = out.offset() + at - bytes.start;
                match patch {
                    Patch::Symbol(fixup, symbol, addend) => {
                        out.relocations.push(Relocation { offset, fixup, symbol, addend });
                    }
                    Patch::Literal(number, addend) => literal_uses.push((offset, number, addend)),
                    Patch::Exit(site) => exits.push((offset, site)),
                    Patch::Site(site) => sites.push((offset, site)),
                    Patch::Buffer(site) => buffer_fields.push((site, offset - 1)),
                }
            }
            out.bytes.extend_from_slice(&asm.bytes[bytes.start as usize..bytes.end as usize]);
            out.bytes.extend(if matches!(end, End::Return) { epilogue } else { &[] });
            for Jump { cc, to, is_long } in jumps.into_iter().flatten() {
                write_jump(&mut out.bytes, cc, offset_of(to), is_long);
            }
        }
        for (field, site) in exits {
            let distance = out.offset() - (field + 4);
            write_word(&mut out.bytes, field, distance);
            out.call(Symbol::Runtime);
            sites.push((out.offset(), site));
            if !matches!(tables.sites[site as usize].kind, SiteKind::Deoptimize(_)) {
                out.jump(field + 4);
            }
        }
        let literals = self.write_literals(&mut out.bytes, offset_of);
        for (field, number, addend) in literal_uses {
            write_word(
                &mut out.bytes,
                field,
                (literals[number as usize] - field).wrapping_add_signed(addend),
            );
        }
        self.handlers
            .iter()
            .for_each(|(&site, &label)| tables.sites[site as usize].handler = offset_of(label));
        buffer_fields.sort_unstable();
        let fields_of = |&(return_offset, site): &(u32, u32)| {
            let first = buffer_fields.partition_point(|field| field.0 < site);
            let fields = buffer_fields[first..].first_chunk::<3>().filter(|fields| fields[2].0 == site)?;
            Some((return_offset, fields.map(|field| field.1)))
        };
        tables.buffer_fields = sites.iter().filter_map(fields_of).collect();
        tables.return_offsets = sites.iter().map(|site| site.0).collect();
        tables.sites = sites.iter().map(|site| tables.sites[site.1 as usize]).collect();
    }

    /// Gives the offset of each.
    fn write_literals(&self, bytes: &mut Vec<u8>, offset_of: impl Fn(Label) -> u32) -> Vec<u32> {
        let write = |literal: &Literal| {
            let alignment = if matches!(literal, Literal::VectorLoop(_)) { vector::ALIGNMENT } else { 8 };
            bytes.resize(bytes.len().next_multiple_of(alignment), PADDING);
            let start = bytes.len() as u32;
            match literal {
                Literal::Bits(bits) => bytes.extend(bits.to_le_bytes()),
                Literal::VectorLoop(code) => bytes.extend(code),
                Literal::Table(targets) => {
                    bytes.extend(
                        targets.iter().flat_map(|&to| offset_of(to).wrapping_sub(start).to_le_bytes()),
                    );
                }
            }
            start
        };
        let offsets: Vec<_> = self.literals.iter().map(write).collect();
        // An instruction on whole registers reads this much past its constant.
        bytes.extend(if offsets.is_empty() { &[][..] } else { &[PADDING; 8] });
        offsets
    }
}

/// Where a loop of this size should start, if not before `offset`.
fn start_of_loop(offset: u32, size: u32) -> u32 {
    let saves_block = (offset % FETCH_BLOCK + size).div_ceil(FETCH_BLOCK) > size.div_ceil(FETCH_BLOCK);
    if saves_block && size <= MAX_BYTES_TO_ALIGN { offset.next_multiple_of(FETCH_BLOCK) } else { offset }
}

fn follow(destinations: &[Label], mut label: Label) -> Label {
    while destinations[label.0 as usize] != label {
        label = destinations[label.0 as usize];
    }
    label
}

fn prologue(frame: Option<u32>) -> Vec<u8> {
    let mut asm = Asm::default();
    if let Some(size) = frame {
        asm.short(Size::Int, &[0x50], RBP);
        asm.mov(Size::Long, RBP, RSP);
        if size > 0 {
            asm.alu(Alu::Sub, Size::Long, RSP, Input::Number(size as i32));
        }
    }
    asm.bytes
}

fn write_word(bytes: &mut [u8], offset: u32, word: u32) {
    bytes[offset as usize..][..4].copy_from_slice(&word.to_le_bytes());
}

fn write_jump(bytes: &mut Vec<u8>, cc: Option<Cc>, target: u32, is_long: bool) {
    match (cc, is_long) {
        (None, false) => bytes.push(0xEB),
        (None, true) => bytes.push(0xE9),
        (Some(cc), false) => bytes.push(0x70 | cc.0),
        (Some(cc), true) => bytes.extend([0x0F, 0x80 | cc.0]),
    }
    let length = if is_long { 4 } else { 1 };
    let distance = target.wrapping_sub((bytes.len() + length) as u32);
    bytes.extend(&distance.to_le_bytes()[..length]);
}

fn pad_with_no_ops(bytes: &mut Vec<u8>, end: u32) {
    const NO_OPS: [&[u8]; 8] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0F, 0x1F, 0],
        &[0x0F, 0x1F, 0x40, 0],
        &[0x0F, 0x1F, 0x44, 0, 0],
        &[0x66, 0x0F, 0x1F, 0x44, 0, 0],
        &[0x0F, 0x1F, 0x80, 0, 0, 0, 0],
        &[0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0],
    ];
    while bytes.len() < end as usize {
        bytes.extend(NO_OPS[(end as usize - bytes.len()).min(NO_OPS.len()) - 1]);
    }
}
