//! Cranelift's output to [`MachineCode`]: the stack check in front, the exits behind, and the sites found.
//!
//! ```text
//! entry:  compare the stack pointer; branch to the adapter     (if the method calls any)
//!         count the call; branch to the adapter                (in quick code)
//!         Cranelift's code, in which `branch to a trap` ...
//! exit:   call the runtime                                     ... now leads here, one for each
//!         jump back                                            (if it is a poll)
//! pad:    call the runtime                                     (for lazy deoptimisation)
//!         the vector loops
//! ```
//!
//! Each call or trap that is a site carries the site's number as its source location. The runtime
//! preserves every register, so the register allocator need not know that an exit comes back.

use std::ops::Range;

use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::ExternalName;
use cranelift_codegen::{CompiledCode, FinalizedMachExceptionHandler, FinalizedRelocTarget};
use optimizer::ir::Graph;

use crate::code::Relocation;
use crate::cpu::{Assembler, Fixup, PADDING};
use crate::lower::{EXIT, Lowered, Named};
use crate::{Cpu, Error, Layout, MachineCode, SiteKind, Symbol};

pub fn assemble(
    graph: &Graph,
    code: &CompiledCode,
    lowered: Lowered,
    cpu: Cpu,
    layout: &Layout,
) -> Result<MachineCode, Error> {
    let Lowered { mut tables, objects, symbols, homes, preamble } = lowered;
    let buffer = &code.buffer;
    let frame = buffer.frame_layout().expect("a function has a frame");
    MachineCode::check_size(frame.frame_to_fp_offset, buffer.data().len())?;
    tables.frame_size = frame.frame_to_fp_offset;
    tables.homes_offset = frame.frame_to_fp_offset - frame.stackslots[homes].offset;

    let bytes = Vec::with_capacity(buffer.data().len() + 10 * buffer.traps().len() + 32);
    let mut assembler = Assembler { cpu, bytes, relocations: Vec::new() };
    let entry = assembler.preamble(preamble, layout.thread_stack_limit);
    let body = assembler.offset();
    assembler.bytes.extend_from_slice(buffer.data());
    assembler.bytes.resize(assembler.bytes.len().next_multiple_of(4), PADDING);

    let mut vector_calls = Vec::new();
    for relocation in buffer.relocs() {
        let (FinalizedRelocTarget::ExternalName(ExternalName::User(name)), Some(fixup)) =
            (&relocation.target, Fixup::from_cranelift(relocation.kind))
        else {
            return Err(Error::Unsupported(format!("{:?}", relocation.target)));
        };
        let (offset, addend) = (body + relocation.offset, relocation.addend as i32);
        match symbols[name.index()] {
            Named::Symbol(symbol) => assembler.relocations.push(Relocation { offset, fixup, symbol, addend }),
            Named::VectorLoop(id) => vector_calls.push((offset, id)),
        }
    }

    let marks = Marks::new(code, tables.sites.len());
    let mut sites = Vec::with_capacity(tables.sites.len());
    for call in buffer.call_sites() {
        let Some(number) = marks.site_at(call.ret_addr - 1) else { continue };
        let mut site = tables.sites[number];
        if let [FinalizedMachExceptionHandler::Default(handler)] = call.exception_handlers {
            site.handler = body + handler;
        }
        tables.return_offsets.push(body + call.ret_addr);
        sites.push(site);
    }
    for trap in buffer.traps().iter().filter(|trap| trap.code == EXIT) {
        let number = marks.site_at(trap.offset).expect("an exit is a site");
        let branch = &marks.first_range[number];
        let after = assembler
            .redirect_branches(body + branch.start..body + branch.end, body + trap.offset, assembler.offset())
            .expect("a conditional trap is a branch");
        assembler.call(Symbol::Runtime);
        tables.return_offsets.push(assembler.offset());
        sites.push(tables.sites[number]);
        if !matches!(tables.sites[number].kind, SiteKind::Deoptimize(_)) {
            assembler.jump(after);
        }
    }
    tables.sites = sites;
    for (field, id) in vector_calls {
        assembler.vector_loop(field, &graph.vector_loops[id as usize], layout);
    }
    Ok(assembler.finish(entry, objects, tables))
}

/// The parts of Cranelift's code that belong to sites.
struct Marks {
    /// In ascending order, with their sites' numbers.
    ranges: Vec<(Range<u32>, usize)>,
    /// By site. A conditional trap has two ranges: the branch, and later the trap.
    first_range: Vec<Range<u32>>,
}

impl Marks {
    fn new(code: &CompiledCode, sites: usize) -> Marks {
        let marked = code.buffer.get_srclocs_sorted().iter().filter(|range| !range.loc.is_default());
        let ranges: Vec<_> =
            marked.map(|range| (range.start..range.end, range.loc.bits() as usize)).collect();
        let mut first_range = vec![0..0; sites];
        for (range, site) in ranges.iter().rev() {
            first_range[*site] = range.clone();
        }
        Marks { ranges, first_range }
    }

    fn site_at(&self, offset: u32) -> Option<usize> {
        let (range, site) = self.ranges.get(self.ranges.partition_point(|(range, _)| range.end <= offset))?;
        range.contains(&offset).then_some(*site)
    }
}
