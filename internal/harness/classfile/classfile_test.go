package classfile

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"stepwatch/internal/testenv"
)

var choice = regexp.MustCompile(`(?s)«(.*?)\|(.*?)»`)

// compileBoth makes a folder of classes for each side, on which each «old|new» gives way to one of the two.
func compileBoth(t testing.TB, source string) (folders [2]string) {
	t.Helper()
	testenv.Program(t, "javac")
	for side := range folders {
		folders[side] = t.TempDir()
		file := filepath.Join(folders[side], "All.java")
		if err := os.WriteFile(file, []byte(choice.ReplaceAllString(source, fmt.Sprint("$", side+1))), 0o644); err != nil {
			t.Fatal(err)
		}
		if output, err := exec.Command("javac", "-J-XX:TieredStopAtLevel=1", "-g", file).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	return folders
}

func classIn(folder, name string) *Class {
	return testenv.Must(Parse(testenv.Must(os.ReadFile(filepath.Join(folder, name+".class")))))
}

// bystanders have operands of every length, and constants that any edit before them renumbers.
const bystanders = `
	long wide(long x) { int i = 1; i += 1000; return x * 12345678901L + i + new int[2][3].length; }
	int table(int x) { switch (x) { case 1: case 2: case 3: return "a".length(); default: return 0; } }
	int lookup(int x) { switch (x) { case 1: case 1000: return "b".length(); default: return 0; } }
	String dynamic(java.util.List<?> x) { return x.size() + "c" + (x instanceof Comparable); }`

func TestMethodsDifferByWhatTheyRun(t *testing.T) {
	cases := [][2]string{
		{`«|static String added(double x) { return "new" + x * 1.5; }»`, "[added(D)Ljava/lang/String;]"},
		{"«|\n// moved\n»int f(int «a|b») { return «a|b»; }", "[]"},
		{`int f() { return "«x|y»".length(); }`, "[f()I]"},
		{`String f(int x) { return "«x|y»" + x; }`, "[f(I)Ljava/lang/String;]"},
		{`«|synchronized» void f() {}`, "[f()V]"},
		{`void f() { try { wide(1); } catch («Error|Exception» e) {} }`, "[f()V]"},
		{`int f(int x) { switch (x) { case 1: case «50|60»: return 1; default: return 0; } }`, "[f(I)I]"},
		{`static final int N = «1|2»; int f() { return N; }`, "[<clinit>()V f()I]"},
		{`«|long padding;» int n;`, "[<clinit>()V]"},
		{`«|volatile» int n; static { System.gc(); }`, "[<clinit>()V]"},
		{`«|int n;» @Mark({"same"}) void f() {}`, "[<clinit>()V]"},
		{`@Mark({"«x|y»"}) void f() {}`, "all"},
		{`@Mark({"«x|y»"}) int n;`, "all"},
		{`«|native void f();»`, "all"},
	}
	source := "import java.lang.annotation.*; @Retention(RetentionPolicy.RUNTIME) @interface Mark { String[] value(); }"
	for i, c := range cases {
		source += fmt.Sprintf("\nclass C%d { %s %s }", i, c[0], bystanders)
	}
	folders := compileBoth(t, source)
	for i, c := range cases {
		name := fmt.Sprint("C", i)
		difference := classIn(folders[1], name).Differ(classIn(folders[0], name))
		got := "all"
		if difference.Confined {
			got = fmt.Sprint(slices.Sorted(maps.Keys(difference.Methods)))
		}
		if got != c[1] {
			t.Errorf("%s\ngot %s, want %s", c[0], got, c[1])
		}
	}
}

func TestATrapHaltsOnlyTheRunsThatEnterItsMethod(t *testing.T) {
	folder := compileBoth(t, `
		class Used { Used(long x) {} static void other() {} }
		class Plain { static int n; }
		class All { public static void main(String[] args) {
			try {
				Used.other();
				if (args[0].equals("construct")) new Used(1);
				if (args[0].equals("initialise")) Plain.n++;
			} catch (Throwable swallowed) {}
			System.out.print("ended");
		} }`)[0]
	for name, method := range map[string]string{"Used": "<init>(J)V", "Plain": initialiser} {
		trapped := testenv.Must(classIn(folder, name).WithTraps(map[string]bool{method: true}))
		if err := os.WriteFile(filepath.Join(folder, name+".class"), trapped, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for arg, want := range map[string]string{"neither": "ended", "construct": "", "initialise": ""} {
		if got, _ := exec.Command("java", "-cp", folder, "All", arg).CombinedOutput(); strings.TrimSpace(string(got)) != want {
			t.Errorf("%s: got %q, want %q", arg, got, want)
		}
	}
	whole := testenv.Must(os.ReadFile(filepath.Join(folder, "All.class")))
	for size := range whole {
		if _, err := Parse(whole[:size]); err == nil {
			t.Errorf("the first %d bytes passed for a class", size)
		}
	}
}

func FuzzParse(f *testing.F) {
	folder := compileBoth(f, "@Deprecated(since = \"1\") class All { static final int N = 1; "+bystanders+"}")[0]
	f.Add(testenv.Must(os.ReadFile(filepath.Join(folder, "All.class"))))
	f.Fuzz(func(t *testing.T, content []byte) {
		class, err := Parse(content)
		if err != nil {
			return
		}
		if untouched, err := class.WithTraps(nil); err == nil {
			if again, err := Parse(untouched); err == nil && len(again.methods) != len(class.methods) {
				t.Error("the methods changed without a trap")
			}
		}
		_, _ = class.WithTraps(class.Differ(nil).Methods)
	})
}
