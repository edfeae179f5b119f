# shellcheck shell=bash
mvn -B -q package
