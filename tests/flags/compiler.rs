//! The compiler. These runs wait for each compilation, so what is compiled does not depend on timing.

use std::fs;

use crate::{MIB, PROGRAMS, figure};

const RESULT: &str = "sum=2678448\n";

/// The output of a program with one hot method, `count`, and one that runs once, `report`.
fn run(options: &str) -> String {
    let output = PROGRAMS.stdout(&format!("-Xbatch {options} HotLoop"));
    assert!(output.contains(RESULT), "{options}: {output}");
    output
}

fn log(options: &str) -> String {
    run(&format!("-XX:+PrintCompilation {options}"))
}

/// The first IR of the hot method.
fn ir(options: &str) -> String {
    let output = run(&format!("-XX:+PrintIR {options}"));
    output.split("IR of ").find(|ir| ir.starts_with("HotLoop::count")).expect("it is compiled").into()
}

#[test]
fn print_compilation() {
    assert!(log("").lines().any(|line| line.contains("HotLoop::count") && line.contains("bytes of code")));
    assert_eq!(run(""), RESULT);
}

#[test]
fn use_compiler() {
    assert_eq!(log("-XX:-UseCompiler"), RESULT);
}

#[test]
fn use_interpreter() {
    assert!(log("-XX:-UseInterpreter").contains("HotLoop::report"));
    assert!(!log("").contains("HotLoop::report"));
}

#[test]
fn background_compilation() {
    // Without the wait, the program would end with most of its methods still in the queue.
    let log = PROGRAMS.stdout("-XX:-UseInterpreter -XX:-BackgroundCompilation -XX:+PrintCompilation HotLoop");
    let places = ["HotLoop::main", "HotLoop::count", "HotLoop::report", RESULT].map(|text| log.find(text));
    assert!(places[0].is_some() && places.is_sorted(), "{places:?}");
}

/// Whether the code of the loop in `main` calls `count`, or has a copy of it.
fn calls_count(options: &str) -> bool {
    let output = run(&format!("-XX:+PrintIR {options}"));
    let mut of_loop = output.split("IR of ").filter(|ir| ir.starts_with("HotLoop::main @"));
    !of_loop.next().expect("it is compiled").contains("BitCount")
}

#[test]
fn compile_command() {
    let excluded = log("-XX:CompileCommand=quiet -XX:CompileCommand=exclude,HotLoop::count");
    assert!(excluded.contains("HotLoop::main") && !excluded.contains("HotLoop::count"), "{excluded}");
    assert!(!calls_count(""));
    for verb in ["exclude", "dontinline", "blackhole"] {
        assert!(calls_count(&format!("-XX:CompileCommand={verb},HotLoop.count")), "{verb}");
    }
    let warning = PROGRAMS.run("-XX:CompileCommand=exclude,HotLoop HotLoop").stderr;
    assert!(warning.contains("Ignoring the compile command 'exclude,HotLoop'"), "{warning}");
}

#[test]
fn compile_command_file() {
    fs::write(PROGRAMS.path("commands"), "quiet\n\n# Keeps the call.\ndontinline *Loop.count\n").unwrap();
    assert!(calls_count("-XX:CompileCommandFile=commands"));
    let warning = PROGRAMS.run("-XX:CompileCommandFile=missing HotLoop").stderr;
    assert!(warning.contains("Ignoring the compile commands in missing"), "{warning}");
}

#[test]
fn compile_only() {
    let log = log("-Xcomp -XX:CompileOnly=HotLoop::report,Other");
    assert!(log.lines().all(|line| line.contains("HotLoop::report") || line == RESULT.trim()), "{log}");
    assert!(log.contains("HotLoop::report"));
}

#[test]
fn reserved_code_cache_size() {
    assert_eq!(figure("-XX:ReservedCodeCacheSize=3m Sizes", "code.max"), 3 * MIB);
}

/// The bytes of the hot method's first machine code.
fn code_size(options: &str) -> u32 {
    let log = PROGRAMS.stdout(&format!("-Xbatch -XX:+PrintCompilation {options} NullReceiver"));
    assert!(log.contains("sum=299700 caught=300\n"), "{options}: {log}");
    let line =
        log.lines().find_map(|line| line.split_once("NullReceiver::read")?.1.split_once(" bytes of code"));
    line.and_then(|(head, _)| head.rsplit(' ').next()?.parse().ok()).expect("it is compiled")
}

fn has_direct_back_end() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx2");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

