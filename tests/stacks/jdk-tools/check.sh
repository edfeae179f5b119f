# shellcheck shell=bash
# The JDK's own commands, with jshell's remote VM and a runtime image.
javac -d classes module-info.java hello/Hello.java
jar --create --file hello.jar --main-class hello.Hello -C classes .
java -p hello.jar -m hello
javap -c -cp hello.jar hello.Hello
jdeps -summary hello.jar
javadoc -quiet -d manual module-info.java hello/Hello.java >&2
grep -c Greets manual/hello/hello/Hello.html
keytool -genkeypair -keyalg EC -alias me -dname CN=me -keystore keys -storepass secret
jarsigner -keystore keys -storepass secret hello.jar me >&2
jarsigner -verify hello.jar | grep verified
jshell -s -J-Djava.util.prefs.userRoot=. script.jsh
jlink --add-modules java.logging --output image
image/bin/java --list-modules
