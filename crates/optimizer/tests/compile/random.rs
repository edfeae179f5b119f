//! Random programs, with random profiles and histories, mean the same compiled as interpreted.
//!
//! They have counted loops, arrays that alias, are null or never escape, and jumps to anywhere, which
//! make irreducible loops. Locals 0 to 3 are `int`s, 4 to 6 arrays, 7 is fuel, and the rest are counters.

use fastrand::Rng;
use tenure_optimizer::Osr;
use tenure_optimizer::ir::Reason;
use tenure_optimizer::world::BranchProfile;

use crate::evaluator::evaluate;
use crate::interpreter::interpret;
use crate::mock::{MAX_LOCALS, MockWorld};

const PROGRAMS: u64 = 4000;
const FIRST_COUNTER: u32 = 8;

struct Generator {
    rng: Rng,
    labels: u32,
    /// How many loops enclose the current statement.
    depth: u32,
    has_wild_jumps: bool,
}

impl Generator {
    fn pick(&mut self, words: &str) -> String {
        self.rng.choice(words.split(' ').collect::<Vec<_>>()).unwrap().to_owned()
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("l{}", self.labels)
    }

    fn array(&mut self) -> String {
        format!("aload {}", self.rng.u32(4..=6))
    }

    fn simple(&mut self) -> String {
        match self.rng.u32(0..6) {
            0 | 1 => format!("sipush {}", self.pick("0 0 1 1 2 3 4 7 8 31 255 -1")),
            2 if self.depth > 0 => format!("iload {}", FIRST_COUNTER + self.rng.u32(0..self.depth)),
            3 if self.rng.bool() => format!("{} arraylength", self.array()),
            _ => format!("iload {}", self.rng.u32(0..4)),
        }
    }

    fn index(&mut self) -> String {
        let counter = format!("iload {}", FIRST_COUNTER + self.depth.saturating_sub(1));
        match self.rng.u32(0..6) {
            0 => format!("{} sipush 3 iand", self.expression(1)),
            1 | 2 if self.depth > 0 => counter,
            3 if self.depth > 0 => format!("{counter} {} {}", self.simple(), self.pick("iadd isub imul")),
            _ => format!("sipush {}", self.rng.u32(0..3)),
        }
    }

    fn expression(&mut self, size: u32) -> String {
        match self.rng.u32(0..8) {
            _ if size == 0 => self.simple(),
            0 | 1 => format!("{} {} iaload", self.array(), self.index()),
            2 => format!("{} i2b", self.expression(size - 1)),
            3 => self.simple(),
            _ => {
                let op = self.pick("iadd iadd isub isub imul iand iand ior ixor ishl ishr iushr idiv irem");
                format!("{} {} {op}", self.expression(size - 1), self.expression(size - 1))
            }
        }
    }

    fn condition(&mut self) -> String {
        format!("{} {} if_icmp{}", self.expression(1), self.simple(), self.pick("eq ne lt ge gt le"))
    }

    fn counted_loop(&mut self, size: u32) -> String {
        let (counter, top, done) = (FIRST_COUNTER + self.depth, self.label(), self.label());
        let (mut start, mut limit) = (format!("sipush {}", self.rng.u32(0..2)), self.simple());
        let (mut step, mut stays) = (self.pick("1 1 1 2 3"), self.pick("lt lt le"));
        if self.rng.u32(0..3) == 0 {
            (start, limit, step, stays) = (limit, start, format!("-{step}"), self.pick("gt ge"));
        }
        self.depth += 1;
        // Running out of fuel throws, so that the loop needs no second exit.
        let burn = if self.rng.bool() {
            "iinc 7 -1 iload 7 ifle out"
        } else {
            "iinc 7 -1 sipush 1 iload 7 idiv istore 11"
        };
        let body = format!("{} {burn} iinc {counter} {step}", self.statements(size));
        self.depth -= 1;
        let test = format!("iload {counter} {limit} if_icmp{stays}");
        if self.rng.bool() {
            return format!("{start} istore {counter} {top}: {body} {test} {top} {done}:");
        }
        let inside = self.label();
        format!(
            "{start} istore {counter} {top}: {test} {inside} goto {done} {inside}: {body} goto {top} {done}:"
        )
    }

