# shellcheck shell=bash
# One job with generated code, shuffles and Parquet: in local mode, then in two executor processes.
export SPARK_HOME=$PWD SPARK_SCALA_VERSION=2.13 SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=localhost
ln -s "$FILES/lib" jars
touch RELEASE
javac -proc:none -cp 'jars/*' -d classes Main.java
read -ra opens <<<"$(java -cp 'jars/*:classes' Main options)"
for master in 'local[2]' 'local-cluster[2,1,1024]'; do
    java "${opens[@]}" -cp 'jars/*:classes' -Dspark.master="$master" -Dspark.ui.enabled=false \
        -Dspark.executor.extraClassPath="$PWD/classes" -Dspark.sql.shuffle.partitions=4 Main
done
