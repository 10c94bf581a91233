package bench

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Labels that every recorded run has.
const (
	LabelOS   = "os"
	LabelArch = "arch"
)

// Config is a set of labels in canonical form, so that equal sets compare equal.
// Two configurations never share a series. The empty Config has no labels.
type Config string

// NewConfig builds a Config, leaving out labels with an empty value.
func NewConfig(labels map[string]string) Config {
	values := url.Values{}
	for name, value := range labels {
		if value != "" {
			values.Set(name, value)
		}
	}
	return Config(values.Encode())
}

// Labels returns a fresh map of the labels.
func (c Config) Labels() map[string]string {
	values, _ := url.ParseQuery(string(c)) // NewConfig wrote it, so it parses
	labels := make(map[string]string, len(values))
	for name := range values {
		labels[name] = values.Get(name)
	}
	return labels
}

// Platform is "linux/arm64", or as much of that as is known.
func (c Config) Platform() string {
	labels := c.Labels()
	return strings.Trim(labels[LabelOS]+"/"+labels[LabelArch], "/")
}

// Extras lists the labels other than OS and architecture, sorted, as "name=value".
func (c Config) Extras() []string {
	labels := c.Labels()
	var extras []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if name != LabelOS && name != LabelArch {
			extras = append(extras, name+"="+labels[name])
		}
	}
	return extras
}

// Title is the configuration for a reader: "linux/arm64 pool=ampere".
func (c Config) Title() string {
	return strings.TrimSpace(c.Platform() + " " + strings.Join(c.Extras(), " "))
}

// Context is what merely varies between runs: evidence, not identity.
type Context map[string]string

// The usual keys of a Context.
const (
	ContextCPU       = "cpu"
	ContextHost      = "host"
	ContextKernel    = "kernel"
	ContextToolchain = "toolchain"
)

// Commit is what is known of a measured commit. Only Hash is certain to be
// set, and in imported histories it can be any label.
type Commit struct {
	Hash string `json:"hash"`
	// Parent is the first parent.
	Parent  string    `json:"parent,omitempty"`
	Subject string    `json:"subject,omitempty"`
	Time    time.Time `json:"time,omitzero"`
}

// WebAddress is a repository's address as a base for links, without credentials. It is empty unless it is on the web.
func WebAddress(address string) string {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return ""
	}
	page := url.URL{Scheme: parsed.Scheme, Host: parsed.Host, Path: strings.TrimRight(parsed.Path, "/")}
	return page.String()
}

// RunInfo says where, when and on what a run was measured.
type RunInfo struct {
	Commit Commit `json:"commit"`
	// Ancestors continues the first-parent line beyond Commit.Parent, nearest
	// first and without gaps. It orders pushes of which only the tip was measured.
	Ancestors []string `json:"ancestors,omitempty"`
	Branch    string   `json:"branch,omitempty"`
	// PullRequest and Dirty each keep a run out of the branch's history.
	PullRequest int  `json:"pull_request,omitempty"`
	Dirty       bool `json:"dirty,omitempty"`
	// Time is when it was measured.
	Time    time.Time `json:"time,omitzero"`
	Config  Config    `json:"config,omitempty"`
	Context Context   `json:"context,omitempty"`
}

// Date is the commit's time if known, else the run's; it may be zero.
func (r RunInfo) Date() time.Time {
	if r.Commit.Time.IsZero() {
		return r.Time
	}
	return r.Commit.Time
}

// Aside reports whether the run stays out of its branch's history.
func (r RunInfo) Aside() bool { return r.PullRequest != 0 || r.Dirty }

// Run is one execution of a suite, with at most one result for each Key.
type Run struct {
	RunInfo
	Results []Result `json:"results"`
	// Failures keep a gate from passing the run. They are stored only for a pull request.
	Failures []Failure `json:"failures,omitempty"`
}
