//! The classes of the exceptions that the VM throws, under their Java names.

use crate::KnownClass;

macro_rules! kinds {
    ($($package:literal: $($name:ident)*;)*) => {$($(
        #[doc = concat!("`", $package, "/", stringify!($name), "`.")]
        #[allow(non_upper_case_globals)]
        pub static $name: KnownClass = KnownClass::new(concat!($package, "/", stringify!($name)));
    )*)*};
}

kinds! {
    "java/lang":
        AbstractMethodError ArithmeticException ArrayIndexOutOfBoundsException ArrayStoreException
        BootstrapMethodError ClassCastException ClassCircularityError ClassFormatError
        ClassNotFoundException CloneNotSupportedException Error ExceptionInInitializerError
        IllegalAccessError IllegalAccessException IllegalArgumentException IllegalMonitorStateException
        IllegalStateException IllegalThreadStateException IncompatibleClassChangeError
        IndexOutOfBoundsException InstantiationError InstantiationException InternalError
        InterruptedException LinkageError NegativeArraySizeException NoClassDefFoundError NoSuchFieldError
        NoSuchFieldException NoSuchMethodError NoSuchMethodException NullPointerException OutOfMemoryError
        RuntimeException SecurityException StackOverflowError StringIndexOutOfBoundsException
        UnsatisfiedLinkError UnsupportedClassVersionError UnsupportedOperationException VerifyError
        VirtualMachineError;
    "java/io": IOException;
}
