//! Where the page wants the program to stop next.

use std::cmp::Ordering;

use classfile::bytecode::mnemonic;
use runtime::frames::Frame;
use runtime::threads::java_thread;
use runtime::{Cx, names};
use serde::{Deserialize, Serialize};

/// An order to go on.
#[derive(Deserialize, Clone, Debug, Default)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Command {
    /// Where to stop.
    pub goal: Goal,
    /// Lines at which any thread stops on the way.
    #[serde(default)]
    pub breakpoints: Vec<SourceLine>,
    /// Whether to stop in the class library too.
    #[serde(default)]
    pub enters_library: bool,
}

/// Where to stop.
#[derive(Deserialize, Serialize, Clone, PartialEq, Eq, Debug, Default)]
#[serde(rename_all = "camelCase")]
pub enum Goal {
    /// At the next bytecode of any thread.
    #[default]
    Pause,
    /// At the thread's next bytecode.
    Bytecode,
    /// At its next line, which may be in a method that it calls.
    Into,
    /// At the next line of this frame or of a caller.
    Over,
    /// In a caller.
    Out,
    /// At the thread's next bytecode of this name.
    Opcode(String),
    /// When any thread begins this line.
    Line(SourceLine),
    /// After the next collection.
    Collection,
    /// In the handler of the next exception that the program catches.
    Exception,
    /// When the program has ended.
    End,
    /// Nowhere: the process exits when the program has ended.
    Exit,
}

/// A line of a source file.
#[derive(Deserialize, Serialize, Clone, PartialEq, Eq, Debug)]
pub struct SourceLine {
    /// The file's name, as class files have it: without a directory.
    pub file: String,
    /// Counts from 1.
    pub line: u16,
}

/// What is remembered of the last stop. It names no class, since that may be unloaded before the next.
#[derive(Clone, Copy)]
pub struct Origin {
    /// `Thread.getId`.
    thread: i64,
    /// The number of frames.
    depth: usize,
    method: u32,
    bci: u32,
    line: Option<u16>,
}

impl Origin {
    pub fn new(cx: &Cx, Frame { method, bci }: Frame) -> Self {
        let (thread, depth) = (thread_id(cx), depth_up_to(cx, usize::MAX));
        Self { thread, depth, method: method.address(), bci, line: method.line_of(bci) }
    }

    /// How the calling thread's depth compares with this one.
    fn depth_now(self, cx: &Cx) -> Ordering {
        depth_up_to(cx, self.depth + 1).cmp(&self.depth)
    }

    /// The next turn of a loop on one line counts as another line, and so does any bytecode without one.
    fn is_left_at(self, Frame { method, bci }: Frame) -> bool {
        let line = method.line_of(bci);
        (method.address(), line) != (self.method, self.line) || line.is_none() || bci <= self.bci
    }
}

fn thread_id(cx: &Cx) -> i64 {
    cx.current_thread().map_or(0, java_thread::id)
}

/// The limit keeps a step over a deep recursion from counting all its frames at every bytecode.
fn depth_up_to(cx: &Cx, limit: usize) -> usize {
    let mut depth = 0;
    cx.find_frame(|_| {
        depth += 1;
        (depth == limit).then_some(())
    });
    depth
}

impl SourceLine {
    fn starts_at(&self, Frame { method, bci }: Frame) -> bool {
        method.code().is_some_and(|code| code.lines().any(|start| start == (bci, self.line)))
            && method.holder.body().source_file().is_some_and(|file| names::text(&file) == self.file)
    }
}

impl Command {
    /// Whether the calling thread stops in its newest frame. An event that is awaited turns the goal into a pause.
    pub(super) fn stops_at(&self, cx: &Cx, frame: Frame, origin: Option<Origin>) -> bool {
        let has_arrived = match (&self.goal, origin.filter(|origin| origin.thread == thread_id(cx))) {
            (Goal::Pause, _) | (Goal::Bytecode, Some(_)) => true,
            (Goal::Line(line), _) => line.starts_at(frame),
            (goal @ (Goal::Into | Goal::Over | Goal::Out), Some(origin)) => match origin.depth_now(cx) {
                Ordering::Less => true,
                Ordering::Equal => *goal != Goal::Out && origin.is_left_at(frame),
                Ordering::Greater => *goal == Goal::Into,
            },
            (Goal::Opcode(name), Some(_)) => {
                frame.method.code().is_some_and(|code| mnemonic(code.bytes(), frame.bci) == name)
            }
            _ => false,
        };
        has_arrived || self.breakpoints.iter().any(|line| line.starts_at(frame))
    }
}
