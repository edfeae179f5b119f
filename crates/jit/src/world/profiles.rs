//! The interpreter's profiles. The optimiser asks only about the sort of instruction that each is for.

use classfile::bytecode::{self, Instruction};
use interpreter::Profile;
use optimizer::world::{BranchProfile, TypeProfile};
use runtime::{Cx, Method};

use super::Ids;

pub(super) fn invocations(method: Method) -> u32 {
    Profile::of(method).map_or(0, Profile::invocations)
}

pub(super) fn branch(method: Method, bci: u32) -> Option<BranchProfile> {
    let counts = Profile::of(method)?.branch(bci);
    Some(BranchProfile { taken: counts.taken, not_taken: counts.not_taken })
}

pub(super) fn switch(method: Method, bci: u32) -> Option<Vec<u32>> {
    let (Instruction::Switch(switch), _) = bytecode::decode(method.code()?.bytes(), bci) else { return None };
    Some(Profile::of(method)?.switch(bci, switch.case_count()))
}

pub(super) fn types(cx: &Cx, ids: &mut Ids, method: Method, bci: u32) -> Option<TypeProfile> {
    let seen = Profile::of(method)?.types(bci);
    let classes = seen.classes.iter().map(|&(class, count)| (ids.class(cx, class), count)).collect();
    Some(TypeProfile { classes, others: seen.others, null_seen: seen.null_seen })
}
