# shellcheck shell=bash
# A build that compiles, runs JUnit tests in a forked VM, and makes a jar.
mvn -B --offline package | tee /dev/stderr | grep -E 'Tests run:.*[0-9]$|BUILD'
java -cp target/primes-1.jar Primes
