package harness

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
)

var (
	cmakeProject = regexp.MustCompile(`(?im)^\s*project\s*\(\s*([\w.+-]+)`)
	cmakeOption  = regexp.MustCompile(`(?im)^\s*option\s*\(\s*(\w*BENCH\w*)\s`)
	// cmakeOtherOption matches those that do something else than add the benchmarks.
	cmakeOtherOption = regexp.MustCompile(`(?i)(^|_)(NO|DISABLE|SKIP|WITHOUT|SYSTEM|EXTERNAL|INSTALL|RUN)(_|$)`)
)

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
			executable := regexp.MustCompile(`(?i)add_executable\s*\(\s*` + regexp.QuoteMeta(link[1]) + `\s`)
			if !executable.MatchString(content) {
				continue
			}
			target := link[1]
			named := cmakeProject.FindStringSubmatch(content + "\n" + p.read("CMakeLists.txt"))
			if named != nil && target[0] == '$' {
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
	isGoogle := func(suite Found) bool { return suite.Harness == bench.HarnessGoogle }
	if !slices.ContainsFunc(suites, isGoogle) && len(p.holding("*.c[cpx]*", "benchmark/benchmark.h")) > 0 {
		// Only CMake can tell the targets that its functions and loops make.
		driven := config.Suite{Harness: bench.HarnessGoogle}
		suites = append(suites, Found{Name: "cmake", Title: "Google Benchmark", Suite: driven})
	}
	return suites
}

func cmakeSuite(p *project, dir, target string) Found {
	configure := "cmake -S . -B build/stepwatch " + words(cmakeOptions(p))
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

// cmakeOptions ask for a release build with its benchmarks.
func cmakeOptions(p *project) []string {
	options := []string{"-DCMAKE_BUILD_TYPE=Release"}
	if runtime.GOOS != "windows" {
		// CMake's own flags, the source lines that a profile needs, and sections that can be compared and moved.
		const flags = "_FLAGS_RELEASE=-O3 -DNDEBUG -g1 -ffunction-sections -fdata-sections"
		options = append(options, "-DCMAKE_C"+flags, "-DCMAKE_CXX"+flags)
	}
	for _, option := range cmakeOption.FindAllStringSubmatch(p.read("CMakeLists.txt"), -1) {
		if !cmakeOtherOption.MatchString(option[1]) {
			options = append(options, "-D"+option[1]+"=ON")
		}
	}
	return options
}

// cmakeTarget is the part of a target in CMake's file API that is used.
type cmakeTarget struct {
	Name, Type         string
	Paths              struct{ Build string }
	Artifacts, Sources []struct{ Path string }
}

func isCMakeOption(arg string) bool { return strings.HasPrefix(arg, "-D") }

// cmakeInput is the first object file in a linker's command.
var cmakeInput = regexp.MustCompile(` "?CMakeFiles/`)

const cmakeFolder = "cmake"

// cmakeProducts are what a benchmark might load or read, such as a plug-in or generated data, by slashed names within
// the worktree.
func (c *Checkout) cmakeProducts() (products []string) {
	_ = c.within(c.scratchPath(cmakeFolder), func(root *os.Root, folder string) error {
		return fs.WalkDir(root.FS(), filepath.ToSlash(folder), func(name string, file fs.DirEntry, err error) error {
			if err == nil && file.Type().IsRegular() && path.Ext(name) != ".o" {
				products = append(products, name)
			}
			return nil
		})
	})
	return products
}

// buildWithCMake builds the executables that are wanted, and gives them by their targets' names.
func (c *Checkout) buildWithCMake(ctx context.Context, wanted func(cmakeTarget) bool) (map[string]program, error) {
	build := c.scratchPath(cmakeFolder)
	targets, err := c.configure(ctx, build)
	if err != nil {
		return nil, err
	}
	programs := map[string]program{}
	var names, libraries []string
	for _, target := range targets {
		if len(target.Artifacts) == 0 {
			continue
		}
		artifact := absolute(build, target.Artifacts[0].Path)
		if target.Type == "SHARED_LIBRARY" {
			libraries = append(libraries, filepath.Dir(artifact))
		}
		if target.Type != "EXECUTABLE" || !wanted(target) {
			continue
		}
		found := program{Path: artifact, LinkDir: absolute(build, target.Paths.Build)}
		link, _ := c.read(filepath.Join(found.LinkDir, "CMakeFiles", target.Name+".dir", "link.txt"))
		if first := cmakeInput.FindIndex(link); first != nil {
			found.Link, found.Inputs = string(link), first[0]
		}
		programs[target.Name], names = found, append(names, target.Name)
	}
	if len(names) == 0 {
		return nil, errors.New("CMake has no target with benchmarks; put the option that adds them in the suite's args")
	}
	// The user's own search path would win over the programs' own, and may hold an installed copy.
	if searched := cmp.Or(c.Suite.Env["LD_LIBRARY_PATH"], os.Getenv("LD_LIBRARY_PATH")); searched != "" {
		for name, found := range programs {
			found.Env = []string{"LD_LIBRARY_PATH=" + strings.Join(append(libraries, searched), ":")}
			programs[name] = found
		}
	}
	args := []string{"cmake", "--build", build, "--parallel", strconv.Itoa(runtime.NumCPU()), "--target"}
	return programs, c.runAll(ctx, Command{Step: StepBuild, Args: append(args, names...)})
}

func (c *Checkout) configure(ctx context.Context, build string) ([]cmakeTarget, error) {
	p, err := c.project()
	if err != nil {
		return nil, err
	}
	api := filepath.Join(build, ".cmake", "api", "v1")
	if err := c.write(filepath.Join(api, "query", "codemodel-v2"), nil); err != nil {
		return nil, err
	}
	configure := Command{Step: StepBuild, Args: slices.Concat(
		[]string{"cmake", "-S", ".", "-B", build, "-G", "Unix Makefiles", "-DBENCHMARK_ENABLE_TESTING=OFF"},
		cmakeOptions(p),
		slices.DeleteFunc(slices.Clone(c.Suite.Args), func(arg string) bool { return !isCMakeOption(arg) }),
	)}
	if len(slices.Concat(p.holding("CMakeLists.txt", "FetchContent"), p.holding("*.cmake", "FetchContent"))) > 0 {
		configure.Step = StepFetch // it downloads as it configures
	}
	if _, err := c.Run(ctx, configure); err != nil {
		return nil, err
	}
	files, err := fs.Glob(os.DirFS(api), "reply/target-*.json")
	targets := make([]cmakeTarget, len(files))
	for i, file := range files {
		err = cmp.Or(err, c.readJSON(filepath.Join(api, file), &targets[i]))
	}
	return targets, err
}

func absolute(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
