//! The JDK's JMX agent, which is written in Java.

use runtime::{Cx, KnownMethod, Raw, Result, Value, args};

use super::{Access, Arguments, Command, Failure, Kind, Parameter, java};

const MODULE: &str = "jdk.management.agent";
const AGENT: &str = "jdk/internal/agent/Agent";

static LOAD_MODULE: KnownMethod =
    KnownMethod::new("jdk/internal/module/Modules", "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;");
static START: KnownMethod = KnownMethod::new(AGENT, "startAgent", "()V");
static START_LOCAL: KnownMethod = KnownMethod::new(AGENT, "startLocalManagementAgent", "()V");
static START_REMOTE: KnownMethod =
    KnownMethod::new(AGENT, "startRemoteManagementAgent", "(Ljava/lang/String;)V");
static STOP_REMOTE: KnownMethod = KnownMethod::new(AGENT, "stopRemoteManagementAgent", "()V");
static STATUS: KnownMethod = KnownMethod::new(AGENT, "getManagementAgentStatus", "()Ljava/lang/String;");

macro_rules! settings {
    ($($name:literal)*) => {
        &[$(Parameter::option($name, Kind::Text, concat!("as -Dcom.sun.management.", $name))),*]
    };
}

pub(super) static COMMANDS: &[Command] = &[
    Command {
        name: "ManagementAgent.start",
        description: "Start the JMX agent for remote clients.",
        impact: "Low",
        access: Access::Owner,
        parameters: settings!(
            "config.file" "jmxremote.host" "jmxremote.port" "jmxremote.rmi.port" "jmxremote.ssl"
            "jmxremote.registry.ssl" "jmxremote.authenticate" "jmxremote.password.file" "jmxremote.access.file"
            "jmxremote.login.config" "jmxremote.ssl.enabled.cipher.suites" "jmxremote.ssl.enabled.protocols"
            "jmxremote.ssl.need.client.auth" "jmxremote.ssl.config.file" "jmxremote.autodiscovery"
            "jdp.port" "jdp.address" "jdp.source_addr" "jdp.ttl" "jdp.pause" "jdp.name"
        ),
        run: start_remote,
    },
    Command {
        name: "ManagementAgent.start_local",
        description: "Start the JMX agent for clients on this machine, as jconsole does.",
        impact: "Low",
        access: Access::Owner,
        parameters: &[],
        run: |cx, _| Ok(call(cx, &START_LOCAL, &[])?),
    },
    Command {
        name: "ManagementAgent.status",
        description: "Print where the JMX agent listens.",
        impact: "Low",
        access: Access::Owner,
        parameters: &[],
        run: |cx, _| Ok(call(cx, &STATUS, &[])?),
    },
    Command {
        name: "ManagementAgent.stop",
        description: "Stop the JMX agent for remote clients.",
        impact: "Low",
        access: Access::Owner,
        parameters: &[],
        run: |cx, _| Ok(call(cx, &STOP_REMOTE, &[])?),
    },
];

/// Starts the agent as the `com.sun.management` properties describe it.
pub fn start_management_agent(cx: &mut Cx) -> Result<()> {
    call(cx, &START, &[]).map(drop)
}

fn start_remote(cx: &mut Cx, arguments: &Arguments) -> std::result::Result<String, Failure> {
    let settings: Vec<_> =
        arguments.given().map(|(name, value)| format!("com.sun.management.{name}={value}")).collect();
    let settings = cx.new_string(&settings.join(","))?;
    Ok(call(cx, &START_REMOTE, args![settings])?)
}

/// Calls a method of the agent, first loading its module if the program has not.
fn call(cx: &mut Cx, method: &KnownMethod, arguments: &[Value]) -> Result<String> {
    let module = cx.new_string(MODULE)?;
    java::call(cx, &LOAD_MODULE, args![module])?;
    Ok(match method.call(cx, arguments)? {
        Value::Void => String::new(),
        text => cx.get_nullable(text.object()).map(Raw::to_rust_string).unwrap_or_default(),
    })
}
