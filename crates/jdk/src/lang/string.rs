//! `java.lang.String`.

use runtime::{Cx, Handle};

use crate::builtin::natives;

natives! {
    "java/lang/String" {
        "intern()Ljava/lang/String;" => |cx: &mut Cx, this: Handle| cx.root(cx.intern(cx.get(this))),
    }
    "java/lang/StringUTF16" {
        "isBigEndian()Z" => |_: &mut Cx| cfg!(target_endian = "big"),
    }
}
