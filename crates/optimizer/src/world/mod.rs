//! The compiler's only view of the VM.
//!
//! Each question is declared once, below. From that come the [`World`] method that answers it, the
//! [`Fact`] that records the answer, and the check that a fact still holds. A world numbers classes,
//! methods and objects as it first mentions them, never runs Java code, and may answer `None` to
//! anything that returns an `Option`: the compiler then emits slower code or leaves the path to the
//! interpreter.
//!
//! # Provisos
//! Code for the cache is compiled from the end of one run and installed early in another, when some answers are
//! not true yet: a class is still to be loaded, say. Its world may attach a [`Proviso`] to such an answer, and the
//! compiler then guards the answer's use with it. Code is installed with each proviso either met or not, and leaves
//! for the interpreter at one that is not. So nothing that may trap moves in front of a proviso.

mod answers;

use std::sync::Arc;

pub use answers::{
    Boxing, BranchProfile, CallInfo, ClassInfo, Code, Constancy, Dispatch, FieldInfo, ForeignArgument,
    ForeignCall, HandleLayout, Handler, History, Invocation, Layout, Linkage, MethodInfo, ObjectInfo,
    Parameter, TypeProfile,
};
use serde::{Deserialize, Serialize};

use crate::ir::{ClassId, Constant, Kind, MethodId, ObjectId, Proviso};

