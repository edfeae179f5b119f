# shellcheck shell=bash
# Tomcat, Spring Data and Hibernate over H2, under load from eight clients in the same VM.
javac -parameters -cp "$FILES/lib/*" -d classes shop/Shop.java
java -cp "$FILES/lib/*:classes" shop.Shop --server.address=127.0.0.1 --server.port=0 | tee /dev/stderr | grep '^result'
