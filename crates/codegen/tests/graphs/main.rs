//! Compiles small graphs for both CPUs, and runs them on this one against a mock runtime.

mod arithmetic;
mod builder;
mod mock;

use builder::{Builder, SITE};
use mock::{LEFT, ROUTINE_RESULT, Thread, with_each_back_end};
use optimizer::ir::Type::{Int, Long, Ref, Void};
use optimizer::ir::{
    Binary, Callee, ClassId, Cond, Constant, Graph, Kind, MethodId, Op, Routine, Terminator,
};
use tenure_codegen::SiteKind;

#[test]
fn division_agrees_with_rust() {
    with_each_back_end(|| {
        let mut random = fastrand::Rng::with_seed(1);
        let edges =
            [1, -1, 2, -2, 3, 7, -7, 10, 641, 1 << 20, i32::MAX.into(), i32::MIN.into(), i64::MAX, i64::MIN];
        let numbers: Vec<i64> =
            (0..12).map(|_| random.i64(..) >> random.u32(..60) | 1).chain(edges).collect();
        for (op, ty) in [(Binary::Div, Int), (Binary::Rem, Int), (Binary::Div, Long), (Binary::Rem, Long)] {
            let cut = |number: i64| if ty == Int { i64::from(number as i32) } else { number };
            let install = |constant: Option<i64>| {
                let (mut b, [a, variable]) = Builder::new([ty, ty], ty);
                let constant =
                    constant.map(|n| if ty == Int { Constant::Int(n as i32) } else { Constant::Long(n) });
                let divisor = constant.map_or(variable, |constant| b.graph.constant(constant));
                let result = b.binary(op, a, divisor);
                b.give(result);
                Thread::new(&b.graph)
            };
            let mut general = install(None);
            for divisor in numbers.iter().map(|&number| cut(number)).filter(|&divisor| divisor != 0) {
                let mut special = install(Some(divisor));
                for a in numbers.iter().map(|&number| cut(number)).chain([0]) {
                    let expected = cut(if op == Binary::Div {
                        a.wrapping_div(divisor)
                    } else {
                        a.wrapping_rem(divisor)
                    });
                    for thread in [&mut general, &mut special] {
                        let result = cut(thread.run(&[a as u64, divisor as u64]) as i64);
                        assert_eq!(result, expected, "{a} {op:?} {divisor} as {ty:?}");
                    }
                }
            }
        }
    });
}

#[test]
fn switches_find_dense_and_sparse_keys() {
    with_each_back_end(|| {
        let keys =
            [i32::MIN, -900, -3, -2, -1, 1, 2, 50, 7000, i32::MAX - 4, i32::MAX - 2, i32::MAX - 1, i32::MAX];
        let (mut b, [key]) = Builder::new([Int], Int);
        let targets: [_; 4] = b.blocks();
        let cases = keys.iter().enumerate().map(|(index, &key)| (key, targets[index % 3])).collect();
        b.end(Terminator::Switch { key, cases, default: targets[3] });
        for (number, target) in (0..).zip(targets) {
            b.enter(target);
            let number = b.int(number);
            b.give(number);
        }
        let mut thread = Thread::new(&b.graph);
        for key in keys.iter().flat_map(|key| [key.wrapping_sub(1), *key, key.wrapping_add(1)]) {
            let expected = keys.iter().position(|&case| case == key).map_or(3, |index| index % 3);
            assert_eq!(thread.run(&[key as u64]) as u32, expected as u32, "{key}");
        }
    });
}

