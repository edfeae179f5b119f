//! What the VM says about its flags.

use options::Flags;

use crate::PROGRAMS;

#[test]
fn print_flags_final() {
    let report = PROGRAMS.stdout("-XX:MaxRAM=1g -XX:NewRatio=2 -XX:+PrintFlagsFinal -version");
    assert!(report.starts_with("[Global flags]\n"));
    assert!(Flags::table().iter().all(|flag| report.contains(&format!(" {} ", flag.name))));
    for line in [
        "      int ActiveProcessorCount                     = -1                                        {product} {default}",
        "     bool HeapDumpOnOutOfMemoryError               = false                                  {manageable} {default}",
        "   size_t MaxHeapSize                              = 268435456                                 {product} {ergonomic}",
        "   double MaxRAMPercentage                         = 25.000000                                 {product} {default}",
        "   size_t NewRatio                                 = 2                                         {product} {command line}",
        "     bool UseSerialGC                              = true                                      {product} {default}",
    ] {
        assert!(report.lines().any(|printed| printed == line), "no\n{line}\nin\n{report}");
    }
}

#[test]
fn print_command_line_flags() {
    assert_eq!(
        PROGRAMS.stdout("-Xms240m -XX:MaxRAM=960m -XX:-UseTLAB -XX:+PrintCommandLineFlags -version"),
        "-XX:InitialHeapSize=251658240 -XX:MaxHeapSize=251658240 -XX:MaxNewSize=83886080 -XX:MaxRAM=1006632960 \
         -XX:NewSize=83886080 -XX:+PrintCommandLineFlags -XX:-UseTLAB\n"
    );
}

#[test]
fn the_diagnostic_bean_shows_what_was_chosen() {
    let flags = "MaxHeapSize InitialHeapSize MaxNewSize MaxRAMPercentage MinRAMPercentage";
    assert_eq!(
        PROGRAMS.stdout(&format!(
            "-XX:MaxRAM=480m -XX:MaxRAMPercentage=50 -XX:InitialRAMPercentage=25 Ask {flags}"
        )),
        "251658240 ERGONOMIC\n125829120 ERGONOMIC\n83886080 ERGONOMIC\n50.0 VM_CREATION\n50.0 DEFAULT\n"
    );
}

#[test]
fn ignore_unrecognized_vm_options() {
    let refusal = PROGRAMS.run("-XX:MaxRamPercentage=50 Link");
    assert!(!refusal.status.success() && refusal.stderr.contains("Did you mean 'MaxRAMPercentage=<value>'?"));
    assert_eq!(PROGRAMS.stdout("-XX:MaxRamPercentage=50 -XX:+IgnoreUnrecognizedVMOptions Link"), "linked\n");
}

#[test]
fn ignored_flags_are_listed_with_the_reason() {
    let list = PROGRAMS.stdout("--list-ignored-flags");
    let reason =
        |flag: &str| list.lines().find_map(|line| Some(line.strip_prefix(flag)?.strip_prefix(' ')?.trim()));
    for flag in ["UseG1GC", "G1HeapRegionSize", "TieredStopAtLevel"] {
        assert_eq!(reason(flag), Some("means nothing here"));
    }
    assert_eq!(reason("OnError"), Some("not implemented: a warning says so"));
    assert_eq!(reason("MaxHeapSize"), None);
}

#[test]
fn an_obsolete_flag_gets_one_line_that_names_its_successor() {
    for (flag, successor) in [
        ("PermSize", "use MetaspaceSize"),
        ("MaxPermSize", "use MaxMetaspaceSize"),
        ("FieldsAllocationStyle", "packs fields by size"),
    ] {
        let run = PROGRAMS.run(&format!("-XX:{flag}=1 Link"));
        assert_eq!((&*run.stdout, run.stderr.lines().count()), ("linked\n", 1));
        assert!(run.stderr.contains(flag) && run.stderr.contains(successor), "{}", run.stderr);
    }
}

#[test]
fn print_warnings() {
    let warns =
        |options| PROGRAMS.run(&format!("-XX:PermSize=1m {options} -version")).stderr.contains("warning");
    assert!(warns("") && !warns("-XX:-PrintWarnings"));
}
