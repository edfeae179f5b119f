//! Natives of `java.lang.invoke`, and of stack walking.

use crate::builtin::Builtin;

pub(crate) mod lambda_archive;
mod live_stack_frame_info;
mod method_handle_natives;
mod stack_walker;

pub(crate) static CLASSES: &[&[Builtin]] =
    &[lambda_archive::NATIVES, method_handle_natives::NATIVES, stack_walker::NATIVES];