/// `for (i = 0; i < count; i++) sum += array[i]`, with a poll and a range check. A call in each turn
/// keeps the loop from being tight.
fn sum_loop(with_call: bool) -> Graph {
    let (mut b, [array, count]) = Builder::new([Ref, Int], Int);
    let ([header, body, exit], zero, one) = (b.blocks(), b.int(0), b.int(1));
    b.end(Terminator::Jump(header));
    b.enter(header);
    let (index, sum) = (b.op(Op::Phi, Int, &[zero]), b.op(Op::Phi, Int, &[zero]));
    let slots = [index, sum, count, array];
    b.op_at(Op::Poll, Void, &[], &slots);
    let condition = b.compare(Cond::Lt, index, count);
    b.end(Terminator::Branch { condition, then: body, otherwise: exit });
    b.enter(body);
    let length = b.op(Op::ArrayLength, Int, &[array]);
    let in_range = b.compare(Cond::Below, index, length);
    b.op_at(Op::Guard { expect: true, site: SITE }, Void, &[in_range], &slots);
    if with_call {
        b.op_at(Op::Runtime(Routine::InitializeClass), Void, &[], &[]);
    }
    let element = b.element(array, index);
    for (phi, step) in [(index, one), (sum, element)] {
        let next = b.binary(Binary::Add, phi, step);
        b.graph[phi].args.push(next);
    }
    b.end(Terminator::Jump(header));
    b.enter(exit);
    b.give(sum);
    b.graph
}

const ARRAY: [u32; 8] = [0, 0, 4, 0, 1, 20, 300, 4000];

#[test]
fn a_loop_follows_its_array_as_it_moves() {
    with_each_back_end(|| {
        for (with_call, poll) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
            let mut thread = Thread::new(&sum_loop(with_call));
            thread.poll = poll;
            let array = thread.allocate(&ARRAY);
            assert_eq!(thread.run(&[array, 4]) as u32, 4321);
            assert_eq!(thread.log.iter().filter(|&&kind| kind == SiteKind::Poll).count(), 5 * poll as usize);
        }
    });
}

#[test]
fn a_failed_guard_shows_the_interpreters_slots() {
    with_each_back_end(|| {
        for with_call in [false, true] {
            let mut thread = Thread::new(&sum_loop(with_call));
            let array = thread.allocate(&ARRAY);
            assert_eq!(thread.run(&[array, 9]), LEFT);
            assert_eq!(thread.log.last(), Some(&SiteKind::Deoptimize(SITE)));
            assert_eq!(thread.slots[..3], [4, 4321, 9]);
            assert_eq!(thread.slots[3] == array, !with_call, "each call moves the array");
        }
    });
}

#[test]
fn paths_merge_after_only_one_has_called() {
    with_each_back_end(|| {
        let (mut b, [array, flag]) = Builder::new([Ref, Int], Int);
        let [then, otherwise, merge] = b.blocks();
        b.end(Terminator::Branch { condition: flag, then, otherwise });
        b.enter(then);
        let result = b.op_at(Op::Runtime(Routine::InitializeClass), Int, &[], &[]);
        b.end(Terminator::Jump(merge));
        b.enter(otherwise);
        b.end(Terminator::Jump(merge));
        b.enter(merge);
        let (phi, element) = (b.op(Op::Phi, Int, &[result, flag]), b.element(array, flag));
        let sum = b.binary(Binary::Add, phi, element);
        b.give(sum);
        let mut thread = Thread::new(&b.graph);
        let array = thread.allocate(&ARRAY);
        assert_eq!(thread.run(&[array, 0]) as u32, 1);
        assert_eq!(thread.run(&[array, 1]) as u32, ROUTINE_RESULT as u32 + 20);
    });
}

#[test]
fn a_handler_gets_the_exception_and_the_moved_references() {
    with_each_back_end(|| {
        let (mut b, [array, exception, index]) = Builder::new([Ref, Ref, Int], Int);
        let [normal, handler] = b.blocks();
        b.op_at(Op::Runtime(Routine::Throw), Void, &[exception], &[]);
        b.end(Terminator::Try { normal, handler });
        b.enter(normal);
        b.enter(handler);
        let caught = b.op(Op::CaughtException, Ref, &[]);
        let (length, element) = (b.op(Op::ArrayLength, Int, &[caught]), b.element(array, index));
        let sum = b.binary(Binary::Add, length, element);
        b.give(sum);
        let mut thread = Thread::new(&b.graph);
        let (array, exception) = (thread.allocate(&ARRAY), thread.allocate(&[0, 0, 55]));
        assert_eq!(thread.run(&[array, exception, 2]) as u32, 355);
    });
}

