//! The interpreter's profiles.

use optimizer::world::{BranchProfile, TypeProfile};
use runtime::{Cx, Method};

use super::Ids;

pub(super) fn invocations(_method: Method) -> u32 {
    0
}

pub(super) fn branch(_method: Method, _bci: u32) -> Option<BranchProfile> {
    None
}

pub(super) fn switch(_method: Method, _bci: u32) -> Option<Vec<u32>> {
    None
}

pub(super) fn types(_cx: &Cx, _ids: &mut Ids, _method: Method, _bci: u32) -> Option<TypeProfile> {
    None
}
