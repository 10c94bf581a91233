package harness

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"stepwatch/internal/harness/classfile"
)

// jmhProbeIteration is longer than a measured one, since a probe has no warm-up.
const jmhProbeIteration = 4 * jmhIteration

// Reach compares the classes of the sides, and runs each case briefly with traps in the methods that differ.
// A case that springs no trap and opens no changed file runs the same code on the same data.
// Any other change to a class, or to a resource, may reach every case of the module.
func (d *jmhDriver) Reach(ctx context.Context, base Driver, changed []string, cases []Case) (map[string]Reach, error) {
	reach := map[string]Reach{}
	unshared := d.unshared(base.(*jmhDriver).Checkout, changed)
	for _, group := range groupsOf(cases) {
		probes := [2]*jmhProbe{{jmhDriver: base.(*jmhDriver), group: group}, {jmhDriver: d, group: group}}
		if err := trapMethods(probes, changed); err != nil {
			return nil, fmt.Errorf("%s: %w", group, err)
		}
		unreached := probes[1].sift(ctx, inGroup(cases, group), changed, unshared)
		if probes[0].hasOwnMethods || d.lacksAny(changed) {
			unreached = probes[0].sift(ctx, unreached, changed, unshared)
		}
		for _, c := range unreached {
			reach[c.Name] = Unreached
		}
	}
	return reach, context.Cause(ctx)
}

// jmhProbe is how to find the cases of one module that a change reaches, on one side.
type jmhProbe struct {
	*jmhDriver
	group string
	// entries are the folders and jars of the class path, and files is what the changed ones hold, by name.
	entries []string
	files   map[string][]byte
	// hasOwnMethods says that it has methods which the other side lacks.
	hasOwnMethods bool
}

// buildRecords matches what Maven and JMH write about each build. JMH's follow from the classes' annotations.
var buildRecords = regexp.MustCompile(`^META-INF/(maven/|MANIFEST\.MF$|BenchmarkList$|CompilerHints$)`)

func trapMethods(probes [2]*jmhProbe, changed []string) error {
	for _, p := range probes {
		if err := p.readClassPath(changed); err != nil {
			return err
		}
	}
	for side, p := range probes {
		if err := p.remove(p.trapFolder()); err != nil {
			return err
		}
		for name, content := range p.files {
			theirs, shared := probes[1-side].files[name]
			if shared && bytes.Equal(content, theirs) || buildRecords.MatchString(name) {
				continue
			}
			if err := p.trap(name, content, theirs); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (p *jmhProbe) trapFolder() string { return filepath.Join(p.helperFolder(p.group), "probe") }

// trap takes the other side's version of a file, which is nil if there is none.
func (p *jmhProbe) trap(name string, ours, theirs []byte) error {
	if path.Ext(name) != ".class" || strings.HasPrefix(name, "META-INF/") || !fs.ValidPath(name) {
		return errNoTrap
	}
	class, err := classfile.Parse(ours)
	if err != nil {
		return err
	}
	var other *classfile.Class
	if theirs != nil {
		if other, err = classfile.Parse(theirs); err != nil {
			return err
		}
	}
	difference := class.Differ(other)
	if !difference.Confined {
		return errNoTrap
	}
	p.hasOwnMethods = p.hasOwnMethods || difference.HasOwn
	trapped, err := class.WithTraps(difference.Methods)
	if err != nil {
		return err
	}
	return p.write(filepath.Join(p.trapFolder(), name), trapped)
}

var errNoTrap = errors.New("it differs in more than fields and methods")

// readClassPath reads the changed jars, and the changed files of folders.
func (p *jmhProbe) readClassPath(changed []string) error {
	plan, err := p.plan()
	if err != nil {
		return err
	}
	p.files = map[string][]byte{}
	for _, entry := range filepath.SplitList(plan.ClassPaths[p.group]) {
		within, err := filepath.Rel(p.Root, strings.TrimSuffix(entry, "*"))
		if err != nil {
			return err
		}
		p.entries = append(p.entries, within)
		for _, name := range changed {
			file := filepath.Join(p.Root, name)
			inFolder, isWithin := strings.CutPrefix(name, within+"/")
			switch {
			case !isWithin && name != within || !p.exists(file):
			case isWithin && !strings.HasSuffix(entry, "*"):
				err = p.open(file, os.O_RDONLY, func(file *os.File, _ int64) error { return p.add(inFolder, file) })
			default:
				err = p.open(file, os.O_RDONLY, p.addJar)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return nil
}

func (p *jmhProbe) addJar(file *os.File, size int64) error {
	jar, err := zip.NewReader(file, size)
	if err != nil {
		return err
	}
	total := uint64(0)
	for _, member := range jar.File {
		if total += min(member.UncompressedSize64, maxJarContent+1); total > maxJarContent {
			return fmt.Errorf("it holds more than %d MiB", maxJarContent>>20)
		}
		content, err := member.Open()
		if err == nil && !member.FileInfo().IsDir() {
			err = p.add(member.Name, content)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const maxJarContent = 512 << 20

// add refuses two versions of a file, since which of them is loaded depends on the order of jars.
func (p *jmhProbe) add(name string, file io.Reader) error {
	content, err := io.ReadAll(io.LimitReader(file, maxRead))
	if earlier, known := p.files[name]; known && !bytes.Equal(earlier, content) && !buildRecords.MatchString(name) {
		return fmt.Errorf("%s is on the class path twice", name)
	}
	p.files[name] = content
	return err
}

// sift returns the cases that the change does not reach on this side.
func (p *jmhProbe) sift(ctx context.Context, cases []Case, changed, unshared []string) []Case {
	plan, _ := p.plan() // it has been read
	reach := p.probeEach(ctx, cases, p.offClassPath(changed), p.offClassPath(unshared), func(c Case) (Command, error) {
		command := p.commandWith(plan, c, jmhProbeIteration, p.trapFolder())
		command.Args = slices.Insert(command.Args, 1, "-XX:-UsePerfData") // or the JVM opens the suite's folder
		command.Env = []string{requestVariable + "=" + request{verbTry, 1, c.ID}.String()}
		return command, nil
	})
	return unreachedOf(cases, reach)
}

func (p *jmhProbe) offClassPath(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(p.entries, func(entry string) bool { return strings.HasPrefix(name+"/", entry+"/") })
	})
}
