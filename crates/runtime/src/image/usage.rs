//! What one run has used of the boot loader's classes, so that an image can have it ready.
//!
//! Opening a jar or formatting a number leaves state that belongs to one process, so the VM that becomes an image
//! may not do it. Another process does, and reports its *usage*. Loading the same classes and resolving the same
//! entries initialises nothing, and in the order of first use it lays them out on few pages.

use std::sync::atomic::Ordering::Relaxed;

use classfile::Constant;
use classfile::bytecode::{self, Instruction};
use serde::{Deserialize, Serialize};

use crate::linking::{self, PoolEntry};
use crate::loading::{self, Loader};
use crate::metaspace::MethodKind;
use crate::{Class, Cx, Method, Result};

/// The classes that a run has loaded, the methods that it has run, and the pool entries that it has resolved.
#[derive(Serialize, Deserialize)]
pub struct Usage {
    /// Each name, with the link slots that are resolved.
    classes: Vec<(Vec<u8>, Vec<u16>)>,
    /// Each method's class, as a place in `classes`, and its place in that class.
    methods: Vec<(usize, u16)>,
}

impl Usage {
    /// That of this run, so far.
    pub fn record(cx: &Cx) -> Self {
        let mut classes = loading::loaded_classes(cx);
        classes.retain(|class| {
            class.loader == Loader::BOOT && !class.is_primitive() && !class.element().is_hidden()
        });
        let mut methods = Vec::new();
        for (place, class) in classes.iter().enumerate() {
            // What the engine keeps for a method lies in the order of first calls.
            let with_code = class.methods.get().iter().filter(|method| method.kind == MethodKind::Bytecode);
            methods.extend(with_code.map(|method| (method.execution.load(Relaxed), place, method.index)));
        }
        methods.retain(|&(execution, ..)| execution != 0);
        methods.sort_unstable();
        let resolved = |class: Class| {
            let slots = (0..).zip(class.pool.get());
            slots.filter_map(|(slot, cell)| PoolEntry::load(cell).is_resolved().then_some(slot)).collect()
        };
        Self {
            classes: classes.into_iter().map(|class| (class.name.to_vec(), resolved(class))).collect(),
            methods: methods.into_iter().map(|(_, place, index)| (place, index)).collect(),
        }
    }

    /// Does the same here, short of initialising the classes. Gives the methods.
    pub fn repeat(&self, cx: &mut Cx) -> Result<Vec<Method>> {
        let classes = self
            .classes
            .iter()
            .map(|(name, _)| Loader::BOOT.try_load(cx, name))
            .collect::<Result<Vec<_>>>()?;
        for class in classes.iter().flatten().filter(|class| !class.is_array()) {
            cx.scope(|cx| class.link(cx).and_then(|()| class.set_constant_fields(cx)))?;
        }
        let mut methods = Vec::new();
        for &(place, index) in &self.methods {
            // A class that the other run has generated is not found, and its methods are passed over.
            let Some(method) = classes[place].map(|class| class.methods.pointer(index.into())) else {
                continue;
            };
            let body = method.holder.body();
            let was_resolved = |index| self.classes[place].1.binary_search(&body.link_slot(index)).is_ok();
            for (bci, instruction, _) in bytecode::instructions(method.code().expect("it has run").bytes()) {
                cx.scope(|cx| resolve(cx, method, bci, instruction, was_resolved))?;
            }
            methods.push(method);
        }
        Ok(methods)
    }
}

fn resolve(
    cx: &mut Cx,
    method: Method,
    bci: u32,
    instruction: Instruction<'_>,
    is_wanted: impl Fn(u16) -> bool,
) -> Result<()> {
    use Instruction::*;
    let (class, pool) = (method.holder, method.holder.body().pool());
    match instruction {
        GetField(index) | PutField(index) | GetStatic(index) | PutStatic(index) if is_wanted(index) => {
            linking::resolve_field(cx, class, index).map(drop)
        }
        Invoke(kind, index) if is_wanted(index) => {
            linking::resolve_call(cx, method, index, kind.into()).map(drop)
        }
        InvokeDynamic(index) if is_wanted(index) => {
            linking::resolve_call_site(cx, method, bci, index).map(drop)
        }
        Ldc(index)
            if matches!(pool.constant(index), Constant::String(_) | Constant::Class(_))
                && is_wanted(index) =>
        {
            class.resolve_constant(cx, index).map(drop)
        }
        New(index) | NewReferenceArray(index) | CheckCast(index) | InstanceOf(index) if is_wanted(index) => {
            class.resolve_class(cx, index).map(drop)
        }
        _ => Ok(()),
    }
}
