//! The heap against a mock runtime.

mod allocation;
mod collection;
mod holes;
mod mock;
mod model;
mod random_graphs;
mod references;
mod sealing;
