//! Damaged classes are refused or accepted, but never cause a panic, in any part of the crate.

use std::hint::black_box;

use tenure_classfile::bytecode::instructions;
use tenure_classfile::flow::{Blocks, SlotMaps};
use tenure_classfile::{Body, null_message, parse};

use crate::builder::{ClassBuilder, OPTIONS, STATIC};
use crate::format::sample;
use crate::world::verify_in_world;

const MUTANTS_PER_CLASS: usize = 20_000;

fn seeds() -> [Vec<u8>; 3] {
    let subroutines = "a:, jsr s, iconst_0, istore 0, jsr s, b:, lconst_0, dup2, ladd, lstore 2, return, \
        s:, astore 1, jsr t, ret 1, t:, astore 2, iload 4, ifeq r, nop, nop, nop, r:, ret 2, h:, athrow, catch a b h";
    let frames = "aload 0, invokespecial zoo/Animal <init> ()V, x:, frame A long, new A, dup, \
        invokespecial A <init> ()V, getfield zoo/Animal legs I, anewarray A, iconst_0, aaload, \
        invokeinterface Runnable run ()V, ldc text, astore 3, iconst_0, ifeq x, return";
    [
        sample().bytes(),
        ClassBuilder::plain(49).method(STATIC, "run", "(LA;IIII)V", subroutines).bytes(),
        ClassBuilder::new(50, "A", "zoo/Animal").method(0, "<init>", "(J)V", frames).bytes(),
    ]
}

#[test]
fn mutants_never_panic() {
    let mut random = fastrand::Rng::with_seed(0xCAFE_BABE);
    for seed in seeds() {
        verify_in_world(parse(&seed, &OPTIONS).unwrap().to_owned_body().body()).unwrap();
        let (mut parsed_count, mut verified_count) = (0, 0);
        for _ in 0..MUTANTS_PER_CLASS {
            let mut bytes = seed.clone();
            for _ in 0..random.usize(1..=3) {
                // Favour the end of the file, where the code is.
                let at = random.usize(..bytes.len()).max(random.usize(..bytes.len()));
                bytes[at] = if random.bool() {
                    random.u8(..)
                } else {
                    bytes[at].wrapping_add_signed(random.i8(-3..=3))
                };
            }
            let Ok(parsed) = parse(&bytes, &OPTIONS) else { continue };
            let owned = parsed.to_owned_body();
            parsed_count += 1;
            read_everything(owned.body());
            if verify_in_world(owned.body()).is_ok() {
                verified_count += 1;
                analyse_everything(owned.body());
            }
        }
        assert!(0 < verified_count && verified_count < parsed_count && parsed_count < MUTANTS_PER_CLASS);
    }
}

fn read_everything(body: Body) {
    let pool = body.pool();
    black_box((0..pool.count()).map(|index| pool.constant(index)).collect::<Vec<_>>());
    black_box((body.source_file(), body.enclosing_method(), body.inner_classes().collect::<Vec<_>>()));
    black_box(body.nest_members().map(|index| pool.class_name(index)).collect::<Vec<_>>());
    black_box(body.record_components().map(Vec::from_iter));
    black_box(body.fields().map(|field| (field.name(), field.attributes().signature())).collect::<Vec<_>>());
    for code in body.methods().filter_map(|method| method.code()) {
        black_box((code.line(3), code.local_name(1, 0), code.stack_map()));
    }
}

fn analyse_everything(body: Body) {
    for (method, code) in body.methods().filter_map(|method| Some((method, method.code()?))) {
        let (blocks, maps) = (Blocks::new(method), SlotMaps::new(method));
        for (bci, ..) in instructions(code.bytes()) {
            let block = blocks[blocks.index_of(bci)];
            let Some(depth) = block.stack_depth else { continue };
            black_box(null_message(method, bci));
            if bci == block.start && !maps.has_subroutines() {
                assert_eq!(maps.at(bci, |_| unreachable!()).stack.len(), usize::from(depth));
            }
        }
    }
}
