#!/bin/sh
# Gathers JMH and, in a Maven project, the project's own dependencies.
set -e
lib=$PWD/stepwatch_snippet/lib
copy=org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies
mvn -B -q -f stepwatch_snippet/pom.xml $copy -DoutputDirectory="$lib"
if [ -f pom.xml ]; then
	# Modules that depend on each other cannot be resolved unbuilt; the build takes those from their sources.
	mvn -B -q --fail-never $copy -DincludeScope=runtime -DoutputDirectory="$lib"
fi
