//! The optimiser on a mock world: what each pass leaves in the graph, and that random programs keep their meaning.

mod assembler;
mod escape;
mod evaluator;
mod interpreter;
mod loops;
mod memory;
mod mock;
mod passes;
mod random;
mod speculation;
