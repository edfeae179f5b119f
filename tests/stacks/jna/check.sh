# shellcheck shell=bash
# Calls into libc through an interface and through direct mapping, with a structure and callbacks.
java --enable-native-access=ALL-UNNAMED -cp "$FILES/lib/*" Main.java
