package harness

import (
	"path"
	"regexp"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
)

var dotNetHarness = harness{
	name: bench.HarnessDotNet, kind: "dotnet", find: findDotnet,
	command: "dotnet run -c Release --", all: "--filter *", filter: dotNetFilter,
}

func findDotnet(p *project) []Found {
	var suites []Found
	for _, name := range p.holding("*.[cf]sproj", "BenchmarkDotNet") {
		framework := ""
		several := regexp.MustCompile(`<TargetFrameworks>(?:[^<]*;)?([\w.]+)<`).FindStringSubmatch(p.read(name))
		if several != nil {
			framework = " -f " + several[1]
		}
		suites = append(suites, Found{
			Name: strings.TrimSuffix(path.Base(name), path.Ext(name)), Title: "BenchmarkDotNet",
			Advice: "The program must pass its arguments on: BenchmarkSwitcher.FromAssembly(...).Run(args).\n" +
				"--attribute Benchmark selects all cases, which keeps it from asking; {filter} narrows them.",
			Suite: config.Suite{
				Harness: "benchmarkdotnet", Fetch: "dotnet restore " + word(name),
				Build: "dotnet build " + word(name) + " -c Release --no-restore --disable-build-servers" + framework,
				Run: "dotnet run --project " + word(name) + " -c Release --no-build" + framework +
					" -- --attribute Benchmark --job short --iterationTime 250 --inProcess" +
					" --exporters json --artifacts BenchmarkDotNet.Artifacts {filter}",
				Output: "BenchmarkDotNet.Artifacts/results/*.json",
			},
			VariantName: "nopgo", Variant: withEnv("DOTNET_TieredPGO", "0"),
		})
	}
	return suites
}

func dotNetFilter(cases []bench.Measure) []string {
	return append([]string{"--filter"}, eachCase(cases, func(name, class string) string {
		method := strings.TrimPrefix(beforeParameters(name), class+".")
		if strings.ContainsAny(method, " '") { // a description, which --filter does not see
			method = "*"
		}
		if class == "" && strings.Contains(method, ".") {
			return "*" + method
		}
		return "*" + class + "." + method
	})...)
}
