package harness

import (
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"stepwatch/internal/bench"
)

var googleHarness = harness{
	name: bench.HarnessGoogle, kind: "cmake", find: findCMake,
	build:   "cmake --build build --config Release",
	command: "build/benchmarks", filter: googleFilter,
}

func findCMake(p *project) []Found {
	if !p.has("CMakeLists.txt") {
		return nil
	}
	links := regexp.MustCompile(`(?im)^\s*target_link_libraries\s*\(\s*([\w.+-]+|\$\{PROJECT_NAME\})\s([^)]*)\)`)
	google := regexp.MustCompile(`(^|[\s:])benchmark(_main)?(\s|$)`)
	catchTests := catch2Benchmarks(p)
	var suites []Found
	for _, list := range p.holding("CMakeLists.txt", "") {
		content := p.read(list)
		for _, link := range links.FindAllStringSubmatch(content, -1) {
			if !regexp.MustCompile(`(?i)add_executable\s*\(\s*` + regexp.QuoteMeta(link[1]) + `\s`).MatchString(content) {
				continue
			}
			target := link[1]
			if named := regexp.MustCompile(`(?im)^\s*project\s*\(\s*([\w.+-]+)`).FindStringSubmatch(content + "\n" + p.read("CMakeLists.txt")); named != nil && target[0] == '$' {
				target = named[1]
			}
			suite := cmakeSuite(p, path.Dir(list), target)
			switch {
			case google.MatchString(link[2]):
				suite.Title, suite.Harness = "Google Benchmark", "google-benchmark"
				suite.Run += " --benchmark_min_time=0.1 --benchmark_format=json {filter}"
			case strings.Contains(link[2], "Catch2") && len(catchTests) > 0:
				suite.Title, suite.Harness = "Catch2", "catch2"
				suite.Run += catch2Selection(catchTests) + " --benchmark-samples 20 --reporter xml {filter}"
			default:
				continue
			}
			suites = append(suites, suite)
		}
	}
	return suites
}

func cmakeSuite(p *project, dir, target string) Found {
	configure := "cmake -S . -B build/stepwatch -DCMAKE_BUILD_TYPE=Release"
	for _, option := range regexp.MustCompile(`(?im)^\s*option\s*\(\s*(\w*BENCH\w*)\s`).FindAllStringSubmatch(p.read("CMakeLists.txt"), -1) {
		configure += " -D" + option[1] + "=ON"
	}
	if runtime.GOOS == "windows" {
		dir = path.Join(dir, "Release")
	}
	suite := Found{Name: target, VariantName: "native", Variant: withEnv("CXXFLAGS", "-march=native")}
	suite.Build = "cmake --build build/stepwatch --config Release --parallel 4 --target " + word(target)
	suite.Run = word(filepath.FromSlash(path.Join("build/stepwatch", dir, target)))
	if len(p.holding("CMakeLists.txt", "FetchContent")) > 0 {
		suite.Fetch = configure // it downloads as it configures
	} else {
		suite.Build = configure + " && " + suite.Build
	}
	return suite
}

func googleFilter(cases []bench.Measure) []string {
	return []string{"--benchmark_filter=" + exactNames(cases)}
}