#[test]
fn implicit_null_checks() {
    assert_eq!(code_size("") < code_size("-XX:-ImplicitNullChecks"), has_direct_back_end());
}

#[test]
fn use_cranelift() {
    assert_eq!(code_size("") < code_size("-XX:+UseCranelift"), has_direct_back_end());
}

#[test]
fn max_compiler_memory() {
    let refusals =
        |options| log(&format!("-Xcomp {options}")).matches("not compiled: the method is too large").count();
    assert!(refusals("-XX:MaxCompilerMemory=64k") > 0);
    assert_eq!(refusals(""), 0);
}

#[test]
fn print_ir() {
    assert!(ir("").contains("Return"));
}

fn removed_allocations(options: &str) -> Vec<String> {
    let output = PROGRAMS.stdout(&format!("-Xbatch -XX:+PrintEliminateAllocations {options} ShortLived"));
    assert!(output.contains("sum=45000150000 kept=299990"), "{output}");
    output.lines().filter(|line| line.starts_with("ShortLived::step [Full]")).map(Into::into).collect()
}

#[test]
fn print_eliminate_allocations() {
    let expected = [
        "ShortLived$Cell from ShortLived::step at 0 is never allocated",
        "ShortLived$Cell from ShortLived::step at 9 is allocated only where it escapes, in 1 place",
    ];
    assert_eq!(removed_allocations(""), expected.map(|line| format!("ShortLived::step [Full]: {line}")));
}

#[test]
fn do_escape_analysis() {
    assert_eq!(removed_allocations("-XX:-DoEscapeAnalysis"), [""; 0]);
}

#[test]
fn a_removed_object_is_rebuilt_in_a_full_heap() {
    let output = PROGRAMS.stdout("-Xbatch -Xmx16m -XX:CompileCommand=dontinline,*.fill -XX:+PrintEliminateAllocations ColdMemoryHandler");
    assert!(output.contains("Cell from ColdMemoryHandler::recover at 0 is never allocated"), "{output}");
    assert!(output.ends_with("42 200001\n"), "{output}");
}

/// How many `int`s the vector loop of `fill` does at once, if it has one.
fn lanes(options: &str) -> Option<u32> {
    let output = PROGRAMS.stdout(&format!("-Xbatch -XX:+PrintIR {options} Fill"));
    assert!(output.contains("last=2997\n"), "{options}: {output}");
    let full = output.split("IR of ").find(|ir| ir.starts_with("Fill::fill [Full]")).expect("it is compiled");
    Some(full.split_once(" lanes")?.0.rsplit_once(' ')?.1.parse().unwrap())
}

#[test]
fn use_super_word() {
    assert_eq!(lanes("").is_some(), codegen::vector_planner(64).is_some());
    assert_eq!(lanes("-XX:-UseSuperWord"), None);
}

#[test]
fn max_vector_size() {
    assert_eq!(lanes("-XX:MaxVectorSize=32"), codegen::vector_planner(32).map(|_| 8));
    assert_eq!(lanes("-XX:MaxVectorSize=16"), None);
}

#[test]
fn use_intrinsics() {
    assert!(ir("").contains("= BitCount"));
    assert!(!ir("-XX:-UseIntrinsics").contains("= BitCount"));
}

/// The check ends the VM at a fault, so a sound compiler can only show that it passes and changes nothing.
#[test]
fn verify_ir() {
    assert_eq!(ir("-XX:+VerifyIR"), ir(""));
    assert_eq!(run("-XX:+VerifyIR -XX:-UseInterpreter"), RESULT);
}

#[test]
fn stress_deopt() {
    assert!(log("-XX:+StressDeopt").contains("left under stress"));
    assert!(!log("").contains("left under stress"));
}

#[test]
fn stress_code_serialization() {
    let is_read_back = |line: &str| line.contains("HotLoop::count") && line.contains("read back from");
    assert!(log("-XX:+StressCodeSerialization").lines().any(is_read_back));
    assert!(!log("").lines().any(is_read_back));
}

#[test]
fn write_perf_map() {
    let map = |options| {
        let mut command = PROGRAMS.command(&format!("-Xbatch {options} HotLoop"));
        let child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
        let path = format!("/tmp/perf-{}.map", child.id());
        child.wait_with_output().unwrap();
        fs::read_to_string(&path).inspect(|_| fs::remove_file(&path).unwrap())
    };
    assert!(map("-XX:+WritePerfMap").unwrap().contains(" HotLoop::count"));
    assert!(map("").is_err());
}
