//! Access flags, and the annotations that the VM acts on.

bitflags::bitflags! {
    /// The access flags of a class, field or method. Some bits mean different things for each.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[repr(transparent)]
    pub struct AccessFlags: u16 {
        /// Accessible from anywhere.
        const PUBLIC = 0x0001;
        /// Accessible from the nest.
        const PRIVATE = 0x0002;
        /// Accessible from the package and from subclasses.
        const PROTECTED = 0x0004;
        /// Belongs to the class, not to an instance.
        const STATIC = 0x0008;
        /// Cannot be extended, overridden or assigned again.
        const FINAL = 0x0010;
        /// Class: modern `invokespecial` semantics.
        const SUPER = 0x0020;
        /// Method: holds a monitor while it runs.
        const SYNCHRONIZED = 0x0020;
        /// Field: accesses are sequentially consistent.
        const VOLATILE = 0x0040;
        /// Method: a bridge made by the compiler.
        const BRIDGE = 0x0040;
        /// Field: not serialised.
        const TRANSIENT = 0x0080;
        /// Method: takes a variable number of arguments.
        const VARARGS = 0x0080;
        /// Method: not written in Java.
        const NATIVE = 0x0100;
        /// Class: an interface.
        const INTERFACE = 0x0200;
        /// Has no instances, or no code.
        const ABSTRACT = 0x0400;
        /// Method: `strictfp`.
        const STRICT = 0x0800;
        /// Not in the source.
        const SYNTHETIC = 0x1000;
        /// Class: an annotation interface.
        const ANNOTATION = 0x2000;
        /// An enum class or constant.
        const ENUM = 0x4000;
        /// Class: a module descriptor.
        const MODULE = 0x8000;
    }
}

macro_rules! predicates {
    ($($name:ident: $flag:ident),* $(,)?) => {
        impl AccessFlags {$(
            #[doc = concat!("Whether [`Self::", stringify!($flag), "`] is set.")]
            #[inline]
            pub const fn $name(self) -> bool {
                self.contains(Self::$flag)
            }
        )*}
    };
}

predicates! {
    is_public: PUBLIC, is_private: PRIVATE, is_protected: PROTECTED, is_static: STATIC, is_final: FINAL,
    is_synchronized: SYNCHRONIZED, is_volatile: VOLATILE, is_varargs: VARARGS, is_native: NATIVE,
    is_interface: INTERFACE, is_abstract: ABSTRACT,
}

bitflags::bitflags! {
    /// The JDK's internal annotations on a class, field or method.
    ///
    /// They are recorded for every class; the runtime decides whose to trust.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    #[repr(transparent)]
    pub struct VmAnnotations: u16 {
        /// The method asks who called it.
        const CALLER_SENSITIVE = 1 << 0;
        /// The method is left out of stack traces.
        const HIDDEN = 1 << 1;
        /// The method is always inlined.
        const FORCE_INLINE = 1 << 2;
        /// The method is never inlined.
        const DONT_INLINE = 1 << 3;
        /// The method is a compiled lambda form.
        const LAMBDA_FORM_COMPILED = 1 << 4;
        /// The method is shared, so its own profile misleads.
        const INJECTED_PROFILE = 1 << 5;
        /// The VM may replace the method.
        const INTRINSIC_CANDIDATE = 1 << 6;
        /// The field, and the elements of an array in it, change at most once.
        const STABLE = 1 << 7;
        /// The method accesses memory that another thread may free.
        const SCOPED = 1 << 8;
        /// The method may use reserved stack to finish a critical section.
        const RESERVED_STACK_ACCESS = 1 << 10;
        /// The field or class wants cache lines of its own.
        const CONTENDED = 1 << 11;
        /// The method mounts or unmounts a virtual thread.
        const MOUNT_TRANSITION = 1 << 12;
    }
}
