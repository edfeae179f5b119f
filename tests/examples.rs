//! Runs the programs of `examples/` with the commands in their headers, and checks what they say to watch for.

mod support;

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use support::{Project, Run};

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
const HEAP_SPACE: &str = "java.lang.OutOfMemoryError: Java heap space";

/// Makes a test of each check, and lists the examples that have one.
macro_rules! checks {
    ($($test:ident($outputs:pat = $example:literal) $body:block)*) => {
        const CHECKED: &[&str] = &[$($example),*];
        $(#[test] fn $test() { let $outputs = outputs($example); $body })*
    };
}

/// What each `tenure` command in the example's header prints, run by a shell as a reader would run it.
fn outputs<const RUNS: usize>(example: &str) -> [String; RUNS] {
    /// One run of `javac` serves all the tests.
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("examples");
        let _ = fs::remove_dir_all(&root);
        fs::create_dir_all(root.join("target")).unwrap();
        symlink(EXAMPLES, root.join("examples")).unwrap();
        fs::rename(Project::compiled_from("examples").path(""), root.join("target/examples")).unwrap();
        root
    });
    let run = |command: &str| {
        let mut shell = Command::new("sh");
        shell.args(["-c", &command.replace("tenure ", "\"$0\" "), env!("CARGO_BIN_EXE_tenure")]);
        shell.env("TENURE_CACHE", "off");
        let run = Run::from(shell.current_dir(&*ROOT).output().unwrap());
        assert!(run.status.success(), "{command}: {run:?}");
        run.stdout
    };
    let source = fs::read_to_string(format!("{EXAMPLES}/{example}.java")).unwrap();
    let commands = source.lines().filter_map(|line| line.strip_prefix("//   "));
    let outputs: Vec<String> = commands.filter(|command| command.contains("tenure ")).map(run).collect();
    outputs.try_into().expect("each command has a check")
}

/// The numbers that stand for the `#`s of `pattern`, which `output` must otherwise equal. A `*` stands for the
/// rest of a line.
#[track_caller]
fn numbers<const COUNT: usize>(output: &str, pattern: &str) -> [usize; COUNT] {
    let mut rest = output.trim_end();
    let mut numbers = Vec::new();
    for expected in pattern.chars() {
        let after = match expected {
            '#' => rest.trim_start_matches(|c: char| c.is_ascii_digit()),
            '*' => rest.trim_start_matches(|c| c != '\n'),
            _ => rest.strip_prefix(expected).unwrap_or_else(|| panic!("{output}does not match\n{pattern}")),
        };
        if expected == '#' {
            numbers.push(rest[..rest.len() - after.len()].parse().expect(output));
        }
        rest = after;
    }
    assert_eq!(rest, "", "{output}");
    numbers.try_into().unwrap()
}

checks! {
    hello([output] = "Hello") {
        let [release] = numbers(&output, "Hello from Tenure*\non the class library of Java #*");
        assert!(release >= 17);
    }

    heap_exhaustion([output] = "HeapExhaustion") {
        let pattern = format!(
            "kept # MiB, then {HEAP_SPACE}\n\
             the longest array: java.lang.OutOfMemoryError: Requested array size exceeds VM limit\n\
             there is room for 8 MiB again"
        );
        let [kept] = numbers(&output, &pattern);
        assert!((12..16).contains(&kept), "{output}");
    }

    endless_recursion([small, large] = "EndlessRecursion") {
        let [small, large] = [(small, 1024), (large, 10)].map(|(output, frames)| {
            let round = format!(
                "depth #: java.lang.StackOverflowError, {frames} frames in its trace, lock held: false"
            );
            // The first round also links the call, which can cost it a frame.
            let [_, second, third] = numbers(&output, &[&*round; 3].join("\n"));
            assert_eq!(second, third);
            third
        });
        assert!(large > 3 * small, "{small} and {large}");
    }

    endless_threads(outputs = "EndlessThreads") {
        let pattern = "started # threads, then java.lang.OutOfMemoryError: unable to create native thread*";
        let [[large_stacks], [small_stacks]] = outputs.map(|output| numbers(&output, pattern));
        assert!(0 < large_stacks && large_stacks < small_stacks, "{large_stacks} and {small_stacks}");
    }

    endless_interning([output] = "EndlessInterning") {
        let pattern = format!("dropped # interned strings\nkept # interned strings, then {HEAP_SPACE}");
        let [dropped, kept] = numbers(&output, &pattern);
        assert!((100_000..dropped / 2).contains(&kept), "{output}");
    }

    generated_classes([output] = "GeneratedClasses") {
        let pattern = "kept # classes, then java.lang.OutOfMemoryError: Metaspace\ndropped # classes";
        let [kept, dropped] = numbers(&output, pattern);
        assert!(kept > 1000 && dropped == 3 * kept, "{output}");
    }

    direct_buffers(outputs = "DirectBuffers") {
        let pattern = "kept # MiB, then java.lang.OutOfMemoryError: \
                       Cannot reserve 1048576 bytes of direct buffer memory*\ndropped 100 MiB";
        // The heap's maximum leaves out one survivor.
        assert_eq!(outputs.map(|output| numbers(&output, pattern)), [[32], [15]]);
    }

    unsafe_memory([direct_limit, unsafe_limit] = "UnsafeMemory") {
        assert_eq!(direct_limit, "took 64 MiB\n");
        let [taken] = numbers(&unsafe_limit, "took # MiB, then java.lang.OutOfMemoryError*");
        assert!((7..=8).contains(&taken), "{unsafe_limit}");
    }

    ageing(outputs = "Ageing") {
        let promoted_by = outputs.map(|output| {
            let rows: Vec<[usize; 3]> = output
                .lines()
                .map(|line| line.split_whitespace().filter_map(|word| word.parse().ok()).collect::<Vec<_>>())
                .map(|row| row.try_into().unwrap())
                .collect();
            let [_, ageing @ .., [collections, in_survivor, promoted]] = &rows[..] else { panic!("{output}") };
            assert!(ageing.iter().all(|&[_, in_survivor, _]| in_survivor >= 512), "{output}");
            assert!(*in_survivor < 512 && *promoted >= 512, "{output}");
            *collections
        });
        assert_eq!(promoted_by, [4, 16, 2, 1]);
    }

    large_object([by_size, by_threshold] = "LargeObject") {
        assert_eq!(by_size, "1 MiB: born in Eden\n4 MiB: born in Eden\n12 MiB: born in old\n");
        assert_eq!(by_threshold, "1 MiB: born in Eden\n4 MiB: born in old\n12 MiB: born in old\n");
    }

    two_frames([interpreted, compiled] = "TwoFrames") {
        assert_eq!(interpreted, "add is at bytecode 4\nmain is at bytecode 2\n3\n");
        assert_eq!(compiled, interpreted);
    }

    string_puzzles([intern_first, literal_first] = "StringPuzzles") {
        assert_eq!(intern_first, "puzzle 2: true\npuzzle 1: true\npuzzle 3: false\npuzzle 4: true\n");
        assert_eq!(literal_first, "puzzle 1: true\npuzzle 2: false\npuzzle 3: false\npuzzle 4: true\n");
    }
}

#[test]
fn every_example_has_a_check() {
    for entry in Path::new(EXAMPLES).read_dir().unwrap() {
        let path = entry.unwrap().path();
        assert!(
            path.is_dir() || CHECKED.contains(&path.file_stem().unwrap().to_str().unwrap()),
            "{path:?} has no check"
        );
    }
}
