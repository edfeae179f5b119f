//! How a run finds what stored code means by its ids, and checks what that code relies on.
//!
//! A fingerprint tells all that the compiler knew about a class, but not which class it is. So each id is reached by a
//! path from the compiled method, as the compiler reached it: through a pool entry, a field or a call site. Paths that
//! led to one thing must do so again, and those that led to different things must too.

use optimizer::ir::{ClassId, Constant, Kind, MethodId, ObjectId, Proviso};
use optimizer::world::{Invocation, Linkage};
use runtime::Class;
use runtime::loading::{ClassKey, Fingerprint, Loader};
use serde::{Deserialize, Serialize};

/// Method 0 is the compiled one.
#[derive(Serialize, Deserialize)]
pub struct Recipe {
    pub classes: Vec<ClassShape>,
    /// Each method's class, and its place there unless it is a primitive of method handles.
    pub methods: Vec<(ClassId, Option<u16>)>,
    pub objects: Vec<ObjectShape>,
    pub steps: Vec<Step>,
    pub provisos: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ClassShape {
    pub fingerprint: Fingerprint,
    /// The hash of its name, if it is one of the program's that the code relies on. That tells when it has been edited.
    pub name: Option<[u8; 4]>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ObjectShape {
    pub class: ClassId,
    pub length: Option<u32>,
    pub mirror_of: Option<ClassId>,
}

/// A check is made once its subjects are bound. If they never are, the code that needs it cannot be reached.
#[derive(Serialize, Deserialize)]
pub struct Step {
    pub check: Check,
    /// What is met if it passes.
    pub proviso: Option<Proviso>,
    /// Whether the code cannot be installed before it passes.
    pub is_required: bool,
}

/// A question, and the answer that it must get. Ids in the answer are bound by it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Check {
    /// Any class with this key will do, since code tests for it before it relies on it.
    Find {
        key: ClassKey,
        class: ClassId,
    },
    /// The loader of `user` knows the class by its name.
    Declared {
        user: ClassId,
        key: ClassKey,
        class: ClassId,
    },
    /// Either binds the other.
    ArrayOf {
        component: ClassId,
        array: ClassId,
    },
    Supertype {
        of: ClassId,
        is: ClassId,
    },
    Unrelated {
        class: ClassId,
        other: ClassId,
    },
    Initialized(ClassId),
    Jni(MethodId),
    PoolClass {
        user: ClassId,
        index: u16,
        class: ClassId,
    },
    PoolConstant {
        user: ClassId,
        index: u16,
        value: Constant,
    },
    PoolField {
        caller: MethodId,
        index: u16,
        is_static: bool,
        is_write: bool,
        holder: ClassId,
    },
    /// Only a dynamic call has its `bci`.
    PoolCall {
        caller: MethodId,
        bci: u32,
        invocation: Invocation,
        index: u16,
        callee: MethodId,
        linkage: Linkage,
    },
    Selection {
        receiver: ClassId,
        method: MethodId,
        target: MethodId,
    },
    UniqueTarget {
        receiver: ClassId,
        method: MethodId,
        target: MethodId,
    },
    Mirror {
        class: ClassId,
        object: ObjectId,
    },
    FieldValue {
        object: ObjectId,
        holder: ClassId,
        offset: u32,
        kind: Kind,
        value: Constant,
    },
    ElementValue {
        array: ObjectId,
        index: u32,
        value: Constant,
    },
    Boxing {
        wrapper: ClassId,
        cache: ObjectId,
        lowest: i32,
    },
    CallSiteTarget {
        site: ObjectId,
        target: ObjectId,
    },
    HandleEntry {
        handle: ObjectId,
        entry: MethodId,
    },
    MemberTarget {
        member: ObjectId,
        target: MethodId,
    },
}

impl ClassShape {
    pub fn of(class: Class, is_relied_on: bool) -> Self {
        let is_editable = class.loader != Loader::BOOT && !class.is_hidden() && !class.is_array();
        Self {
            fingerprint: class.fingerprint,
            name: (is_relied_on && is_editable).then(|| class.hash.to_le_bytes()),
        }
    }

    /// Whether a class is another version of this one.
    pub fn is_outdated_by(self, class: Class) -> bool {
        self.name == Some(class.hash.to_le_bytes()) && class.fingerprint != self.fingerprint
    }
}
