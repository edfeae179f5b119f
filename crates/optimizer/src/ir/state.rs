//! Frame states: what the interpreter needs to take over from compiled code.

use serde::{Deserialize, Serialize};

use super::{ClassId, Kind, MethodId, Value, index};

index! {
    /// A [`FrameState`] in its graph.
    StateId
}

/// How the interpreter goes on from a frame state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Resume {
    /// Execute the bytecode at `bci`. Any result of the compiled instruction is dropped.
    Execute,
    /// The bytecode at `bci` has popped its operands. Push the result, if any, and go on to the next
    /// bytecode. The result is that of the compiled instruction or, in a parent state, of the inner frame.
    AfterCall,
}

/// One interpreter frame. With its parents it gives the inline chain, and so the stack trace.
#[derive(Clone, Debug, PartialEq)]
pub struct FrameState {
    /// The frame into which this one is inlined.
    pub parent: Option<StateId>,
    /// The method.
    pub method: MethodId,
    /// The bytecode index.
    pub bci: u32,
    /// How to go on.
    pub resume: Resume,
    /// Whether this frame or a parent holds a lock or has a handler that covers its `bci`. If so, an
    /// exception that no [`super::Terminator::Try`] takes must be delivered by the interpreter.
    pub catches: bool,
    /// How many of `values`, at its end, are locks.
    pub lock_count: u16,
    /// The locals, the operand stack and the locked objects; see [`Self::slots`] and [`Self::locks`].
    pub values: Vec<Value>,
    /// The contents of every [`super::Op::Virtual`] that this state, its parents or these objects
    /// mention. Only the innermost state's list counts.
    pub objects: Vec<VirtualObject>,
}

impl FrameState {
    /// All `max_locals` locals and then the operand stack, one entry for each interpreter slot.
    /// A dead slot, and the second slot of a `long` or `double`, is [`Value::NONE`].
    pub fn slots(&self) -> &[Value] {
        &self.values[..self.values.len() - usize::from(self.lock_count)]
    }

    /// The objects that this frame has locked, outermost first, counting that of a synchronized
    /// method. A virtual one must be locked when it is rebuilt.
    pub fn locks(&self) -> &[Value] {
        &self.values[self.values.len() - usize::from(self.lock_count)..]
    }

    /// Replaces each value of this frame and of its virtual objects.
    pub(crate) fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        let fields =
            self.objects.iter_mut().flat_map(|object| &mut object.fields).map(|field| &mut field.value);
        self.values.iter_mut().chain(fields).for_each(|value| *value = map(*value));
    }
}

/// An object that deoptimisation must allocate and fill in. Objects may refer to each other in cycles.
#[derive(Clone, Debug, PartialEq)]
pub struct VirtualObject {
    /// The [`super::Op::Virtual`] that stands for it.
    pub value: Value,
    /// What to allocate.
    pub shape: VirtualShape,
    /// The fields or elements that may not be zero.
    pub fields: Vec<VirtualField>,
}

/// The class and size of a virtual object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum VirtualShape {
    /// An instance of this class.
    Instance(ClassId),
    /// An array of this array class and length.
    Array(ClassId, u32),
    /// What `valueOf` of this wrapper class gives, which may be a shared instance.
    Box(ClassId),
}

impl VirtualShape {
    /// The object's class.
    pub fn class(self) -> ClassId {
        let (VirtualShape::Instance(class) | VirtualShape::Array(class, _) | VirtualShape::Box(class)) = self;
        class
    }
}

/// A field or element of a virtual object.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct VirtualField {
    /// The distance in bytes from the start of the object.
    pub offset: u32,
    /// How it is stored.
    pub kind: Kind,
    /// What it holds.
    pub value: Value,
}

/// The speculation that failed when compiled code gives up.
///
/// The VM records it against the site's method and reports it to later compilations, which do not
/// make the same bet there. That is what rules out a loop of deoptimisations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reason {
    /// A reference was null.
    NullCheck,
    /// An index was out of range.
    RangeCheck,
    /// A divisor was zero.
    DivisionByZero,
    /// A cast or an array store failed.
    TypeCheck,
    /// An object's class was not one that the profile had seen.
    TypeProfile,
    /// Control went where the profile said that it never had.
    UntakenBranch,
    /// A constant pool entry was not resolved.
    Unresolved,
    /// A [`super::Proviso`] was not met.
    Proviso,
    /// An intrinsic met a case that it leaves to the method which it stands for.
    Intrinsic,
    /// A check that was moved out of a loop failed. The site is the loop's header.
    LoopPredicate,
    /// Likewise, for a bet on the profile. Those fail more often, and should not cost a loop the others.
    LoopProfile,
    /// A loop was about to run too long to go without a safepoint poll. The site is its header.
    LongLoop,
    /// An exception reached a state marked [`FrameState::catches`]. No guard has this reason: the VM
    /// records it for every frame of that state.
    Exception,
    /// Not a bet: compiled code leaves this path to the interpreter, and stays valid.
    Interpret,
}

/// A bytecode at which a speculation was made. A guard's state may be from an earlier bytecode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    /// The method, which may be an inlined one.
    pub method: MethodId,
    /// The bytecode index.
    pub bci: u16,
    /// What was assumed.
    pub reason: Reason,
}