    fn statement(&mut self, size: u32) -> String {
        match self.rng.u32(0..12) {
            0..=2 if size > 0 && self.depth < 3 => self.counted_loop(size - 1),
            3 | 4 if size > 0 => {
                let (other, done, test) = (self.label(), self.label(), self.condition());
                format!(
                    "{test} {other} {} goto {done} {other}: {} {done}:",
                    self.statements(size - 1),
                    self.statements(0)
                )
            }
            5 if self.has_wild_jumps && self.labels > 0 => {
                format!("iinc 7 -1 iload 7 ifle out {} l{}", self.condition(), self.rng.u32(1..=self.labels))
            }
            6 => format!("sipush 4 newarray 10 astore {}", self.pick("5 6 6")),
            9 if self.rng.bool() => format!("{} astore {}", self.array(), self.pick("5 6")),
            7 | 8 => format!("{} {} {} iastore", self.array(), self.index(), self.expression(1)),
            _ => format!("{} istore {}", self.expression(2), self.rng.u32(0..3)),
        }
    }

    fn statements(&mut self, size: u32) -> String {
        (0..self.rng.u32(1..=3)).map(|_| self.statement(size) + "\n").collect()
    }
}

fn random_world(rng: &mut Rng) -> (MockWorld, String) {
    let mut generator = Generator { rng: rng.fork(), labels: 0, depth: 0, has_wild_jumps: rng.bool() };
    let text = format!(
        "sipush 4 newarray 10 astore 6 {} {} out: iload 0 iload 1 ixor iload 2 iadd aload 6 sipush 1 iaload iadd ireturn",
        generator.statements(3),
        generator.statements(2)
    );
    let mut world = MockWorld::new("IIIIAAAIIII>I", &text);
    for bci in 0..world.methods[0].code.as_ref().unwrap().bytes.len() as u32 {
        let [taken, not_taken] = [(); 2].map(|()| if rng.u32(0..20) == 0 { 0 } else { rng.u32(1..2000) });
        world.branches.insert(bci, BranchProfile { taken, not_taken });
        for reason in [
            Reason::NullCheck,
            Reason::RangeCheck,
            Reason::DivisionByZero,
            Reason::LoopPredicate,
            Reason::LoopProfile,
            Reason::LongLoop,
        ] {
            world.traps.extend((rng.u32(0..12) == 0).then_some((bci, reason)));
        }
    }
    (world, text)
}

#[test]
fn random_programs_keep_their_meaning() {
    for seed in 0..PROGRAMS {
        let mut rng = Rng::with_seed(seed);
        let (mut world, text) = random_world(&mut rng);
        let code = world.methods[0].code.clone().unwrap().bytes;
        let osr = world.labels.get(&format!("l{}", rng.u32(1..20))).map(|&bci| Osr { bci, locks: 0 });
        let graph = world.try_compile(osr).unwrap().graph;
        for _ in 0..12 {
            let mut heap: Vec<Vec<i32>> =
                (0..3).map(|_| (0..rng.i32(4..14)).map(|_| rng.i32(-2..9)).collect()).collect();
            let extremes = [i32::MIN, i32::MAX - 1, i32::MAX];
            let number = |_| if rng.u32(0..20) == 0 { extremes[rng.usize(0..3)] } else { rng.i32(-1..7) };
            let mut slots: Vec<_> = (0..MAX_LOCALS).map(number).collect();
            slots[4..8].copy_from_slice(&[1, rng.i32(0..12).min(rng.i32(1..3)), 3, 60]);
            let mut expected_heap = heap.clone();
            let expected = interpret(&code, osr.map_or(0, |osr| osr.bci), slots.clone(), &mut expected_heap);
            let actual = evaluate(&graph, &code, &slots, &mut heap);
            assert_eq!(
                (actual, &heap[..2]),
                (expected, &expected_heap[..2]),
                "seed {seed}, {slots:?}\n{text}\n{graph}"
            );
        }
    }
}
