# shellcheck shell=bash
# A broker in one VM; in another, a producer with each native compressor, and a consumer group.
java=(java --enable-native-access=ALL-UNNAMED -cp "$FILES/lib/*")
"${java[@]}" kafka.tools.StorageTool format --cluster-id AAAAAAAAQACAAAAAAAAAAg --config server.properties >&2
"${java[@]}" kafka.Kafka server.properties &>broker.log &
"${java[@]}" Main.java
kill $!
wait $! || echo "broker's status $?"
grep -c 'BrokerServer id=1] shut down completed' broker.log
