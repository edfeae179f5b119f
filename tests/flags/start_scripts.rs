//! Options of the kind that well-known programs' start scripts pass to `java`, with smaller heaps.

use crate::{MIB, figure};

/// Each script's options, and the heap that they ask for in MiB.
const SCRIPTS: [(&str, &str, u64); 7] = [
    (
        "Tomcat",
        "-Djava.util.logging.config.file=conf/logging.properties -Djdk.tls.ephemeralDHKeySize=2048 -server
         -Djava.protocol.handler.pkgs=org.apache.catalina.webresources -Xms64M -Xmx128M -XX:+UseParallelGC
         -XX:MaxPermSize=256m --add-opens=java.base/java.lang=ALL-UNNAMED --enable-native-access=ALL-UNNAMED
         --add-opens=java.rmi/sun.rmi.transport=ALL-UNNAMED -classpath bin/bootstrap.jar:. -Dcatalina.base=.",
        128,
    ),
    (
        "Kafka",
        "-Xmx96M -Xms96M -server -XX:+UseG1GC -XX:MaxGCPauseMillis=20 -XX:InitiatingHeapOccupancyPercent=35
         -XX:+ExplicitGCInvokesConcurrent -XX:MaxInlineLevel=15 -Djava.awt.headless=true
         -Xlog:gc*:file=kafkaServer-gc.log:time,tags:filecount=10,filesize=100M -XX:MetaspaceSize=96m
         -XX:G1HeapRegionSize=16M -XX:MinMetaspaceFreeRatio=50 -XX:MaxMetaspaceFreeRatio=80
         -Dcom.sun.management.jmxremote=true -Dcom.sun.management.jmxremote.authenticate=false",
        96,
    ),
    (
        "Elasticsearch",
        "-Xshare:auto -XX:+AlwaysPreTouch -Xss1m -XX:-OmitStackTraceInFastThrow -XX:+UseG1GC
         -XX:+ShowCodeDetailsInExceptionMessages -XX:+HeapDumpOnOutOfMemoryError -XX:+ExitOnOutOfMemoryError
         -XX:HeapDumpPath=data -XX:ErrorFile=hs_err_pid%p.log -XX:ReplayDataFile=replay_pid%p.log
         -Xlog:gc*,gc+age=trace,safepoint:file=gc.log:utctime,level,pid,tags:filecount=32,filesize=64m
         -XX:+UnlockDiagnosticVMOptions -XX:G1NumCollectionsKeepPinned=10000000 -Xms128m -Xmx128m
         -XX:MaxDirectMemorySize=67108864 -XX:InitiatingHeapOccupancyPercent=30 -XX:G1ReservePercent=15",
        128,
    ),
    (
        "Gradle",
        "--add-opens=java.base/java.util=ALL-UNNAMED --add-opens=java.prefs/java.util.prefs=ALL-UNNAMED
         -XX:MaxMetaspaceSize=384m -XX:+HeapDumpOnOutOfMemoryError -Xms32m -Xmx64m -Dfile.encoding=UTF-8
         -Duser.country=US -Duser.language=en -Duser.variant -XX:ReservedCodeCacheSize=512m -ea",
        64,
    ),
    (
        "Maven",
        "--enable-native-access=ALL-UNNAMED -XX:+TieredCompilation -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
         -Xshare:off -XX:MaxRAM=512m -XX:MaxRAMPercentage=75.0 -Dclassworlds.conf=bin/m2.conf -Dmaven.home=.",
        384,
    ),
    (
        "Spark",
        "-Xmx128m -XX:+IgnoreUnrecognizedVMOptions --add-modules=jdk.incubator.vector -Xss4m
         --add-opens=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED
         -Djdk.reflect.useDirectMethodHandle=false -XX:ReservedCodeCacheSize=128m -XX:OnOutOfMemoryError=true
         -XX:ActiveProcessorCount=2",
        128,
    ),
    (
        "Cassandra",
        "-ea -da:net.openhft... -XX:+UseThreadPriorities -XX:+HeapDumpOnOutOfMemoryError -Xss256k
         -XX:StringTableSize=1000003 -XX:+AlwaysPreTouch -XX:-UseBiasedLocking -XX:+UseTLAB -XX:+ResizeTLAB
         -XX:+UseNUMA -XX:+PerfDisableSharedMem -XX:+UseG1GC -XX:+ParallelRefProcEnabled
         -XX:MaxTenuringThreshold=2 -XX:+UnlockExperimentalVMOptions -XX:G1NewSizePercent=50
         -XX:G1RSetUpdatingPauseTimePercent=5 -XX:MaxGCPauseMillis=300 -XX:+UseCondCardMark -Xms128M -Xmx128M
         -Xlog:gc=info,heap*=trace,age*=debug,safepoint=info,promotion*=trace:file=cassandra-gc.log:time,uptime,pid,tid,level:filecount=10,filesize=10485760
         -XX:CompileCommandFile=conf/hotspot_compiler -XX:MaxDirectMemorySize=64M
         --add-exports java.base/jdk.internal.misc=ALL-UNNAMED --add-opens java.base/java.io=ALL-UNNAMED",
        128,
    ),
];

#[test]
fn each_script_starts_a_program_with_the_heap_it_asks_for() {
    for (program, options, heap) in SCRIPTS {
        assert_eq!(figure(&format!("{options} Sizes"), "heap.max"), heap * MIB, "{program}");
    }
}
