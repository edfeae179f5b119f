//! What a world answers with.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::intrinsic::Intrinsic;
use crate::ir::{ClassId, Kind, MethodId, ObjectId, Reason, SubtypeTest, Type};

/// Where the VM keeps what compiled code reads directly. Offsets are in bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// `java.lang.Object`.
    pub object_class: ClassId,
    /// `java.lang.Class`.
    pub class_class: ClassId,
    /// Whether the code may be installed without a class that it tests for, and without the constants behind that test.
    pub may_lack_classes: bool,
    /// In an array: the first element.
    pub array_elements: u32,
    /// In an object: the word that, when its low bit is set, holds the identity hash in the others.
    pub hash_word: u32,
    /// In a `Reference`: the referent.
    pub referent: u32,
    /// In a mirror: the address of its class.
    pub mirrored_class: u32,
    /// In a class: the address of the cell that holds its mirror.
    pub mirror_slot: u32,
    /// In a class: the vtable, of 32-bit method addresses.
    pub vtable: u32,
    /// In an array class: the component class.
    pub component: u32,
    /// In a class: a byte that equals `initialized` once the class is.
    pub class_state: u32,
    /// See `class_state`.
    pub initialized: u8,
    /// In a class: 16 bits, among which `finalizer_trait` is set if instances need finalization.
    pub class_traits: u32,
    /// See `class_traits`.
    pub finalizer_trait: u16,
    /// In a thread: its `java.lang.Thread`, which may be a virtual one.
    pub current_thread: u32,
    /// In a thread: the `java.lang.Thread` of its platform thread.
    pub carrier_thread: u32,
    /// In a thread: the array in which `ScopedValue` caches bindings.
    pub scoped_value_cache: u32,
    /// In a thread: the `int` that counts calls of `Continuation.pin`.
    pub critical_sections: u32,
}

/// The way from a method handle to the method that it runs. Offsets are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandleLayout {
    /// The reference fields that lead from a method handle to the `MemberName` of its entry point.
    pub handle_to_member: [u32; 2],
    /// The way from a `MemberName` to its method: a reference field, then a field with the address.
    pub member_to_method: [u32; 2],
}

/// A parameter or result.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    /// Its type.
    pub kind: Kind,
    /// A class that the verifier guarantees it to have, if it is not null. That is never an interface.
    pub class: Option<ClassId>,
}

/// A method's declaration and code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MethodInfo {
    /// The class that declares it.
    pub holder: ClassId,
    /// Its parameters, the receiver first.
    pub parameters: Vec<Parameter>,
    /// Its result, unless it is `void`.
    pub result: Option<Parameter>,
    /// Its bytecode, unless it is native or abstract.
    pub code: Option<Code>,
    /// Whether it has no receiver.
    pub is_static: bool,
    /// Whether it locks its receiver or class.
    pub is_synchronized: bool,
    /// Whether it is marked `@ForceInline` or is a compiled lambda form.
    pub force_inline: bool,
    /// Whether it must keep a frame of its own.
    pub dont_inline: bool,
    /// Whether it is `@Scoped`: it checks that memory is still allocated, and then uses it.
    pub is_scoped: bool,
    /// Whether it is `@CallerSensitive`, and so may ask who called it.
    pub is_caller_sensitive: bool,
    /// Whether it only passes a call on, for reflection or a method handle, and so is never that caller.
    pub is_call_plumbing: bool,
    /// The faster form that the compiler knows for it.
    pub intrinsic: Option<Intrinsic>,
}

impl MethodInfo {
    /// The machine type of the result.
    pub fn result_type(&self) -> Type {
        self.result.map_or(Type::Void, |result| result.kind.ty())
    }
}

/// Verified bytecode.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// The instructions.
    pub bytes: Vec<u8>,
    /// The number of local variable slots.
    pub max_locals: u16,
    /// The greatest depth of the operand stack, in slots.
    pub max_stack: u16,
    /// The exception table.
    pub handlers: Vec<Handler>,
}

/// A row of an exception table.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handler {
    /// The first bytecode index covered.
    pub start: u16,
    /// The index after the last.
    pub end: u16,
    /// Where the handler starts.
    pub target: u16,
    /// The pool index of the class caught; 0 catches everything.
    pub catch_type: u16,
}

