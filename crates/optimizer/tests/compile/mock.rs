//! A world with four classes. In every pool, an index is a class's id, a method's id or a field's offset.

use std::collections::HashMap;
use std::sync::Arc;

use tenure_optimizer::ir::{
    ClassId, Constant, Graph, Kind, MethodId, ObjectId, Op, Proviso, Reason, SubtypeTest, VectorPlanner,
};
use tenure_optimizer::world::*;
use tenure_optimizer::{Bailout, Budget, Optimized, Osr, Request};

use crate::assembler::assemble;

pub const OBJECT: ClassId = ClassId(0);
pub const INT_ARRAY: ClassId = ClassId(1);
pub const SHAPE: ClassId = ClassId(2);
/// A subclass of [`SHAPE`].
pub const SQUARE: ClassId = ClassId(3);

/// The offset of a reference field. Any other is an `int`.
pub const NEXT: u16 = 16;
/// The offset of a volatile field.
pub const VOLATILE: u16 = 20;
/// The offset of a static final field, whose value is 42.
pub const ANSWER: u16 = 24;
/// A pool index that is never resolved.
pub const UNRESOLVED: u16 = 99;

pub const MAX_LOCALS: u16 = 12;

#[derive(Default)]
pub struct MockWorld {
    pub methods: Vec<MethodInfo>,
    pub labels: HashMap<String, u32>,
    /// What every method has failed at.
    pub traps: Vec<(u32, Reason)>,
    /// The profiles of method 0.
    pub branches: HashMap<u32, BranchProfile>,
    pub receivers: Option<TypeProfile>,
    /// The method that [`SQUARE`] runs for every virtual call, if it does not inherit.
    pub overrider: Option<MethodId>,
    pub vectors: Option<VectorPlanner>,
    pub memory_limit: Option<usize>,
    /// The size of every method's own machine code.
    pub compiled_size: u32,
    /// What every answer that can have one is conditional on.
    pub proviso: Option<Proviso>,
}

impl MockWorld {
    /// A world whose method 0, the one to compile, is static. `signature` is like `AI>I`, with `A` for a reference.
    pub fn new(signature: &str, code: &str) -> MockWorld {
        let mut world = MockWorld::default();
        world.add(signature, code);
        world
    }

    /// Adds a static method.
    pub fn add(&mut self, signature: &str, code: &str) -> &mut MethodInfo {
        let parameter =
            |letter| Parameter { kind: if letter == 'A' { Kind::Ref } else { Kind::Int }, class: None };
        let (parameters, result) = signature.split_once('>').unwrap();
        let (bytes, labels) = assemble(code);
        // The labels `try`, `end` and `catch` make a handler for everything.
        let handler = labels.get("catch").map(|&target| Handler {
            start: labels["try"] as u16,
            end: labels["end"] as u16,
            target: target as u16,
            catch_type: 0,
        });
        self.labels.extend(labels);
        self.methods.push_mut(MethodInfo {
            holder: SHAPE,
            parameters: parameters.chars().map(parameter).collect(),
            result: result.chars().next().map(parameter),
            code: Some(Code {
                bytes,
                max_locals: MAX_LOCALS,
                max_stack: 12,
                handlers: handler.into_iter().collect(),
            }),
            is_static: true,
            is_synchronized: false,
            force_inline: false,
            dont_inline: false,
            is_scoped: false,
            is_caller_sensitive: false,
            is_call_plumbing: false,
            intrinsic: None,
        })
    }

    pub fn profile(&mut self, label: &str, taken: u32, not_taken: u32) {
        self.branches.insert(self.labels[label], BranchProfile { taken, not_taken });
    }

    pub fn trap(&mut self, label: &str, reason: Reason) {
        self.traps.push((self.labels[label], reason));
    }

    pub fn try_compile(&mut self, osr: Option<Osr>) -> Result<Optimized, Bailout> {
        let vectors = self.vectors;
        let memory_limit = self.memory_limit.unwrap_or(1 << 26);
        tenure_optimizer::compile(
            self,
            &Request {
                memory_limit,
                method: MethodId(0),
                osr,
                budget: Budget::Full,
                escape_analysis: true,
                vectors,
                verify: true,
            },
        )
    }

    pub fn compile(&mut self) -> Graph {
        self.try_compile(None).unwrap().graph
    }
}

/// How many instructions, in blocks that run at least this often, have an operation that matches.
pub fn count_from(graph: &Graph, frequency: f32, matches: impl Fn(Op) -> bool) -> usize {
    let blocks = graph.order.iter().map(|&block| &graph[block]).filter(|block| block.frequency >= frequency);
    blocks.flat_map(|block| &block.insts).filter(|&&value| matches(graph[value].op)).count()
}

/// Asserts how many instructions match a pattern, in the whole graph or in its loops.
#[macro_export]
macro_rules! assert_ops {
    ($graph:expr, $count:expr, in loops $pattern:pat) => {
        assert_eq!(
            $crate::mock::count_from(&$graph, 2.0, |op| matches!(op, $pattern)),
            $count,
            "\n{}",
            $graph
        )
    };
    ($graph:expr, $count:expr, $pattern:pat) => {
        assert_eq!(
            $crate::mock::count_from(&$graph, 0.0, |op| matches!(op, $pattern)),
            $count,
            "\n{}",
            $graph
        )
    };
}

