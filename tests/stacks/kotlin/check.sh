# shellcheck shell=bash
# The Kotlin compiler must write the same classes, and they must run.
library=$(printf '%s:' "$FILES"/lib/kotlin-stdlib-2*.jar "$FILES"/lib/kotlinx-coroutines-core-jvm-*.jar)
java -cp "$FILES/lib/*" org.jetbrains.kotlin.cli.jvm.K2JVMCompiler -no-stdlib -no-reflect -cp "$library" -d classes Main.kt
sha256sum classes/*.class
java -cp "${library}classes" MainKt
