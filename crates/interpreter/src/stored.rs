//! Translations in the cache. A class has one entry, for the methods that earlier runs have called.

use std::sync::atomic::Ordering::Relaxed;

use runtime::loading::Fingerprint;
use runtime::store::{self, Output};
use runtime::{Class, Method};

use crate::code::Execution;
use crate::instruction::Instruction;
use crate::translate::{self, Form, Translated};

/// Each method's place in its class, whether it uses locks, its instructions and their bytecode indices.
type Entry<'a> = Vec<(u16, bool, &'a [u8], &'a [u8])>;

fn key_of(class: Class) -> Fingerprint {
    class.fingerprint.and(b"translated")
}

/// Translates some methods of a class that a run has verified, for the cache.
pub fn store(class: Class, methods: &[u16], output: &dyn Output) {
    let translate = |&index: &u16| (index, translate::translate(class.body(), index, Form::Folded));
    let all: Vec<_> = methods.iter().map(translate).collect();
    let rows = all.iter().map(|(index, Translated { instructions, bcis, uses_locks })| {
        // SAFETY: an instruction has no padding.
        let bytes = unsafe {
            std::slice::from_raw_parts(instructions.as_ptr().cast(), size_of_val(&instructions[..]))
        };
        (*index, *uses_locks, bytes, bytemuck::cast_slice(bcis))
    });
    let entry = postcard::to_stdvec(&rows.collect::<Entry<'_>>()).expect("plain data can be serialised");
    output.put(class.fingerprint, key_of(class), Some(entry));
}

/// Gives a class's methods their stored translations, when the first of them is about to be translated.
pub(crate) fn recall(first: Method) {
    let class = first.holder;
    let store = store::get().filter(|_| !class.has_sought_translations.swap(true, Relaxed));
    let Some(entry) = store.and_then(|store| store.read(key_of(class))) else { return };
    for (index, uses_locks, instructions, bcis) in
        postcard::from_bytes::<Entry<'_>>(&entry).expect("the entry is whole")
    {
        let method = class.methods.pointer(index.into());
        if Execution::existing(method).is_none() {
            // SAFETY: these are the bytes of instructions, which this build has stored.
            let instruction =
                |bytes: &[u8; 8]| unsafe { std::mem::transmute::<[u8; 8], Instruction>(*bytes) };
            let instructions = instructions.as_chunks().0.iter().map(instruction);
            let bcis = bcis.as_chunks().0.iter().map(|&bytes| u16::from_ne_bytes(bytes));
            Execution::adopt(method, instructions, bcis, uses_locks);
        }
    }
}
