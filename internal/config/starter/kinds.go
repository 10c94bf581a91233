package starter

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"stepwatch/internal/config"
	"stepwatch/internal/text"
)

// word makes a name from the project's files one word of this system's shell.
func word(s string) string {
	if quoted := text.QuotePOSIX(s); quoted == s || runtime.GOOS != "windows" {
		return quoted
	}
	return `"` + s + `"`
}

func withEnv(name, value string) config.Variant {
	return config.Variant{Env: map[string]string{name: value}}
}

func findGo(p *project) []Suite {
	if !p.has("go.mod") || len(p.holding("*_test.go", "func Benchmark")) == 0 {
		return nil
	}
	return []Suite{{
		Name: "go", Title: "Go benchmarks", Suite: config.Suite{Harness: config.HarnessGo, Fetch: "go mod download"},
		Advice:      "Go needs no commands: stepwatch builds and starts the test binaries.\nTo measure only some, add packages = ['./parser/...'].",
		VariantName: "noinline", Variant: withEnv("GOFLAGS", "-gcflags=-l"),
	}}
}

// benchTargets gives Cargo's options for the targets that have a harness of their own, in the
// packages that mention a crate. The others stay out, since libtest refuses that harness's options.
func benchTargets(p *project, crate string) string {
	var targets []string
	for _, name := range p.holding("Cargo.toml", crate) {
		var manifest struct {
			Bench []struct {
				Name    string
				Harness *bool
			}
		}
		_ = toml.Unmarshal([]byte(p.read(name)), &manifest) // Cargo reports a broken manifest better
		for _, bench := range manifest.Bench {
			if bench.Harness != nil && !*bench.Harness && (name == "Cargo.toml" || strings.Contains(p.read("Cargo.toml"), "[workspace")) {
				targets = append(targets, "--bench "+word(bench.Name))
			}
		}
	}
	return strings.Join(targets, " ")
}

func findCargo(p *project) []Suite {
	if !p.has("Cargo.toml") {
		return nil
	}
	suite := Suite{Name: "cargo", VariantName: "native", Variant: withEnv("RUSTFLAGS", "-C target-cpu=native")}
	suite.Advice = "Each side builds in a folder of its own. The debug information lets a profile\nname inlined functions and source lines."
	suite.Fetch = "cargo fetch"
	// A user's own Cargo settings may name one folder for all builds, where each side would run the other's code.
	suite.Env = map[string]string{"CARGO_TARGET_DIR": "target", "CARGO_BUILD_BUILD_DIR": "target"}
	suite.Env["CARGO_PROFILE_BENCH_DEBUG"] = "1"
	const bench = "cargo bench --quiet --workspace "
	switch criterion, bencher := benchTargets(p, "criterion"), benchTargets(p, "bencher"); {
	case criterion != "":
		suite.Title, suite.Harness, suite.Build = "Criterion", "criterion", bench+criterion+" --no-run"
		suite.Run = bench + criterion + " -- --noplot --discard-baseline --warm-up-time 0.2 --measurement-time 0.5 --sample-size 10 --nresamples 2000 {filter}"
	case bencher != "":
		suite.Title, suite.Harness = "the bencher crate", "libtest"
		suite.Build, suite.Run = bench+bencher+" --no-run", bench+bencher
		suite.Advice += "\nbencher cannot select several benchmarks by name, so every run has all of them."
	case len(p.holding("*.rs", "#[bench]")) > 0:
		suite.Title, suite.Harness = "libtest benchmarks", "libtest"
		suite.Build, suite.Run = "cargo bench --workspace --no-run", "cargo bench --workspace -- {filter}"
		if !strings.Contains(p.read("rust-toolchain.toml")+p.read("rust-toolchain"), "nightly") {
			suite.Env["RUSTUP_TOOLCHAIN"] = "nightly"
			suite.Advice += "\n#[bench] needs nightly Rust: rustup toolchain install nightly"
		}
	default:
		return nil
	}
	return []Suite{suite}
}

