//! The heap under a limit on the process's data. The limit would hit other tests, so this one runs alone.

#[allow(dead_code, reason = "the mock serves the other tests too")]
#[path = "heap/mock.rs"]
mod mock;

use mock::Class::{Bytes, Soft};
use mock::{REFERENT, Vm, config, store};
use os::{KIB, MIB};
use tenure_heap::Config;

#[test]
fn a_refusal_clears_soft_references_or_is_out_of_memory() {
    for limit_mib in [80, 111, 150, 200] {
        let limit = (limit_mib * MIB) as libc::rlim_t;
        // SAFETY: the argument is a valid `rlimit`.
        let status = unsafe {
            libc::setrlimit(
                libc::RLIMIT_DATA,
                &libc::rlimit { rlim_cur: limit, rlim_max: 200 * MIB as libc::rlim_t },
            )
        };
        assert_eq!(status, 0);
        let mut vm = Vm::new(Config { max_young_size: Some(10 * MIB), ..config(1024) });
        for _ in 0..2 {
            while let Some(object) = vm.new_object(Bytes, 16 * KIB) {
                vm.root(object);
            }
            assert!((limit_mib * MIB / 4..limit_mib * MIB).contains(&vm.heap.usage().used()));
            vm.roots.strong.clear();
        }
        for _ in 0..2 * limit_mib {
            let page = vm.new_rooted(Bytes, MIB);
            let soft = vm.new_rooted(Soft, 0);
            store(vm.get(soft), REFERENT, Some(vm.get(page)));
            vm.unroot(page);
        }
    }
}
