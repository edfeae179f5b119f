# shellcheck shell=bash
# An HTTP server and its clients on the native epoll transport, with pooled direct buffers.
java --enable-native-access=ALL-UNNAMED -cp "$FILES/lib/*" Main.java
