//! What to inline, and how.

use std::rc::Rc;

use super::paths::Exits;
use super::scope::Scope;
use super::{Flow, Parser, Stop, contain};
use crate::Budget;
use crate::flow::FlowGraph;
use crate::ir::{Kind, MethodId, Value};
use crate::world::MethodInfo;

/// How far inlining goes. Sizes are in bytes of bytecode.
struct Limits {
    /// A method up to this size is inlined wherever the call is not cold.
    small: usize,
    /// A method up to this size is inlined where the call is hot.
    hot: usize,
    depth: usize,
    /// Once the graph has this many instructions, only trivial and forced methods are inlined.
    instructions: usize,
}

const QUICK: Limits = Limits { small: 35, hot: 35, depth: 5, instructions: 600 };
const FULL: Limits = Limits { small: 35, hot: 325, depth: 14, instructions: 3400 };
/// In full code, for a call that tells the callee more than its own code knows, that is in a hot loop, or that
/// is both hot and small.
const GENEROUS: Limits = Limits { small: 100, hot: 325, depth: 20, instructions: 5000 };
/// What bounds even trivial and forced inlining.
const HARD: Limits = Limits { small: 0, hot: 0, depth: 60, instructions: 30_000 };

/// A method up to this size takes no more code than a call to it.
const TRIVIAL_SIZE: usize = 10;
/// Calls that run less often than this for each entry to the compiled code are cold.
const COLD_FREQUENCY: f32 = 0.01;
/// Calls that run at least this often are hot.
const HOT_FREQUENCY: f32 = 0.2;
/// Calls that run at least this often are in a hot loop.
const LOOP_FREQUENCY: f32 = 10.0;
/// A method that has compiled to more machine code than this is called, not copied.
const MAX_COMPILED_SIZE: u32 = 2600;
/// Likewise for a revealing call. The callee's own code serves all its callers, and a copy only this one.
const MAX_COMPILED_SIZE_IF_REVEALING: u32 = 8000;

impl Parser<'_, '_> {
    /// Whether to inline a call that runs this often.
    pub(super) fn should_inline(&mut self, method: MethodId, args: &[Value], frequency: f32) -> bool {
        let info = self.e.world.method(method);
        let Some(code) = &info.code else { return false };
        let is_within = |limits: &Limits| {
            self.callers.len() < limits.depth && self.e.graph.insts.len() < limits.instructions
        };
        if info.dont_inline || self.refused.contains(&method) || !is_within(&HARD) {
            return false;
        }
        if !self.request.has_room(&self.e.graph) {
            return false;
        }
        if info.force_inline {
            return true;
        }
        let activations = self.scopes().filter(|scope| scope.method == method).count();
        let size = code.bytes.len();
        if size <= TRIVIAL_SIZE && activations == 0 {
            return true;
        }
        let is_revealing = self.budget == Budget::Full && activations == 0 && self.is_revealing(&info, args);
        let limits = match self.budget {
            Budget::Quick => &QUICK,
            Budget::Full if is_revealing || frequency >= LOOP_FREQUENCY => &GENEROUS,
            Budget::Full if size <= FULL.small && frequency >= HOT_FREQUENCY => &GENEROUS,
            Budget::Full => &FULL,
        };
        // Frames that had to be inlined do not count against the depth.
        let depth = self.callers.iter().filter(|scope| !scope.info.force_inline).count();
        let max_activations = usize::from(self.budget == Budget::Full);
        if depth >= limits.depth
            || self.e.graph.insts.len() >= limits.instructions
            || activations > max_activations
            || frequency < COLD_FREQUENCY
        {
            return false;
        }
        // With no profile, nothing of the method could be left out.
        let history = self.e.world.history_of(method);
        history.invocations > 0
            && history.compiled_size
                <= if is_revealing { MAX_COMPILED_SIZE_IF_REVEALING } else { MAX_COMPILED_SIZE }
            && size <= if frequency >= HOT_FREQUENCY { limits.hot } else { limits.small }
    }

    /// Whether a call passes an object that need not be allocated, or one whose class the callee would have to find out.
    /// Library code sees so many classes that its profile is of no use, but a copy of it sees only this one.
    fn is_revealing(&mut self, callee: &MethodInfo, args: &[Value]) -> bool {
        args.iter().zip(&callee.parameters).enumerate().any(|(n, (&arg, parameter))| {
            let is_receiver = n == 0 && !callee.is_static;
            let class = self.e.stamp(arg).exact_class().filter(|_| !is_receiver);
            self.e.memory.is_private(arg) || (class.is_some() && class != parameter.class)
        })
    }

    /// Parses a method in place of a call to it, and gives the paths on which it returns.
    pub(super) fn inline(&mut self, method: MethodId, args: &[Value]) -> Flow<Exits> {
        let flow = self.flow_graph(method)?;
        let callee = Scope::new(self.e, method, flow);
        for (&arg, &parameter) in args.iter().zip(&callee.info.parameters) {
            if parameter.kind == Kind::Ref {
                let stamp = self.e.stamp_of_declared(parameter);
                self.e.refine(arg, stamp);
            }
        }
        self.scope.call_state = None;
        self.callers.push(std::mem::replace(&mut self.scope, callee));
        self.enter_method(args);
        let (returns, thrown) = self.parse_body()?;
        self.scope = self.callers.pop().expect("the caller was pushed");
        if let Some(thrown) = thrown {
            let exception = self.resume(thrown);
            contain(self.dispatch(exception))?;
        }
        Ok(returns)
    }

    fn flow_graph(&mut self, method: MethodId) -> Flow<Rc<FlowGraph>> {
        if let Some(flow) = self.flow_graphs.get(&method) {
            return Ok(flow.clone());
        }
        let info = self.e.world.method(method);
        let flow = FlowGraph::new(
            info.code.as_ref().expect("only code is inlined"),
            0,
            self.request.memory_limit / 32,
        );
        let flow = Rc::new(flow.map_err(|bailout| Stop::Bailout(method, bailout))?);
        self.flow_graphs.insert(method, flow.clone());
        Ok(flow)
    }
}
