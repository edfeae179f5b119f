//! The JMX agent, and the commands as a bean.

use crate::support::running::assert_contains;
use crate::{subject, tool};

const LOOPBACK: &str = "-Djava.rmi.server.hostname=127.0.0.1";

#[test]
fn jconsoles_way_in() {
    let subject = subject(&format!("{LOOPBACK} -Dcolour=red"));
    let found = tool(&subject, "java Console PID");
    assert_contains(
        &found,
        &[
            "colour=red\ncommand=Subject one two\n",
            "Tenure cannot load an agent into a running VM",
            &format!("pid={}\n", subject.pid()),
            "operation gcClassHistogram\n",
            "operation vmSetFlag\n",
            "\nJDK ",
            "ReentrantLock$NonfairSync",
            "IllegalArgumentException: Unknown argument '-x'",
        ],
    );
    assert!(!found.contains("gcHeapDump") && !found.contains("managementagent"), "{found}");
}

#[test]
fn the_remote_agent_starts_and_stops() {
    let subject = subject(LOOPBACK);
    assert_contains(&subject.execute("ManagementAgent.status"), &["Agent: disabled"]);
    assert_contains(&subject.refusal("ManagementAgent.start"), &["AgentConfigurationError"]);
    subject.execute(
        "ManagementAgent.start jmxremote.host=127.0.0.1 jmxremote.port=0 jmxremote.ssl=false \
         jmxremote.authenticate=false",
    );
    assert_contains(&subject.execute("ManagementAgent.status"), &["Connection Type: remote"]);
    subject.execute("ManagementAgent.stop");
    assert!(!subject.execute("ManagementAgent.status").contains("Connection Type: remote"));
}
