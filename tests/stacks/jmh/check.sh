# shellcheck shell=bash
# Generates benchmarks and runs them in forked VMs, with the allocation profiler.
javac -proc:full -cp "$FILES/lib/*" -d classes sample/Sample.java
java -cp "$FILES/lib/*:classes" org.openjdk.jmh.Main -foe true -f 1 -wi 1 -w 300ms -i 2 -r 300ms -tu ns -prof gc -rf csv >&2
# Which benchmarks have a score, and how much the one that allocates does.
awk -F, '$1 !~ /:/ && NR > 1 && $5 > 0 { print $1, $2, $3 } $1 ~ /allocate:gc.alloc.rate.norm/ { print int($5 / 100) }' jmh-result.csv
