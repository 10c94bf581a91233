package harness

import (
	"cmp"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
)

var jmhHarness = harness{
	name: bench.HarnessJMH, kind: "maven", find: findMaven,
	build:   "mvn -q package -DskipTests",
	command: "java -jar target/benchmarks.jar", filter: jmhFilter,
}

func findMaven(p *project) []Found {
	if !p.has("pom.xml") {
		return nil
	}
	const dependencies = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1"
	var suites []Found
	poms := p.holding("pom.xml", "jmh-core")
	for _, pom := range poms {
		if strings.Contains(p.read(pom), "<packaging>pom</packaging>") {
			continue
		}
		module, maven := path.Dir(pom), "mvn -B -q"
		if module != "." && strings.Contains(p.read("pom.xml"), "<module>") {
			maven += " -am -pl " + word(module)
		} else if module != "." {
			maven += " -f " + word(pom)
		}
		var classes []string
		for _, part := range []string{"classes", "test-classes", "dependency/*"} {
			classes = append(classes, path.Join(module, "target", part))
		}
		suites = append(suites, Found{
			Name: cmp.Or(strings.Trim(path.Base(module), "."), "maven"), Title: "JMH",
			Advice: "Each run is one fork. Raise -wi if your code needs longer to warm up.",
			Suite: config.Suite{
				Harness: "jmh", Fetch: maven + " " + dependencies + ":go-offline -DexcludeReactor",
				Build: maven + " -DskipTests package " + dependencies + ":copy-dependencies",
				Run: "java -cp " + word(strings.Join(classes, string(os.PathListSeparator))) +
					" org.openjdk.jmh.Main -f 1 -wi 4 -w 200ms -i 2 -r 200ms -foe true -rf json -rff {output} {filter}",
			},
			VariantName: "serial-gc", Variant: withEnv("JAVA_TOOL_OPTIONS", "-XX:+UseSerialGC"),
		})
	}
	return suites
}

// jmhFilter also narrows each parameter that all the cases have. A console table shortens names from the left.
func jmhFilter(cases []bench.Measure) []string {
	values, users := map[string][]string{}, map[string]int{}
	var keys []string
	methods := eachCase(cases, func(name, _ string) string {
		method, parameters, _ := strings.Cut(strings.TrimSuffix(name, ")"), "(")
		for parameter := range strings.SplitSeq(parameters, ", ") {
			key, value, ok := strings.Cut(parameter, "=")
			if !ok && len(keys) > 0 { // the value before had a comma, which -p cannot take
				users[keys[len(keys)-1]] = -len(cases)
			} else if ok && value != "" && !strings.Contains(value, ",") {
				keys, values[key] = append(keys, key), append(values[key], value)
				users[key]++
			}
		}
		return regexp.QuoteMeta(jmhShortened.ReplaceAllString(method, ""))
	})
	filter := []string{`(^|\.)(` + strings.Join(methods, "|") + ")$"}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if users[key] == len(cases) {
			slices.Sort(values[key])
			filter = append(filter, "-p", key+"="+strings.Join(slices.Compact(values[key]), ","))
		}
	}
	return filter
}

var jmhShortened = regexp.MustCompile(`^(?:[a-z]\.)+`)
