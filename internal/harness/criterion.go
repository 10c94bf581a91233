package harness

import (
	"strings"

	"github.com/pelletier/go-toml/v2"

	"stepwatch/internal/bench"
)

var criterionHarness = harness{
	name: bench.HarnessCriterion, kind: "cargo", find: findCargo,
	command: "cargo bench --", filter: criterionFilter,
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

func findCargo(p *project) []Found {
	if !p.has("Cargo.toml") {
		return nil
	}
	suite := Found{Name: "cargo", VariantName: "native", Variant: withEnv("RUSTFLAGS", "-C target-cpu=native")}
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
	return []Found{suite}
}

func criterionFilter(cases []bench.Measure) []string { return []string{exactNames(cases)} }
