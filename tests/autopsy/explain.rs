//! `tenure --explain`.

use std::fs;

use serde_json::Value;

use crate::PROGRAMS;
use crate::support::running::{Running, assert_contains};

const MIB: f64 = (1 << 20) as f64;

fn explain(program: &Running) -> Value {
    serde_json::from_str(&PROGRAMS.stdout(&format!("--explain {} --json", program.pid()))).unwrap()
}

#[track_caller]
fn assert_about(bytes: &Value, mebibytes: f64, tolerance: f64) {
    let found = bytes.as_f64().unwrap() / MIB;
    assert!((found - mebibytes).abs() <= tolerance, "{found} MiB is not about {mebibytes}");
}

#[test]
fn a_live_process_is_explained() {
    let mut program = Running::start(PROGRAMS.command("Growing"));
    let first = explain(&program);
    let (accounts, rows) = (&first["accounts"], first["accounts"]["rows"].as_array().unwrap());
    let row = |name: &str| rows.iter().find(|row| row["name"] == name).unwrap();

    let status = fs::read_to_string(format!("/proc/{}/status", program.pid())).unwrap();
    let kernel = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    assert_about(&accounts["resident"], kernel.unwrap().parse::<f64>().unwrap() / 1024.0, 6.0);
    let [resident, remainder] = ["resident", "remainder"].map(|name| accounts[name].as_u64().unwrap());
    assert_eq!(rows.iter().map(|row| row["resident"].as_u64().unwrap()).sum::<u64>() + remainder, resident);
    assert!(remainder * 20 < resident, "{accounts:#}");

    assert_about(&row("Direct buffers")["resident"], 12.0, 0.1);
    // A huge page may be resident where a byte was touched.
    assert_about(&row("Unsafe")["resident"], 7.0, 1.1);
    assert_about(&row("Unsafe")["committed"], 64.0, 0.1);
    assert_contains(row("Unsafe")["parts"][0]["name"].as_str().unwrap(), &["Growing.main(Growing.java:"]);
    assert_about(&row("Mapped files and buffers")["parts"][0]["bytes"], 3.0, 0.0);
    assert_eq!(first["heap"]["holders"][0]["chain"][0]["via"], "static Growing.STEADY");
    assert_about(&first["heap"]["holders"][0]["bytes"], 10.0, 0.01);
    assert_eq!(first["direct_buffers"]["holders"][0]["chain"][0]["via"], "static Growing.touched");
    assert!(first["growth"].is_null());

    program.tell("grow");
    let grown = &explain(&program)["growth"]["holders"][0];
    assert_eq!(grown["chain"][0]["via"], "static Growing.GROWING");
    assert_about(&grown["bytes"], 4.0, 0.01);

    program.tell("grow");
    let text = PROGRAMS.stdout(&format!("--explain {}", program.pid()));
    assert_contains(&text, &["Remainder", "10.0 MiB  static Growing.STEADY", "A holder has gained 4.0 MiB"]);
}

#[test]
fn mistakes_are_named() {
    for (words, problem) in [
        ("--explain", "takes a process id"),
        ("--explain twelve", "takes a process id"),
        ("-Xmx16m --explain 1", "must be the first option"),
        // Linux has no process id above 2^22.
        ("--explain 99999999", "there is no process 99999999"),
    ] {
        let run = PROGRAMS.run(words);
        assert_eq!(run.status.code(), Some(1));
        assert_contains(&run.stderr, &[problem]);
    }
}
