//! The system's and the agents' properties, in the format of `Properties.store`.

use runtime::{Cx, KnownMethod};

use super::{Access, Command, Failure, java};

const SUPPORT: &str = "jdk/internal/vm/VMSupport";

static OF_SYSTEM: KnownMethod = KnownMethod::new(SUPPORT, "serializePropertiesToByteArray", "()[B");
static OF_AGENTS: KnownMethod = KnownMethod::new(SUPPORT, "serializeAgentPropertiesToByteArray", "()[B");

pub(super) static COMMANDS: &[Command] = &[Command {
    name: "VM.system_properties",
    description: "Print the system properties.",
    impact: "Low",
    access: Access::Monitor,
    parameters: &[],
    run: |cx, _| stored(cx, &OF_SYSTEM),
}];

/// These tell a tool where the JMX agent listens.
pub(crate) fn of_agents(cx: &mut Cx) -> Result<String, Failure> {
    stored(cx, &OF_AGENTS)
}

fn stored(cx: &mut Cx, serializer: &KnownMethod) -> Result<String, Failure> {
    let bytes = java::call(cx, serializer, &[])?;
    Ok(java::text_of_bytes(cx, bytes))
}