#[test]
fn allocation_asks_the_runtime_only_when_the_tlab_is_full() {
    with_each_back_end(|| {
        let (mut b, [length]) = Builder::new([Int], Int);
        let class = b.graph.constant(Constant::Class(ClassId(0)));
        let array = b.op_at(Op::NewArray(Kind::Char), Ref, &[class, length], &[length]);
        b.op_at(Op::New { size: 16 }, Ref, &[class], &[]);
        let length = b.op(Op::ArrayLength, Int, &[array]);
        b.give(length);
        let mut thread = Thread::new(&b.graph);
        let tlab = thread.allocate(&[]) as usize;
        (thread.tlab_top, thread.tlab_end) = (tlab, tlab + 48);
        assert_eq!((thread.run(&[5]) as u32, thread.tlab_top, thread.log.len()), (5, tlab + 48, 0));
        assert_eq!(thread.run(&[6]) as u32, 6);
        assert_eq!(thread.log, [SiteKind::NewArray, SiteKind::New]);
    });
}

#[test]
fn only_an_unusual_lock_word_asks_the_runtime() {
    with_each_back_end(|| {
        let (mut b, [object]) = Builder::new([Ref], Void);
        b.op_at(Op::MonitorEnter, Void, &[object], &[object]);
        b.op(Op::MonitorExit, Void, &[object]);
        b.end(Terminator::Return(None));
        let mut thread = Thread::new(&b.graph);
        let (free, hashed) = (thread.allocate(&[0, 0]), thread.allocate(&[0, 0x31]));
        thread.run(&[free]);
        thread.run(&[free]);
        assert_eq!(thread.refusals, 0);
        thread.run(&[hashed]);
        assert_eq!((thread.refusals, &thread.log[..]), (2, &[SiteKind::MonitorEnter][..]));
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn only_a_biased_lock_with_room_in_its_count_needs_no_exchange() {
    let (mut b, [object]) = Builder::new([Ref], Void);
    b.op_at(Op::MonitorEnter, Void, &[object], &[object]);
    b.op(Op::MonitorExit, Void, &[object]);
    b.end(Terminator::Return(None));
    let mut thread = Thread::new(&b.graph);
    (thread.bias_word, thread.bias_countdown) = (0x100, 0);
    // The mock refuses without locking, so an unlock is asked of it too, unless the lock is the thread's and is held.
    let expected = [(0x100, 0), (0x1F8, 0), (0x1FC, 1), (0x200, 2), (0x101, 2), (0x102, 2), (0, 2)];
    for (word, refusals) in expected {
        let object = thread.allocate(&[0, word]);
        thread.run(&[object]);
        assert_eq!(std::mem::take(&mut thread.refusals), refusals, "{word:#x}");
    }
}

#[test]
fn quick_code_goes_to_the_adapter_when_its_counter_runs_out() {
    with_each_back_end(|| {
        let (mut b, [number]) = Builder::new([Int], Int);
        b.op_at(Op::Tick, Void, &[], &[number]);
        b.give(number);
        let mut thread = Thread::new(&b.graph);
        assert_eq!([1, 2, 3].map(|number| thread.run(&[number])), [1, 2, LEFT]);
    });
}

#[test]
fn recursion_passes_stack_arguments_and_checks_the_stack() {
    with_each_back_end(|| {
        // f(n, a1 .. a9) = n == 0 ? a1 : f(n - 1, a2 .. a9, a1) + n
        let (mut b, parameters) = Builder::new([Int; 10], Int);
        let ([then, otherwise], n, one) = (b.blocks(), parameters[0], b.int(1));
        b.end(Terminator::Branch { condition: n, then, otherwise });
        b.enter(then);
        let mut arguments = parameters;
        arguments[0] = b.binary(Binary::Sub, n, one);
        arguments[1..].rotate_left(1);
        let result = b.op_at(Op::Call(Callee::Direct(MethodId(0))), Int, &arguments, &[]);
        let sum = b.binary(Binary::Add, result, n);
        b.give(sum);
        b.enter(otherwise);
        b.give(parameters[1]);
        let mut thread = Thread::new(&b.graph);
        let arguments = [8, 100, 200, 300, 400, 500, 600, 700, 800, 900];
        assert_eq!(thread.run(&arguments) as u32, 936);
        thread.stack_limit = usize::MAX;
        assert_eq!(thread.run(&arguments), LEFT);
    });
}
