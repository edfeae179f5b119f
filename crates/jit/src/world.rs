//! The optimiser's view of the runtime. It is not implemented, so every compilation fails by name.

use optimizer::{Budget, Optimized, Osr};
use runtime::{Class, Cx, Handle, Method, Raw};

/// What a compilation's ids stand for.
pub struct Symbols {
    pub classes: Vec<Class>,
    pub methods: Vec<Method>,
    pub objects: Vec<Handle>,
}

pub fn optimize(
    _cx: &mut Cx,
    _jit: &crate::Jit,
    _method: Method,
    _osr: Option<Osr>,
    _budget: Budget,
) -> Result<(Optimized, Symbols), &'static str> {
    Err("the optimiser's world is not implemented")
}

pub fn unique_target(_receiver: Class, _method: Method) -> Option<Method> {
    None
}

pub fn call_site_target(_site: Raw<'_>) -> Option<Raw<'_>> {
    None
}
