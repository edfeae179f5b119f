//! Walking a program under the page's control.
//!
//! The stepper is the runtime's [`Observer`]. Before each bytecode of the program it asks whether the page's
//! [`Goal`] has been reached, and if so it holds the thread there, at a safepoint, until the next command. The views
//! then read that thread's real frames. One thread is held at a time, and the others run on, so that a signal can
//! still end the process.
//!
//! Between two stops, the [`journal`] notes what the VM did for the program.

pub(crate) mod clock;
mod goal;
mod journal;

use std::ops::ControlFlow;
use std::sync::LazyLock;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use runtime::observation::{self, Event, Observer, Scope, SlotContent};
use runtime::threads::Stopped;
use runtime::{Cx, Raw, Thread, vm};
use serde_json::json;

use crate::views::{Answer, Refusal, classes, memory, threads};
use goal::Origin;
pub use goal::{Command, Goal, SourceLine};
use journal::Journal;

/// How long a command waits for the next stop before it answers that the program is running.
const PATIENCE: Duration = Duration::from_millis(250);
/// This many of the newest frames are shown with their slots.
const OPEN_FRAMES: usize = 4;

/// No thread holds the lock across a safepoint, or while it comes back from blocking.
static STATE: LazyLock<Mutex<State>> = LazyLock::new(Mutex::default);
static PHASE_CHANGED: Condvar = Condvar::new();

#[derive(Default)]
struct State {
    phase: Phase,
    /// How often the program has stopped.
    stops: u64,
    command: Command,
    origin: Option<Origin>,
    journal: Journal,
}

#[derive(Clone, Copy, Default)]
enum Phase {
    #[default]
    Running,
    Held(&'static Thread),
    /// The program has ended, and the process waits to be let go.
    Ended,
}

struct Stepper;

/// Makes methods observable. This comes before the VM starts.
pub fn install() {
    observation::install(&Stepper);
}

/// Holds the program at its first bytecode.
pub fn begin() {
    observation::set_scope(Scope::Program);
}

/// Under `--step`, holds the calling thread, once the program has ended, until the page lets the process exit.
pub fn end(cx: &mut Cx) {
    if !Scope::Program.is_observed() {
        return;
    }
    let mut state = STATE.lock();
    if state.command.goal != Goal::Exit {
        let stop = state.enter(Phase::Ended);
        drop(state);
        wait_out(cx, stop);
    }
}

impl State {
    /// Stops, and gives the number of the stop.
    fn enter(&mut self, phase: Phase) -> u64 {
        (self.phase, self.stops) = (phase, self.stops + 1);
        clock::stop();
        PHASE_CHANGED.notify_all();
        self.stops
    }

    fn is_running(&self) -> bool {
        matches!(self.phase, Phase::Running)
    }
}

fn wait_out(cx: &mut Cx, stop: u64) {
    cx.blocking(|| {
        PHASE_CHANGED.wait_while(&mut STATE.lock(), |state| state.stops == stop && !state.is_running())
    });
}

impl Observer for Stepper {
    fn before_bytecode(&self, cx: &mut Cx) {
        let Some(frame) = cx.find_frame(Some) else { return };
        let mut state = STATE.lock();
        if state.is_running() && state.command.stops_at(cx, frame, state.origin) {
            state.origin = Some(Origin::new(cx, frame));
            let stop = state.enter(Phase::Held(cx.thread()));
            drop(state);
            wait_out(cx, stop);
        }
    }

    fn event(&self, cx: &Cx, event: Event<'_>) {
        let state = &mut *STATE.lock();
        let is_noted = state.journal.note(cx, event);
        if let (Goal::Collection, Event::Collected(_)) | (Goal::Exception, Event::Caught(_)) =
            (&state.command.goal, event)
            && is_noted
        {
            state.command.goal = Goal::Pause;
        }
    }
}

fn check_stepping() -> Result<(), Refusal> {
    if vm().command_line.step {
        Ok(())
    } else {
        Err(Refusal::Unavailable("this VM runs without --step".into()))
    }
}

/// Lets the program go on, and waits a moment for it to stop again.
pub(crate) fn obey(cx: &mut Cx, command: Command) -> Result<(), Refusal> {
    check_stepping()?;
    let mut state = STATE.lock();
    let goes_on = match state.phase {
        Phase::Running => true,
        Phase::Held(_) => command.goal != Goal::Pause,
        Phase::Ended => command.goal == Goal::Exit,
    };
    if goes_on {
        observation::set_scope(match command.goal {
            Goal::Exit => Scope::Nothing,
            _ if command.enters_library => Scope::Library,
            _ => Scope::Program,
        });
        if !state.is_running() {
            state.journal.turn_page();
            clock::resume();
        }
        (state.phase, state.command) = (Phase::Running, command);
        PHASE_CHANGED.notify_all();
    }
    drop(state);
    cx.blocking(|| PHASE_CHANGED.wait_while_for(&mut STATE.lock(), |state| state.is_running(), PATIENCE));
    Ok(())
}

/// Where the program is, and what has happened since the stop before. The frame at `depth` is the one looked at.
pub(crate) fn describe(cx: &mut Cx, depth: usize) -> Answer {
    check_stepping()?;
    Ok(cx.stop_the_world(|cx, world| {
        let state = &mut *STATE.lock();
        let mut answer = json!({ "number": state.stops, "heap": memory::heap() });
        answer["phase"] = match state.phase {
            Phase::Running => "running",
            Phase::Ended => "ended",
            Phase::Held(thread) => {
                let is_open = |index| index < OPEN_FRAMES || index == depth;
                answer["thread"] = threads::with_frames(cx, world, thread, is_open);
                let mut frames = 0..;
                world.walk_stack(thread, |frame| {
                    if frames.next() != Some(depth) {
                        return ControlFlow::Continue(());
                    }
                    answer["statics"] = classes::statics(cx, frame.method.holder);
                    ControlFlow::Break(())
                });
                references_in_frames(cx, world, thread)
                    .for_each(|object| state.journal.follow(cx, object, None));
                "held"
            }
        }
        .into();
        answer["journal"] = state.journal.describe();
        answer["followed"] = state.journal.followed(cx);
        answer
    }))
}

/// What the thread's newest frames refer to.
fn references_in_frames<'a>(
    cx: &'a Cx,
    world: &'a Stopped<'_>,
    thread: &'a Thread,
) -> impl Iterator<Item = Raw<'a>> {
    let frames = world.records(thread).take(OPEN_FRAMES).filter_map(|record| record.slots());
    frames.flat_map(|slots| slots.locals.into_iter().chain(slots.operands)).filter_map(
        |content| match content {
            // SAFETY: the frame's thread is stopped, so the reference is current.
            SlotContent::Value(classfile::Kind::Reference, bits) => unsafe { cx.raw(bits as u32) },
            _ => None,
        },
    )
}