macro_rules! questions {
    ($($(#[$doc:meta])* $fact:ident = fn $name:ident($($argument:ident: $type:ty),*) -> $answer:ty;)*) => {
        /// What the compiler may ask of the VM.
        pub trait World {
            $($(#[$doc])* fn $name(&mut self, $($argument: $type),*) -> $answer;)*
        }

        /// A question, with the answer that it got.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[allow(missing_docs, reason = "the fields are the arguments of the `World` method")]
        pub enum Fact {
            $($(#[$doc])* $fact { $($argument: $type,)* answer: $answer },)*
        }

        impl Fact {
            /// Whether a world, which must number things in the same way, gives the same answer.
            pub fn holds(&self, world: &mut dyn World) -> bool {
                match self {
                    $(Fact::$fact { $($argument,)* answer } => world.$name($(*$argument),*) == *answer,)*
                }
            }
        }

        impl Recorder<'_> {
            $(pub fn $name(&mut self, $($argument: $type),*) -> $answer {
                let answer = self.world.$name($($argument),*);
                self.facts.push(Fact::$fact { $($argument,)* answer: Clone::clone(&answer) });
                answer
            })*
        }
    };
}

questions! {
    /// The offsets of the VM's own fields, and its well-known classes.
    Layout = fn layout() -> Arc<Layout>;
    /// A method's declaration and code.
    Method = fn describe_method(method: MethodId) -> Arc<MethodInfo>;
    /// Whether a native method is bound so that it can be called through [`crate::ir::Gate::Jni`].
    Jni = fn is_jni(method: MethodId) -> bool;
    /// A class's shape.
    Class = fn describe_class(class: ClassId) -> ClassInfo;
    /// Whether a class's initialiser has completed.
    Initialized = fn is_initialized(class: ClassId) -> bool;
    /// Whether `class` is `of` or a subtype of it.
    Subtype = fn is_subtype(class: ClassId, of: ClassId) -> bool;
    /// A class's `Class` object.
    Mirror = fn mirror(class: ClassId) -> ObjectId;
    /// The class of arrays of a class.
    ArrayClass = fn array_class(component: ClassId) -> Option<ClassId>;
    /// The class of arrays of a primitive type.
    PrimitiveArrayClass = fn primitive_array_class(element: Kind) -> ClassId;

    /// The class that an entry of a method's constant pool has resolved to.
    PoolClass = fn pool_class(method: MethodId, index: u16) -> Option<ClassId>;
    /// The value that `ldc` pushes.
    PoolConstant = fn pool_constant(method: MethodId, index: u16) -> Option<Constant>;
    /// The field that an instruction uses, if it links without error.
    PoolField = fn pool_field(method: MethodId, index: u16, is_static: bool, is_write: bool) -> Option<FieldInfo>;
    /// What the invoke instruction at `bci` calls, if it links without error.
    PoolCall = fn pool_call(method: MethodId, bci: u32, invocation: Invocation, index: u16) -> Option<CallInfo>;

    /// The method that a receiver of exactly this class runs, if the call succeeds.
    Selection = fn select(receiver: ClassId, method: MethodId) -> Option<MethodId>;
    /// The method that every instance of this class or its subclasses runs, so far.
    UniqueTarget = fn unique_target(receiver: ClassId, method: MethodId) -> Option<MethodId>;

    /// What never changes about an object.
    Object = fn describe_object(object: ObjectId) -> ObjectInfo;
    /// The present value of a field that `holder` declares, if the object has that field.
    FieldValue = fn field_value(object: ObjectId, holder: ClassId, offset: u32, kind: Kind) -> Option<Constant>;
    /// The present value of an array element, if the index is in range.
    ElementValue = fn element_value(array: ObjectId, index: u32) -> Option<Constant>;
    /// How a wrapper class holds its values, once it has made its cache.
    Boxing = fn boxing(wrapper: ClassId) -> Option<Boxing>;
    /// The present target of a `CallSite`.
    CallSiteTarget = fn call_site_target(site: ObjectId) -> Option<ObjectId>;
    /// Where a method handle keeps its entry point, once the classes involved are loaded.
    HandleLayout = fn handle_layout() -> Option<HandleLayout>;
    /// The static method that `invokeBasic` runs for a method handle.
    HandleEntry = fn handle_entry(handle: ObjectId) -> Option<MethodId>;
    /// What a `linkTo` method calls for a `MemberName`.
    MemberTarget = fn member_target(member: ObjectId, invocation: Invocation) -> Option<CallInfo>;
    /// How `linkToNative` calls C for a `NativeEntryPoint`, if compiled code can do that by itself.
    ForeignCall = fn foreign_call(entry_point: ObjectId) -> Option<ForeignCall>;
    /// What the previous answer is conditional on. If this is not asked, that answer must hold at installation.
    Proviso = fn proviso() -> Option<Proviso>;

    /// How a method has run so far.
    History = fn history(method: MethodId) -> Arc<History>;
    /// Which way a conditional branch has gone.
    BranchProfile = fn branch_profile(method: MethodId, bci: u32) -> Option<BranchProfile>;
    /// How often a switch has taken each case, and then its default.
    SwitchProfile = fn switch_profile(method: MethodId, bci: u32) -> Option<Vec<u32>>;
    /// The classes that a call, cast, type test or array store has seen.
    TypeProfile = fn type_profile(method: MethodId, bci: u32) -> Option<TypeProfile>;
}

impl Fact {
    /// Whether the program can make this fact false, in which case the code must be thrown away.
    pub fn is_assumption(&self) -> bool {
        matches!(
            self,
            Fact::UniqueTarget { answer: Some(_), .. } | Fact::CallSiteTarget { answer: Some(_), .. }
        )
    }
}

/// Asks a world, and keeps the facts. The commonest questions are asked only once.
pub(crate) struct Recorder<'w> {
    world: &'w mut dyn World,
    pub facts: Vec<Fact>,
    classes: Vec<Option<ClassInfo>>,
    methods: Vec<Option<Arc<MethodInfo>>>,
    histories: Vec<Option<Arc<History>>>,
}

impl<'w> Recorder<'w> {
    pub fn new(world: &'w mut dyn World) -> Self {
        Recorder { world, facts: Vec::new(), classes: Vec::new(), methods: Vec::new(), histories: Vec::new() }
    }

    pub fn class(&mut self, class: ClassId) -> ClassInfo {
        self.cached(|this| &mut this.classes, class.index(), |this| this.describe_class(class))
    }

    pub fn method(&mut self, method: MethodId) -> Arc<MethodInfo> {
        self.cached(|this| &mut this.methods, method.index(), |this| this.describe_method(method))
    }

    pub fn history_of(&mut self, method: MethodId) -> Arc<History> {
        self.cached(|this| &mut this.histories, method.index(), |this| this.history(method))
    }

    pub fn extends(&mut self, class: ClassId, of: ClassId) -> bool {
        class == of || self.is_subtype(class, of)
    }

    fn cached<T: Clone>(
        &mut self,
        table: impl Fn(&mut Self) -> &mut Vec<Option<T>>,
        index: usize,
        ask: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if let Some(Some(answer)) = table(self).get(index) {
            return answer.clone();
        }
        let answer = ask(self);
        let table = table(self);
        if table.len() <= index {
            table.resize(index + 1, None);
        }
        table[index] = Some(answer.clone());
        answer
    }
}
