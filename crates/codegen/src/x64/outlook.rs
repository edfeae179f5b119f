//! What lies ahead: when each value is next needed, and what each loop does. It only steers choices.

use optimizer::ir::{Block, Graph, Op, Value};

use crate::liveness::{Liveness, Position};

/// The positions from a loop's header to its last back edge.
#[derive(Clone, Copy)]
pub struct Extent {
    pub start: Position,
    pub end: Position,
}

/// Places in the code, in order, each with the sum of its frequency and those before it.
type Tally = [(Position, f64)];

pub struct Outlook {
    /// The uses as an operand, value after value.
    uses: Vec<(Position, f64)>,
    /// By value: where its uses begin. One more entry ends the last.
    first_use: Vec<u32>,
    calls: Vec<(Position, f64)>,
}

impl Outlook {
    pub fn new(graph: &Graph, liveness: &Liveness) -> Outlook {
        let (mut found, mut calls, mut total) = (Vec::new(), Vec::new(), 0.0);
        let mut first_use = vec![0; graph.insts.len() + 1];
        for &block in &graph.order {
            let (data, start) = (&graph[block], liveness.start(block));
            let frequency = f64::from(data.frequency).max(1e-6);
            for (&value, position) in data.insts.iter().zip((start + 2..).step_by(2)) {
                if matches!(
                    graph[value].op,
                    Op::Call(_) | Op::Runtime(_) | Op::Leaf(_) | Op::VectorLoop { .. }
                ) {
                    total += frequency;
                    calls.push((position, total));
                }
            }
            if !data.is_cold() {
                liveness.for_each_operand(graph, block, |value, position| {
                    first_use[value.index()] += 1;
                    found.push((value, position, frequency));
                });
            }
        }
        let mut end = 0;
        for entry in &mut first_use {
            end += *entry;
            *entry = end;
        }
        let mut uses = vec![(0, 0.0); found.len()];
        for (value, position, frequency) in found.into_iter().rev() {
            first_use[value.index()] -= 1;
            uses[first_use[value.index()] as usize] = (position, frequency);
        }
        for bounds in first_use.windows(2) {
            (bounds[0] as usize + 1..bounds[1] as usize).for_each(|n| uses[n].1 += uses[n - 1].1);
        }
        Outlook { uses, first_use, calls }
    }

    fn uses(&self, value: Value) -> &Tally {
        &self.uses[self.first_use[value.index()] as usize..self.first_use[value.index() + 1] as usize]
    }

    /// How many uses come after a position.
    pub fn uses_after(&self, value: Value, position: Position) -> usize {
        let uses = self.uses(value);
        uses.len() - uses.partition_point(|&(at, _)| at <= position)
    }

    /// How far it is to the next use. A value from outside a loop is needed again in its next turn.
    pub fn distance(
        &self,
        value: Value,
        position: Position,
        within: Option<Extent>,
        defined: Position,
    ) -> u32 {
        const BEYOND_LOOP: u32 = 1 << 24;
        let uses = self.uses(value);
        let next = |from: Position| uses.get(uses.partition_point(|&(at, _)| at < from)).map(|found| found.0);
        match (next(position), within) {
            (Some(at), None) => at - position,
            (Some(at), Some(Extent { end, .. })) if at <= end => at - position,
            (_, Some(Extent { start, end }))
                if defined < start
                    && let Some(at) = next(start).filter(|&at| at <= end) =>
            {
                end.saturating_sub(position) + (at - start)
            }
            (Some(at), _) => BEYOND_LOOP + (at - position),
            (None, _) => u32::MAX,
        }
    }

    /// How often a value is used in a stretch of the code.
    pub fn use_frequency(&self, value: Value, extent: Extent) -> f32 {
        frequency_in(self.uses(value), extent)
    }

    /// How often a stretch of the code makes a call.
    pub fn call_frequency(&self, extent: Extent) -> f32 {
        frequency_in(&self.calls, extent)
    }
}

fn frequency_in(tally: &Tally, Extent { start, end }: Extent) -> f32 {
    let before =
        |position| tally[..tally.partition_point(|&(at, _)| at < position)].last().map_or(0.0, |last| last.1);
    (before(end + 1) - before(start)) as f32
}

/// The extent of the loop, if a back edge leads to this block.
pub fn loop_at(graph: &Graph, liveness: &Liveness, header: Block) -> Option<Extent> {
    let start = liveness.start(header);
    let end = graph[header].preds.iter().map(|&pred| liveness.end(graph, pred)).max()?;
    (end > start).then_some(Extent { start, end })
}
