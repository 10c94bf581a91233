#!/bin/sh
# Compiles the snippet, and with it whatever it uses of the project's sources.
set -e
here=stepwatch_snippet
sources=$(find . -type d -path '*/src/main/java' | tr '\n' :)src
classes=$here/classes:$(find $here/lib -name '*.jar' | tr '\n' :)$(find . -type d -path '*/src/main/resources' | tr '\n' :)$CLASSPATH
mkdir -p $here/classes
javac -g -encoding UTF-8 -implicit:class -processor org.openjdk.jmh.generators.BenchmarkProcessor \
	-cp "$classes" -sourcepath "$sources" -d $here/classes $here/*.java
printf -- '-cp "%s"\n' "$classes" >$here/classpath
