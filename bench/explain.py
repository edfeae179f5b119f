#!/usr/bin/env python3
"""Measure the figures of docs/explain.md: what the accounts miss, and what an autopsy costs."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import build, spec
from harness.build import Jdk

MIB = 1 << 20
PROGRAMS = spec.HOME.parent / "tests/autopsy"
FULL_HEAPS = {
    "one list of 16-byte nodes": ["UndoHistory"],
    "a HashMap of records": ["StaticMap"],
    "a random graph of 32-byte nodes": ["Tangle"],
}


def remainder(vm: list[str], workload: spec.Workload, jdk: Jdk) -> str:
    """Ask for the accounts five times a second, for as long as the workload runs."""
    samples = []
    with tempfile.TemporaryDirectory() as cwd:
        for name in ("out", "tmp"):
            Path(cwd, name).mkdir()
        words = [word.replace("{cwd}", cwd) for word in build.arguments(workload, jdk)]
        quiet = subprocess.DEVNULL
        with subprocess.Popen([*vm, *words], cwd=cwd, stdout=quiet, stderr=quiet) as program:
            while program.poll() is None:
                time.sleep(0.2)
                question = [vm[0], "--explain", str(program.pid), "--json"]
                answer = subprocess.run(question, capture_output=True, check=False)
                if answer.returncode == 0:
                    samples.append(json.loads(answer.stdout)["accounts"])
    if program.returncode != 0 or not samples:
        sys.exit(f"{workload.id}: status {program.returncode}, {len(samples)} samples")
    worst = max(sample["remainder"] / sample["resident"] for sample in samples)
    largest = max(sample["resident"] for sample in samples) / MIB
    return f"samples={len(samples)} rss={largest:.0f}MiB worst_remainder={worst:.1%}"


def die(command: list[str]) -> tuple[float, float]:
    """The seconds from the last collection to the error's trace, and the peak RSS in MiB."""
    pipe, stdout = subprocess.PIPE, subprocess.STDOUT
    with subprocess.Popen(command, stdout=pipe, stderr=stdout, text=True) as program:
        assert program.stdout
        lines = [(time.monotonic(), line) for line in program.stdout]
        usage = os.wait4(program.pid, 0)[2]
    end = next(index for index, (_, line) in enumerate(lines) if "OutOfMemoryError" in line)
    if "-XX:+Autopsy" in command and not any("Holder 1" in line for _, line in lines):
        sys.exit(f"no holder was found by {command}")
    return lines[end][0] - lines[end - 1][0], usage.ru_maxrss / 1024


def autopsies(vm: list[str], jdk: Jdk) -> None:
    with tempfile.TemporaryDirectory() as classes:
        build.call([jdk.tool("javac"), "-d", classes, *map(str, PROGRAMS.glob("*/*.java"))])
        for name, main in FULL_HEAPS.items():
            words = ["-Xmx1g", "-Xlog:gc", "-cp", classes, *main]
            _, without = die([*vm, "-XX:-Autopsy", *words])
            seconds, peak = die([*vm, "-XX:+Autopsy", *words])
            print(f"{name}: {seconds:.1f}s rss={peak:.0f}MiB ({peak / without - 1:+.1%})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vm", type=Path, required=True, help="the tenure executable")
    parser.add_argument("--jdk", metavar="HOME", help="default: JAVA_HOME, else PATH")
    parser.add_argument("select", nargs="+", help="`autopsy`, or workloads such as apps/h2")
    arguments = parser.parse_args()
    jdk = Jdk.find(arguments.jdk)
    vm = [str(arguments.vm.resolve()), "--jdk", str(jdk.home)]
    if names := [word for word in arguments.select if word != "autopsy"]:
        for workload in spec.select(spec.load(spec.HOME / "workloads"), names):
            print(f"{workload.id}: {remainder(vm, workload, jdk)}", flush=True)
    if "autopsy" in arguments.select:
        autopsies(vm, jdk)


if __name__ == "__main__":
    main()
