//! Machine code for vector loops, with the widest instructions that the processor has.
//!
//! A vector loop is straight-line code with few values. So it has a small assembler of its own, and becomes a
//! function beside its method's code, which spares the back ends all knowledge of vectors.
//! That takes the address of the instruction's arguments, eight bytes each, and gives the
//! reduction. Like a Java method it preserves no register but the thread's; it uses no stack.
//!
//! | File | Job |
//! | --- | --- |
//! | `kernel` | The loop, and its registers |
//! | `steps` | The instructions for each step |
//! | `encoder` | Their bytes |

mod encoder;
mod kernel;
mod steps;

use optimizer::ir::{VectorLoop, VectorPlanner, VectorShape, VectorStep};

/// A cache line. A vector loop runs faster if its code starts at one.
pub(crate) const ALIGNMENT: usize = 64;

/// The planner for the widest vectors of this machine that have at most so many bytes, if it has any.
pub fn vector_planner(max_bytes: u32) -> Option<VectorPlanner> {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        // Processors from before VBMI2 lower their clock for 512 bits.
        let has_avx512 =
            has!("avx512vbmi2") && has!("avx512vl") && has!("avx512dq") && has!("avx512vpopcntdq");
        if max_bytes >= 64 && has_avx512 {
            return Some(|steps| plan(steps, 64));
        }
        if max_bytes >= 32 && has!("avx2") && has!("fma") {
            return Some(|steps| plan(steps, 32));
        }
    }
    let _ = max_bytes;
    None
}

#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
fn plan(steps: &[VectorStep], bytes: u32) -> Option<VectorShape> {
    let widest = steps.iter().map(|step| step.kind.log_size()).max()?;
    let shape = VectorShape { lanes: bytes >> widest, is_masked: bytes == 64 };
    kernel::assemble(steps, shape, 0).map(|_| shape)
}

/// The code of a loop that has been planned. `array_data` is the offset of an array's first element.
pub(crate) fn assemble(body: &VectorLoop, array_data: u32) -> Vec<u8> {
    kernel::assemble(&body.steps, body.shape, array_data).expect("the planner has accepted the loop")
}
