package sandbox

import (
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var systemFolders = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/sys", "/nix/store"}

// systemSettings are the parts of /etc that toolchains read. The rest may hold secrets.
var systemSettings = []string{
	"alternatives", "ld.so.*", "passwd", "group", "nsswitch.conf", "hosts", "resolv.conf", "services", "protocols",
	"localtime", "timezone", "os-release", "debian_version", "fonts", "java*", "maven", "python3*", "dotnet",
	"ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "pki/ca-trust", "pki/tls/certs", "pki/java", "crypto-policies",
}

func systemMounts() []string {
	var mounts []string
	for _, dir := range systemFolders {
		if target, err := os.Readlink(dir); err == nil {
			mounts = append(mounts, "--symlink", target, dir)
		} else {
			mounts = append(mounts, "--ro-bind-try", dir, dir)
		}
	}
	for _, pattern := range systemSettings {
		matches, _ := filepath.Glob("/etc/" + pattern) // the patterns are well formed
		mounts = append(mounts, bind("--ro-bind-try", matches)...)
	}
	return mounts
}

func bind(how string, paths []string) []string {
	var mounts []string
	for _, path := range paths {
		mounts = append(mounts, how, path, path)
	}
	return mounts
}

// cover puts something empty over each hidden path that would be visible.
func cover(hidden, visible []string) []string {
	var mounts []string
	for _, path := range hidden {
		info, err := os.Stat(path)
		switch {
		case err != nil || !within(path, visible):
		case info.IsDir():
			mounts = append(mounts, "--tmpfs", path)
		default:
			mounts = append(mounts, "--ro-bind", os.DevNull, path)
		}
	}
	return mounts
}

func within(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(dir string) bool { return path == dir || strings.HasPrefix(path, dir+"/") })
}

// toolchainRoots are found through a variable, or else in the home folder.
var toolchainRoots = [][2]string{
	{"RUSTUP_HOME", ".rustup"}, {"PYENV_ROOT", ".pyenv"}, {"ASDF_DATA_DIR", ".asdf"}, {"DOTNET_ROOT"}, {"GOROOT"}, {"JAVA_HOME"},
	{"MAVEN_HOME"}, {"GRAALVM_HOME"}, {"SSL_CERT_FILE"}, {"SSL_CERT_DIR"}, {"NODE_EXTRA_CA_CERTS"}, {"PIP_CERT"},
	{"REQUESTS_CA_BUNDLE"}, {"CURL_CA_BUNDLE"}, {"GIT_SSL_CAINFO"}, {"CARGO_HTTP_CAINFO"},
}

// prefixParts are what a program in PREFIX/bin needs beside it. The whole prefix
// is not shown, since ~/.cargo and its like keep credentials there.
var prefixParts = []string{"lib", "lib64", "libexec", "include", "pyvenv.cfg", "boot", "conf", "jmods", "release", "share/cmake*"}

type toolchains struct {
	paths, env []string
	home       string
	// modules is the part of Go's module cache that can serve as a proxy.
	modules string
}

func findToolchains(sharedModules bool) *toolchains {
	tools := &toolchains{}
	tools.home, _ = os.UserHomeDir() // without one there are no toolchains in it
	for _, root := range toolchainRoots {
		path := os.Getenv(root[0])
		if path == "" && root[1] != "" {
			path = filepath.Join(tools.home, root[1])
		}
		if tools.show(path) {
			tools.env = append(tools.env, root[0]+"="+path)
		}
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		tools.showPrograms(filepath.Clean(dir))
	}
	gopath, _, _ := strings.Cut(cmp.Or(os.Getenv("GOPATH"), filepath.Join(tools.home, "go")), ":")
	modules := filepath.Join(cmp.Or(os.Getenv("GOMODCACHE"), filepath.Join(gopath, "pkg", "mod")), "cache", "download")
	if sharedModules && tools.show(modules) {
		tools.modules = modules
	}
	return tools
}

// show makes a path visible, unless that would show the home folder.
func (t *toolchains) show(path string) bool {
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		return false
	}
	path = filepath.Clean(path)
	if path == "/" || path == "/tmp" || within(t.home, []string{path}) {
		return false
	}
	if !within(path, systemFolders) && !within(path, t.paths) {
		t.paths = append(t.paths, path)
	}
	return true
}

func (t *toolchains) showPrograms(dir string) {
	if within(dir, systemFolders) || !t.show(dir) || filepath.Base(dir) != "bin" {
		return
	}
	prefix := filepath.Dir(dir)
	if prefix == t.home {
		return
	}
	if _, err := os.Stat(filepath.Join(prefix, "go.env")); err == nil {
		t.show(prefix) // a Go installation needs its sources too
	}
	for _, part := range prefixParts {
		matches, _ := filepath.Glob(filepath.Join(prefix, part))
		for _, match := range matches {
			t.show(match)
		}
	}
}

// plainVariables choose toolchains and proxies.
var plainVariables = []string{
	"PATH", "LANG", "LC_ALL", "TZ", "RUSTUP_TOOLCHAIN", "PYENV_VERSION", "GOTOOLCHAIN", "GOSUMDB",
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
}

func environment(options Options, tools *toolchains) []string {
	env := append([]string{"HOME=" + options.Home, "TMPDIR=/tmp"}, tools.env...)
	// Java takes its home folder from the list of users, not from HOME.
	env = append(env, "MAVEN_OPTS=-Duser.home="+options.Home, "GRADLE_USER_HOME="+filepath.Join(options.Home, ".gradle"))
	for _, name := range slices.Concat(plainVariables, mirrorVariables, options.PassEnv) {
		value, set := os.LookupEnv(name)
		holdsPassword := name != "PATH" && strings.Contains(value, "@")
		if set && (!holdsPassword || slices.Contains(options.PassEnv, name)) {
			env = append(env, name+"="+value)
		}
	}
	if tools.modules != "" {
		// Go says where it would look in this environment, and the shared modules come before that.
		ask := exec.Command("go", "env", "GOPROXY")
		ask.Env = slices.Concat(env, []string{"GOENV=off", "GOTOOLCHAIN=local"})
		if proxy, err := ask.Output(); err == nil {
			env = append(env, "GOPROXY="+(&url.URL{Scheme: "file", Path: tools.modules}).String()+","+strings.TrimSpace(string(proxy)))
		}
	}
	return env
}
