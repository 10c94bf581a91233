package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// benchTargets gives Cargo's options for the targets that have a harness of their own, in the
// packages that mention a crate. The others stay out, since libtest refuses that harness's options.
func benchTargets(p *project, crate string) string {
	var targets []string
	for _, name := range p.holding("Cargo.toml", crate) {
		var manifest struct {
			Package struct{ Name string }
			Bench   []struct {
				Name     string
				Harness  *bool
				Features []string `toml:"required-features"`
			}
		}
		_ = toml.Unmarshal([]byte(p.read(name)), &manifest) // Cargo reports a broken manifest better
		inWorkspace := name == "Cargo.toml" || strings.Contains(p.read("Cargo.toml"), "[workspace")
		for _, bench := range manifest.Bench {
			if bench.Harness == nil || *bench.Harness || !inWorkspace {
				continue
			}
			targets = append(targets, "--bench "+word(bench.Name))
			for _, feature := range bench.Features {
				if !strings.Contains(feature, "/") {
					feature = manifest.Package.Name + "/" + feature
				}
				targets = append(targets, "--features "+word(feature))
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
	suite.Advice = "Each side builds in a folder of its own. The debug information lets a profile\n" +
		"name inlined functions and source lines."
	suite.Fetch = "cargo fetch"
	// A user's own Cargo settings may name one folder for all builds, where each side would run the other's code.
	suite.Env = map[string]string{"CARGO_TARGET_DIR": "target", "CARGO_BUILD_BUILD_DIR": "target"}
	suite.Env["CARGO_PROFILE_BENCH_DEBUG"] = "1"
	const bench = "cargo bench --quiet --workspace "
	switch criterion, bencher := benchTargets(p, "criterion"), benchTargets(p, "bencher"); {
	case criterion != "":
		suite.Title, suite.Harness, suite.Build = "Criterion", "criterion", bench+criterion+" --no-run"
		suite.Run = bench + criterion + " -- --noplot --discard-baseline" +
			" --warm-up-time 0.2 --measurement-time 0.5 --sample-size 10 --nresamples 2000 {filter}"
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

// cargoWorkspace is the part of `cargo metadata` that is used.
type cargoWorkspace struct {
	Root     string   `json:"workspace_root"`
	Members  []string `json:"workspace_members"`
	Packages []cargoPackage
}

type cargoPackage struct {
	ID, Name, Version, Source string
	Manifest                  string `json:"manifest_path"`
	Targets                   []cargoTarget
}

type cargoTarget struct {
	Name     string
	Kind     []string
	Source   string   `json:"src_path"`
	Features []string `json:"required-features"`
}

// cargo keeps each side's build in its own folder, whatever the user's Cargo settings say.
func (c *Checkout) cargo(step Step, args ...string) Command {
	target := filepath.Join(c.Dir, "target")
	env := []string{"CARGO_TARGET_DIR=" + target, "CARGO_BUILD_BUILD_DIR=" + target}
	env = append(env, "CARGO_PROFILE_BENCH_STRIP=none") // probes and profiles find functions by name
	if c.Suite.Env["CARGO_PROFILE_BENCH_DEBUG"] == "" { // a profile needs it to name source lines
		env = append(env, "CARGO_PROFILE_BENCH_DEBUG=1")
	}
	return Command{Step: step, Args: append([]string{"cargo"}, args...), Env: env}
}

// fetchCrates downloads the dependencies, and describes them all.
func (c *Checkout) fetchCrates(ctx context.Context) (workspace cargoWorkspace, err error) {
	output, err := c.Run(ctx, c.cargo(StepFetch, "metadata", "--format-version=1", "--all-features"))
	if err != nil {
		return workspace, err
	}
	return workspace, json.Unmarshal(output.Stdout, &workspace)
}

// cargoOption matches those of a suite's arguments that are Cargo's, and not the harness's.
var cargoOption = regexp.MustCompile(`^--(features=|(all|no-default)-features$)`)

// rustObject is the first input in the linker's command, as rustc prints it.
var rustObject = regexp.MustCompile(` "[^"]*\.o" `)

const codegenUnitsVariable = "CARGO_PROFILE_BENCH_CODEGEN_UNITS"

func (c *Checkout) setsCodegenUnits(workspace cargoWorkspace) bool {
	manifest, _ := c.read(filepath.Join(workspace.Root, "Cargo.toml")) // Cargo has read it
	var settings struct{ Profile map[string]map[string]any }
	_ = toml.Unmarshal(manifest, &settings)
	inManifest := cmp.Or(settings.Profile["bench"]["codegen-units"], settings.Profile["release"]["codegen-units"])
	return inManifest != nil || cmp.Or(c.Suite.Env[codegenUnitsVariable], os.Getenv(codegenUnitsVariable)) != ""
}

// buildBench compiles one benchmark program, and keeps what it takes to link it again.
func (c *Checkout) buildBench(
	ctx context.Context, workspace cargoWorkspace, crate cargoPackage, target cargoTarget, options []string,
) (program, error) {
	options = slices.Concat(options, slices.DeleteFunc(slices.Clone(c.Suite.Args), func(arg string) bool {
		return !cargoOption.MatchString(arg)
	}))
	build := c.cargo(StepBuild, slices.Concat(
		[]string{"rustc", "--offline", "--quiet", "--profile=bench", "--message-format=json-render-diagnostics"},
		[]string{"--manifest-path", crate.Manifest, "--bench", target.Name},
		[]string{"--features=" + strings.Join(target.Features, ",")},
		options, []string{"--", "-Csave-temps", "--print=link-args"},
	)...)
	if !c.setsCodegenUnits(workspace) {
		// With several, any edit may regroup a crate's functions, and so change what is inlined far from it.
		build.Env = append(build.Env, codegenUnitsVariable+"=1")
	}
	// In a file, its messages do not bury the compiler's errors.
	file := c.scratchPath("cargo.json")
	build.Line, build.Args = words(build.Args)+" > "+quote(file), nil
	if _, err := c.Run(ctx, build); err != nil {
		return program{}, err
	}
	messages, err := c.read(file)
	if err != nil {
		return program{}, err
	}
	dir := filepath.Dir(crate.Manifest)
	built := program{Dir: dir, Env: []string{"CARGO_MANIFEST_DIR=" + dir}, LinkDir: workspace.Root}
	for line := range bytes.Lines(messages) {
		var message struct {
			Target     cargoTarget
			Executable string
		}
		if json.Unmarshal(line, &message) == nil {
			if slices.Contains(message.Target.Kind, "bench") {
				built.Path = message.Executable
			}
		} else if first := rustObject.FindIndex(line); first != nil {
			built.Link, built.Inputs = string(line), first[0]
		}
	}
	if built.Path == "" {
		return program{}, fmt.Errorf("cargo made no program for the benchmark target %s", target.Name)
	}
	return built, nil
}