func findMaven(p *project) []Suite {
	if !p.has("pom.xml") {
		return nil
	}
	const dependencies = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1"
	var suites []Suite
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
		suites = append(suites, Suite{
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

func findDotnet(p *project) []Suite {
	var suites []Suite
	for _, name := range p.holding("*.[cf]sproj", "BenchmarkDotNet") {
		framework := ""
		if several := regexp.MustCompile(`<TargetFrameworks>(?:[^<]*;)?([\w.]+)<`).FindStringSubmatch(p.read(name)); several != nil {
			framework = " -f " + several[1]
		}
		suites = append(suites, Suite{
			Name: strings.TrimSuffix(path.Base(name), path.Ext(name)), Title: "BenchmarkDotNet",
			Advice: "The program must pass its arguments on: BenchmarkSwitcher.FromAssembly(...).Run(args).\n" +
				"--attribute Benchmark selects all cases, which keeps it from asking; {filter} narrows them.",
			Suite: config.Suite{
				Harness: "benchmarkdotnet", Fetch: "dotnet restore " + word(name),
				Build: "dotnet build " + word(name) + " -c Release --no-restore --disable-build-servers" + framework,
				Run: "dotnet run --project " + word(name) + " -c Release --no-build" + framework +
					" -- --attribute Benchmark --job short --iterationTime 250 --inProcess --exporters json --artifacts BenchmarkDotNet.Artifacts {filter}",
				Output: "BenchmarkDotNet.Artifacts/results/*.json",
			},
			VariantName: "nopgo", Variant: withEnv("DOTNET_TieredPGO", "0"),
		})
	}
	return suites
}

func findCMake(p *project) []Suite {
	if !p.has("CMakeLists.txt") {
		return nil
	}
	links := regexp.MustCompile(`(?im)^\s*target_link_libraries\s*\(\s*([\w.+-]+|\$\{PROJECT_NAME\})\s([^)]*)\)`)
	google := regexp.MustCompile(`(^|[\s:])benchmark(_main)?(\s|$)`)
	catchTests := catch2Benchmarks(p)
	var suites []Suite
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

func cmakeSuite(p *project, dir, target string) Suite {
	configure := "cmake -S . -B build/stepwatch -DCMAKE_BUILD_TYPE=Release"
	for _, option := range regexp.MustCompile(`(?im)^\s*option\s*\(\s*(\w*BENCH\w*)\s`).FindAllStringSubmatch(p.read("CMakeLists.txt"), -1) {
		configure += " -D" + option[1] + "=ON"
	}
	if runtime.GOOS == "windows" {
		dir = path.Join(dir, "Release")
	}
	suite := Suite{Name: target, VariantName: "native", Variant: withEnv("CXXFLAGS", "-march=native")}
	suite.Build = "cmake --build build/stepwatch --config Release --parallel 4 --target " + word(target)
	suite.Run = word(filepath.FromSlash(path.Join("build/stepwatch", dir, target)))
	if len(p.holding("CMakeLists.txt", "FetchContent")) > 0 {
		suite.Fetch = configure // it downloads as it configures
	} else {
		suite.Build = configure + " && " + suite.Build
	}
	return suite
}

func findNpm(p *project) []Suite {
	var manifest struct{ Scripts map[string]string }
	content := p.read("package.json")
	if json.Unmarshal([]byte(content), &manifest) != nil {
		return nil
	}
	suite := Suite{Name: "npm", VariantName: "jitless", Variant: withEnv("NODE_OPTIONS", "--jitless")}
	// Packages' own scripts run in the build, which has no network.
	suite.Fetch, suite.Build = "npm install --ignore-scripts --no-audit --no-fund", "npm rebuild"
	if p.has("package-lock.json") {
		suite.Fetch = strings.Replace(suite.Fetch, "install", "ci", 1)
	}
	if manifest.Scripts["build"] != "" {
		suite.Build += " && npm run build"
	}
	if strings.Contains(content, `"vitest"`) && len(p.holding("*.bench*.*", "")) > 0 {
		suite.Title, suite.Harness = "vitest", "vitest"
		suite.Run = "node node_modules/vitest/vitest.mjs bench --run --outputJson {output} {filter}"
		suite.VariantName, suite.Variant = "small-heap", withEnv("NODE_OPTIONS", "--max-semi-space-size=1")
		return []Suite{suite}
	}
	for _, script := range []string{"bench", "benchmark", "benchmarks", "perf"} {
		if manifest.Scripts[script] != "" {
			suite.Title, suite.Run = "the npm script "+script, "npm run --silent "+script
			return []Suite{suite}
		}
	}
	return nil
}
