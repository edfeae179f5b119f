//! Machine code on its way into the code space. The side tables of stored code are decoded only when one of its frames
//! is first looked at, which for most code is never.

use std::ops::Deref;
use std::sync::OnceLock;

use codegen::{MachineCode, Tables};
use os::Account;

pub struct Machine {
    /// Without its tables.
    pub code: MachineCode,
    pub tables: LazyTables,
    /// Whether any of its frames can hold a lock.
    pub takes_locks: bool,
}

#[derive(Default)]
pub struct LazyTables {
    decoded: OnceLock<Tables>,
    encoded: Box<[u8]>,
}

impl Machine {
    pub fn new(mut code: MachineCode) -> Self {
        let tables = std::mem::take(&mut code.tables);
        Self {
            code,
            takes_locks: tables.has_locks(),
            tables: LazyTables { decoded: tables.into(), encoded: Box::default() },
        }
    }

    /// Appends its stored form.
    pub fn encode(&self, start: Vec<u8>) -> Vec<u8> {
        postcard::to_extend(&(&self.code, self.takes_locks, &*self.tables), start)
            .expect("plain data can be serialised")
    }

    /// Reads what [`encode`](Self::encode) has appended.
    pub fn decode(bytes: &[u8]) -> Self {
        let ((code, takes_locks), tables) = postcard::take_from_bytes(bytes).expect("stored code is whole");
        let _account = Account::Code.enter();
        Self { code, takes_locks, tables: LazyTables { decoded: OnceLock::new(), encoded: tables.into() } }
    }
}

impl Deref for LazyTables {
    type Target = Tables;

    #[inline]
    fn deref(&self) -> &Tables {
        self.decoded.get_or_init(|| {
            let _account = Account::Code.enter();
            postcard::from_bytes(&self.encoded).expect("stored code is whole")
        })
    }
}
