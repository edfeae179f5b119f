//! Adding a symbol to a running process, and finding the file that holds one.
//!
//! The dynamic linker takes symbols only from files. So this writes the smallest shared object that it accepts:
//! one segment with no code, and one symbol whose value is an absolute address.

use std::ffi::{CStr, CString, OsStr, c_void};
use std::fs::File;
use std::io::{self, Write};
use std::mem::{self, offset_of};
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::{Elf64_Ehdr, Elf64_Phdr, Elf64_Sym};

const MACHINE: u16 = if cfg!(target_arch = "x86_64") { libc::EM_X86_64 } else { libc::EM_AARCH64 };
const DT_NULL: usize = 0;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const SHN_ABS: u16 = 0xFFF1;
const GLOBAL_FUNCTION: u8 = 0x12;

/// The file, up to its string table. It has no padding.
#[repr(C)]
struct Image {
    header: Elf64_Ehdr,
    segments: [Elf64_Phdr; 3],
    dynamic: [[usize; 2]; 4],
    symbols: [Elf64_Sym; 2],
    /// The numbers of buckets and of symbols, the one bucket, and the chain.
    hash: [u32; 6],
}

/// The library that holds `function`, without symbolic links.
pub fn file_of(function: *const ()) -> Option<PathBuf> {
    // SAFETY: `dladdr` only compares the address, and names the file whenever it succeeds.
    let name = unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        (libc::dladdr(function.addr() as *const c_void, &mut found) != 0)
            .then(|| CStr::from_ptr(found.dli_fname))?
    };
    Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize().ok()
}

/// Lets libraries that are loaded from now on import the function at `address` as `name`.
pub fn define(name: &CStr, address: usize) -> io::Result<()> {
    let strings = [b"\0", name.to_bytes_with_nul()].concat();
    let image = image(address, strings.len());
    // SAFETY: the descriptor is new, the image is plain bytes, and the library has no code to run.
    unsafe {
        let descriptor = libc::memfd_create(name.as_ptr(), libc::MFD_CLOEXEC);
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // It stays open, because the linker would take another file at the same path for this one.
        let mut file = mem::ManuallyDrop::new(File::from_raw_fd(descriptor));
        file.write_all(std::slice::from_raw_parts((&raw const image).cast(), size_of::<Image>()))?;
        file.write_all(&strings)?;
        let path = CString::new(format!("/proc/self/fd/{descriptor}"))?;
        if libc::dlopen(path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL).is_null() {
            return Err(io::Error::other(CStr::from_ptr(libc::dlerror()).to_string_lossy()));
        }
    }
    Ok(())
}

fn image(address: usize, strings_size: usize) -> Image {
    let segment = |p_type, start: usize, size: usize| Elf64_Phdr {
        p_type,
        p_flags: libc::PF_R | libc::PF_W,
        p_offset: start as u64,
        p_vaddr: start as u64,
        p_paddr: 0,
        p_filesz: size as u64,
        p_memsz: size as u64,
        p_align: crate::machine::page_size() as u64,
    };
    let nothing = Elf64_Sym { st_name: 0, st_info: 0, st_other: 0, st_shndx: 0, st_value: 0, st_size: 0 };
    let symbol = Elf64_Sym {
        st_name: 1,
        st_info: GLOBAL_FUNCTION,
        st_shndx: SHN_ABS,
        st_value: address as u64,
        ..nothing
    };
    Image {
        header: Elf64_Ehdr {
            // 64 bits, little-endian, version 1.
            e_ident: *b"\x7FELF\x02\x01\x01\0\0\0\0\0\0\0\0\0",
            e_type: libc::ET_DYN,
            e_machine: MACHINE,
            e_version: libc::EV_CURRENT,
            e_phoff: offset_of!(Image, segments) as u64,
            e_ehsize: size_of::<Elf64_Ehdr>() as u16,
            e_phentsize: size_of::<Elf64_Phdr>() as u16,
            e_phnum: 3,
            // SAFETY: the header has only integers.
            ..unsafe { mem::zeroed() }
        },
        segments: [
            segment(libc::PT_LOAD, 0, size_of::<Image>() + strings_size),
            segment(libc::PT_DYNAMIC, offset_of!(Image, dynamic), size_of::<[[usize; 2]; 4]>()),
            // Without it, the linker makes every stack executable.
            segment(libc::PT_GNU_STACK, 0, 0),
        ],
        dynamic: [
            [DT_HASH, offset_of!(Image, hash)],
            [DT_SYMTAB, offset_of!(Image, symbols)],
            [DT_STRTAB, size_of::<Image>()],
            [DT_NULL, 0],
        ],
        symbols: [nothing, symbol],
        hash: [1, 2, 1, 0, 0, 0],
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_linker_finds_each_defined_symbol() {
        extern "C" fn function() -> ! {
            std::process::abort()
        }
        for name in [c"first_new_symbol", c"second_new_symbol"] {
            // SAFETY: the call has no preconditions.
            let find = || unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.addr();
            assert_eq!(find(), 0);
            super::define(name, function as *const () as usize).unwrap();
            assert_eq!(find(), function as *const () as usize);
        }
    }
}
