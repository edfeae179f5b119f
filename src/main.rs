//! The `tenure` executable.

fn main() {
    eprintln!("Error: tenure cannot run Java programs yet");
    std::process::exit(1);
}
