# shellcheck shell=bash
# Two builds in one daemon, with a forked test worker.
gradle() {
    "$FILES/conda/bin/gradle" --offline --console=plain --gradle-user-home home "$@" | tee -a /dev/stderr
}
gradle build | grep -E 'PASSED|FAILED|actionable' | sort
gradle build | grep actionable
daemon=$(gradle --status | awk '$2 == "IDLE" { print $1 }')
gradle --stop
tail --pid="$daemon" --sleep-interval=0.05 --follow /dev/null
java -cp build/libs/primes.jar Primes