/// A class's shape.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassInfo {
    /// Whether it is an interface.
    pub is_interface: bool,
    /// Whether it can have no subtype: a final class, or an array of those or of primitives.
    pub is_final: bool,
    /// Whether `Object.<init>` registers its instances for finalization.
    pub has_finalizer: bool,
    /// Whether `clone` has only to copy an instance.
    pub is_cloneable: bool,
    /// The size of an instance, if compiled code may allocate one by itself.
    pub instance_size: Option<u32>,
    /// Whether the collector treats instances specially, so that they must really exist.
    pub is_reference: bool,
    /// If it is an array class, how the elements are stored.
    pub element: Option<Kind>,
    /// If it is an array of references, the component class.
    pub component: Option<ClassId>,
    /// For each of [`Routine::CHECKS`](crate::ir::Routine::CHECKS), whether a handler for this class catches what it
    /// throws, if that is known.
    pub catches: [Option<bool>; 5],
    /// How to test for being a subtype of it.
    pub test: SubtypeTest,
}

/// Whether the compiler may take a field's present value for good.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Constancy {
    /// It may not.
    Mutable,
    /// It may: the field is final, and not even reflection changes it.
    Final,
    /// `@Stable`: it may unless the value is the default. So too for this many dimensions of elements.
    Stable(u8),
    /// `CallSite.target`: it may, under the assumption of [`super::World::call_site_target`].
    CallSiteTarget,
}

/// A resolved field.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FieldInfo {
    /// The class that declares it.
    pub holder: ClassId,
    /// Its place in an instance or, if it is static, in the holder's mirror.
    pub offset: u32,
    /// Its type.
    pub ty: Parameter,
    /// Whether it is volatile.
    pub is_volatile: bool,
    /// Whether it is declared final.
    pub is_final: bool,
    /// Whether it can be folded.
    pub constancy: Constancy,
}

/// How a wrapper class, such as `Integer`, holds its values.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Boxing {
    /// The field that holds the primitive.
    pub field: FieldInfo,
    /// The array of the instances that `valueOf` shares, in ascending order with no gap.
    pub cache: ObjectId,
    /// The value of the first of those.
    pub lowest: i32,
}

/// An invoke instruction, or the `linkTo` method that acts like it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs, reason = "these are the JVM's instructions")]
pub enum Invocation {
    Static,
    Special,
    Virtual,
    Interface,
    Dynamic,
}

/// How a call finds its target.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Dispatch {
    /// The method is the target.
    Direct,
    /// Through this index of the receiver's vtable.
    Virtual(u32),
    /// Through the receiver's itable.
    Interface,
}

/// What a call needs beyond its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Linkage {
    /// Nothing.
    Plain,
    /// The receiver must implement this interface, which dispatch does not establish.
    ReceiverImplements(ClassId),
    /// The method is the static adapter of `invokedynamic` or of a signature-polymorphic call, and
    /// takes this object as an extra, last argument.
    Appendix(ObjectId),
}

/// A resolved call.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallInfo {
    /// The resolved method.
    pub method: MethodId,
    /// How the target is selected.
    pub dispatch: Dispatch,
    /// What else the call needs.
    pub linkage: Linkage,
}

/// How to make the call that `linkToNative` describes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForeignCall {
    /// Whether it is a [`crate::ir::Callee::Critical`] call, or goes through [`crate::ir::Gate::Foreign`].
    pub is_critical: bool,
    /// What to pass, in order.
    pub arguments: Vec<ForeignArgument>,
}

/// An argument of a [`ForeignCall`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ForeignArgument {
    /// This argument of `linkToNative`.
    Passed(u16),
    /// A `Long`.
    Constant(i64),
}

/// What never changes about an object.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ObjectInfo {
    /// Its class.
    pub class: ClassId,
    /// Its length, if it is an array.
    pub length: Option<u32>,
    /// The class that it stands for, if it is the mirror of a class or an array class.
    pub mirror_of: Option<ClassId>,
    /// The type that it stands for, if it is the mirror of a primitive type other than `void`.
    pub mirror_of_primitive: Option<Kind>,
}

/// How a method has run so far.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// How many invocations its profile covers; 0 if it has no profile.
    pub invocations: u32,
    /// The speculations that have failed in it, by bytecode index.
    pub traps: Vec<(u32, Reason)>,
    /// The size in bytes of its fully optimised machine code; 0 if it has none.
    pub compiled_size: u32,
}

/// Which way a conditional branch has gone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BranchProfile {
    /// How often it jumped.
    pub taken: u32,
    /// How often it fell through.
    pub not_taken: u32,
}

/// The classes that an instruction has seen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TypeProfile {
    /// Some classes with their counts, the commonest first.
    pub classes: SmallVec<[(ClassId, u32); 2]>,
    /// How often it saw any other class.
    pub others: u32,
    /// Whether it saw null.
    pub null_seen: bool,
}

impl TypeProfile {
    /// How many objects it has seen.
    pub fn total(&self) -> u64 {
        self.classes.iter().map(|&(_, count)| u64::from(count)).sum::<u64>() + u64::from(self.others)
    }
}
