# shellcheck shell=bash
# Two builds in one daemon, with a forked test worker.
gradle() {
    "$FILES/conda/bin/gradle" --offline --console=plain --gradle-user-home home "$@" | tee -a /dev/stderr
}
trap 'gradle --stop >/dev/null' EXIT
gradle build | grep -E 'PASSED|FAILED|actionable' | sort
gradle build | grep actionable
gradle --status | grep -c IDLE
java -cp build/libs/primes.jar Primes
