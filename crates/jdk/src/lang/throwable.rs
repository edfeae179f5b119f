//! `java.lang.Throwable` and `java.lang.NullPointerException`.

use runtime::exceptions::{backtrace, kinds};
use runtime::{Cx, Handle, Result, vm};

use crate::builtin::natives;

natives! {
    "java/lang/Throwable" {
        "fillInStackTrace(I)Ljava/lang/Throwable;" => fill_in_stack_trace,
    }
    "java/lang/NullPointerException" {
        "getExtendedNPEMessage()Ljava/lang/String;" => extended_message,
    }
}

fn fill_in_stack_trace(cx: &mut Cx, this: Handle) -> Result<Handle> {
    if kinds::OutOfMemoryError.loaded() == Some(cx.get(this).class()) {
        inspect::autopsy::constructing_out_of_memory_error(cx);
    }
    backtrace::fill_in(cx, this).map(|()| this)
}

fn extended_message(cx: &mut Cx, this: Handle) -> Result<Option<Handle>> {
    let origin =
        backtrace::origin(cx.get(this)).filter(|_| vm().flags.show_code_details_in_exception_messages);
    let message = origin.and_then(|frame| classfile::null_message(frame.method.body(), frame.bci));
    message.map(|message| cx.new_string(&message)).transpose()
}
