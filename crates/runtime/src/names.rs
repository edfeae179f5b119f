//! Names, as class files spell them and as people do.

use std::borrow::Cow;

use classfile::{MethodDescriptor, mutf8};

/// Modified UTF-8 as Rust text.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| mutf8::lossy(bytes).to_string().into(), Cow::Borrowed)
}

/// The package of a class's internal name: `java/lang` for `java/lang/String`, and empty if it has none.
pub fn package_of(class_name: &[u8]) -> &[u8] {
    &class_name[..memchr::memrchr(b'/', class_name).unwrap_or(0)]
}

/// A method as error messages show it: `int java.lang.String.indexOf(int, int)`. `holder` may be empty.
pub fn method_signature(holder: &str, name: &[u8], descriptor: &[u8]) -> String {
    let descriptor = MethodDescriptor(descriptor);
    let parameters: Vec<String> = descriptor.parameters().map(|parameter| parameter.to_string()).collect();
    let dot = if holder.is_empty() { "" } else { "." };
    format!("{} {holder}{dot}{}({})", descriptor.return_type(), text(name), parameters.join(", "))
}
