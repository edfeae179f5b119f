# shellcheck shell=bash
# An annotation processor that breaks into javac through Unsafe.
javac -proc:full -cp "$FILES/lib/*" -d classes Main.java
java -cp classes Main
javap -p -cp classes "Main\$Order"
