package harness

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"html"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/bench"
	"stepwatch/internal/config"
)

const mavenDependencies = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1"

// jmhModules are the folders of the Maven modules that depend on JMH.
func jmhModules(p *project) []string {
	var modules []string
	for _, pom := range p.holding("pom.xml", "jmh-core") {
		if !strings.Contains(p.read(pom), "<packaging>pom</packaging>") {
			modules = append(modules, path.Dir(pom))
		}
	}
	return modules
}

// classFolders are where a module's build leaves its classes and its dependencies.
func classFolders(module string) []string {
	var folders []string
	for _, part := range []string{"classes", "test-classes", "dependency/*"} {
		folders = append(folders, path.Join(module, "target", part))
	}
	return folders
}

func findMaven(p *project) []Found {
	if !p.has("pom.xml") {
		return nil
	}
	var suites []Found
	for _, module := range jmhModules(p) {
		maven := "mvn -B -q"
		if module != "." && strings.Contains(p.read("pom.xml"), "<module>") {
			maven += " -am -pl " + word(module)
		} else if module != "." {
			maven += " -f " + word(path.Join(module, "pom.xml"))
		}
		suites = append(suites, Found{
			Name: cmp.Or(strings.Trim(path.Base(module), "."), "maven"), Title: "JMH",
			Advice: "Each run is one fork. Raise -wi if your code needs longer to warm up.",
			Suite: config.Suite{
				Harness: bench.HarnessJMH, Fetch: maven + " " + mavenDependencies + ":go-offline -DexcludeReactor",
				Build: maven + " -DskipTests package " + mavenDependencies + ":copy-dependencies",
				Run: "java -cp " + word(strings.Join(classFolders(module), string(os.PathListSeparator))) +
					" org.openjdk.jmh.Main -f 1 -wi 4 -w 200ms -i 2 -r 200ms -foe true -rf json -rff {output} {filter}",
			},
			VariantName: "serial-gc", Variant: withEnv("JAVA_TOOL_OPTIONS", "-XX:+UseSerialGC"),
		})
	}
	return suites
}

// pom is the part of a Maven project that is used.
type pom struct {
	Artifact string   `xml:"artifactId"`
	Modules  []string `xml:"modules>module"`
}

func readPOM(p *project, module string) (parsed pom) {
	decoder := xml.NewDecoder(strings.NewReader(p.read(path.Join(module, "pom.xml"))))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	_ = decoder.Decode(&parsed) // Maven reports a broken one better
	return parsed
}

// reactorOf lists a module and all those that Maven builds with it.
func reactorOf(p *project, module string) []string {
	modules := []string{module}
	for i := 0; i < len(modules); i++ {
		for _, name := range readPOM(p, modules[i]).Modules {
			if below := path.Join(modules[i], name); !slices.Contains(modules, below) {
				modules = append(modules, below)
			}
		}
	}
	return modules
}

// buildWithMaven builds some modules, and gives each one's class path. A module that the top project does not
// list is built with it all the same, or it would take the project's code from a repository.
func (c *Checkout) buildWithMaven(ctx context.Context, p *project, modules []string) (map[string]string, error) {
	reactor := reactorOf(p, ".")
	listed := "<module>" + c.xmlPath(".") + "</module>"
	for _, module := range modules {
		if !slices.Contains(reactor, module) {
			listed += "<module>" + c.xmlPath(module) + "</module>"
		}
	}
	all := "<project><modelVersion>4.0.0</modelVersion><groupId>stepwatch</groupId><artifactId>all</artifactId>" +
		"<version>1</version><packaging>pom</packaging><modules>" + listed + "</modules></project>"
	if err := c.write(c.scratchPath("pom.xml"), []byte(all)); err != nil {
		return nil, err
	}
	maven := []string{"mvn", "-B", "-q", "-f", c.scratchPath("pom.xml"), "-am"}
	for _, module := range modules {
		maven = append(maven, "-pl", ":"+readPOM(p, module).Artifact)
	}
	if c.Confined {
		fetch := slices.Concat(maven, []string{mavenDependencies + ":go-offline", "-DexcludeReactor"})
		if _, err := c.Run(ctx, Command{Step: StepFetch, Args: fetch}); err != nil {
			return nil, err
		}
	}
	maven = append(maven, "-DskipTests", "-Dmaven.javadoc.skip", "package", mavenDependencies+":copy-dependencies")
	if _, err := c.Run(ctx, Command{Step: StepBuild, Args: maven}); err != nil {
		return nil, err
	}
	classPaths := map[string]string{}
	for _, module := range modules {
		if err := c.checkOwnJars(p, module, reactor); err != nil {
			return nil, err
		}
		classPaths[module] = strings.Join(c.inDir(classFolders(module)), string(os.PathListSeparator))
	}
	return classPaths, nil
}

func (c *Checkout) xmlPath(module string) string {
	relative, _ := filepath.Rel(c.Scratch, filepath.Join(c.Dir, module)) // both are in the worktree
	return html.EscapeString(relative)
}

// checkOwnJars refuses a module that takes another of the project's from a repository, as both sides would.
func (c *Checkout) checkOwnJars(p *project, module string, reactor []string) error {
	for _, other := range reactor {
		artifact := readPOM(p, other).Artifact
		jars, _ := fs.Glob(p.files, path.Join(module, "target", "dependency", artifact+"-[0-9]*.jar"))
		built, _ := fs.Glob(p.files, path.Join(other, "target", "*.jar"))
		if len(jars) > 0 && len(built) == 0 {
			return fmt.Errorf("%s depends on the published %s, so this side does not run its own code; "+
				"have it depend on the version in %s", module, path.Base(jars[0]), path.Join(other, "pom.xml"))
		}
	}
	return nil
}