impl World for MockWorld {
    fn layout(&mut self) -> Arc<Layout> {
        Arc::new(Layout {
            object_class: OBJECT,
            class_class: OBJECT,
            array_elements: 16,
            hash_word: 4,
            referent: 8,
            mirrored_class: 8,
            mirror_slot: 4,
            vtable: 32,
            component: 8,
            class_state: 12,
            initialized: 4,
            class_traits: 14,
            finalizer_trait: 1,
            current_thread: 0,
            carrier_thread: 4,
            scoped_value_cache: 8,
            critical_sections: 12,
            may_lack_classes: false,
        })
    }

    fn describe_method(&mut self, method: MethodId) -> Arc<MethodInfo> {
        Arc::new(self.methods[method.index()].clone())
    }

    fn describe_class(&mut self, class: ClassId) -> ClassInfo {
        ClassInfo {
            is_interface: false,
            is_final: class == INT_ARRAY,
            has_finalizer: false,
            is_cloneable: false,
            instance_size: (class != INT_ARRAY).then_some(24),
            is_reference: false,
            element: (class == INT_ARRAY).then_some(Kind::Int),
            component: None,
            catches: [None; 5],
            test: SubtypeTest::Display(class.0.saturating_sub(1) as u8),
        }
    }

    fn is_jni(&mut self, _: MethodId) -> bool {
        false
    }

    fn is_initialized(&mut self, _: ClassId) -> bool {
        true
    }

    fn proviso(&mut self) -> Option<Proviso> {
        self.proviso
    }

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> bool {
        class == of || of == OBJECT || (class, of) == (SQUARE, SHAPE)
    }

    fn mirror(&mut self, class: ClassId) -> ObjectId {
        ObjectId(class.0)
    }

    fn array_class(&mut self, _: ClassId) -> Option<ClassId> {
        None
    }

    fn primitive_array_class(&mut self, _: Kind) -> ClassId {
        INT_ARRAY
    }

    fn pool_class(&mut self, _: MethodId, index: u16) -> Option<ClassId> {
        (index != UNRESOLVED).then_some(ClassId(index.into()))
    }

    fn pool_constant(&mut self, _: MethodId, _: u16) -> Option<Constant> {
        None
    }

    fn pool_field(&mut self, _: MethodId, index: u16, _: bool, _: bool) -> Option<FieldInfo> {
        (index != UNRESOLVED).then_some(FieldInfo {
            holder: SHAPE,
            offset: index.into(),
            ty: Parameter { kind: if index == NEXT { Kind::Ref } else { Kind::Int }, class: None },
            is_volatile: index == VOLATILE,
            is_final: index == ANSWER,
            constancy: if index == ANSWER { Constancy::Final } else { Constancy::Mutable },
        })
    }

    fn pool_call(&mut self, _: MethodId, _: u32, invocation: Invocation, index: u16) -> Option<CallInfo> {
        let dispatch =
            if invocation == Invocation::Virtual { Dispatch::Virtual(0) } else { Dispatch::Direct };
        Some(CallInfo { method: MethodId(index.into()), dispatch, linkage: Linkage::Plain })
    }

    fn select(&mut self, receiver: ClassId, method: MethodId) -> Option<MethodId> {
        Some(self.overrider.filter(|_| receiver == SQUARE).unwrap_or(method))
    }

    fn unique_target(&mut self, _: ClassId, method: MethodId) -> Option<MethodId> {
        self.overrider.is_none().then_some(method)
    }

    fn describe_object(&mut self, object: ObjectId) -> ObjectInfo {
        ObjectInfo {
            class: OBJECT,
            length: None,
            mirror_of: Some(ClassId(object.0)),
            mirror_of_primitive: None,
        }
    }

    fn field_value(&mut self, _: ObjectId, _: ClassId, _: u32, _: Kind) -> Option<Constant> {
        Some(Constant::Int(42))
    }

    fn element_value(&mut self, _: ObjectId, _: u32) -> Option<Constant> {
        None
    }

    fn call_site_target(&mut self, _: ObjectId) -> Option<ObjectId> {
        None
    }

    fn handle_layout(&mut self) -> Option<HandleLayout> {
        None
    }

    fn handle_entry(&mut self, _: ObjectId) -> Option<MethodId> {
        None
    }

    fn member_target(&mut self, _: ObjectId, _: Invocation) -> Option<CallInfo> {
        None
    }

    fn boxing(&mut self, _: ClassId) -> Option<Boxing> {
        None
    }

    fn foreign_call(&mut self, _: ObjectId) -> Option<ForeignCall> {
        None
    }

    fn history(&mut self, _: MethodId) -> Arc<History> {
        Arc::new(History { invocations: 10, traps: self.traps.clone(), compiled_size: self.compiled_size })
    }

    fn branch_profile(&mut self, method: MethodId, bci: u32) -> Option<BranchProfile> {
        self.branches.get(&bci).copied().filter(|_| method == MethodId(0))
    }

    fn switch_profile(&mut self, _: MethodId, _: u32) -> Option<Vec<u32>> {
        None
    }

    fn type_profile(&mut self, _: MethodId, _: u32) -> Option<TypeProfile> {
        self.receivers.clone()
    }
}
