# shellcheck shell=bash
# Litmus tests of the memory model, in compiled code. A forbidden result fails the run.
javac -proc:full -cp "$FILES/lib/*" -d classes litmus/Litmus.java
java -cp "$FILES/lib/*:classes" org.openjdk.jcstress.Main \
    -jvmArgs -Xbatch -sc false -af NONE -f 1 -fsm 1 -iters 3 -time 300 | tee /dev/stderr >report
grep -E '(Failed|Error) tests' report
grep -oE '[0-9]+ planned; [0-9]+ passed, [0-9]+ failed, [0-9]+ soft errs, [0-9]+ hard errs' report | tail -1
