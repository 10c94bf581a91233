package config

import (
	"cmp"
	"maps"
)

// Service describes a service whose overhead is measured. In its commands and
// addresses, {port} stands for a free port.
type Service struct {
	ServiceMode
	// Modes are the ways to run it, such as native and on a JVM. Each is compared by itself.
	Modes map[string]ServiceMode `toml:"mode"`

	// URL gets the load, and Ready is polled after the start; it is URL by default.
	URL     string            `toml:"url"`
	Ready   string            `toml:"ready"`
	Method  string            `toml:"method"`
	Body    string            `toml:"body"`
	Headers map[string]string `toml:"headers"`

	Iterations int `toml:"iterations"`
	// Rate is in requests a second.
	Rate     int      `toml:"rate"`
	Duration Duration `toml:"duration"`
	// Warmup is load that is not measured.
	Warmup *Duration `toml:"warmup"`
	// Load is a command that makes the load instead, and prints its results or writes them to {output}.
	Load string `toml:"load"`
	// StartTimeout is how long the service may take to get ready.
	StartTimeout Duration `toml:"start_timeout"`
	// AllowedErrors is the share of requests that may fail; by default none.
	AllowedErrors Percent `toml:"allowed_errors"`
}

// ServiceMode is one way to run a service, with what differs between the sides.
type ServiceMode struct {
	ServiceSide
	Base *ServiceSide `toml:"base"`
	Head *ServiceSide `toml:"head"`
}

// ServiceSide says how to build and start a service.
type ServiceSide struct {
	// Label names a side in the report.
	Label string `toml:"label"`
	Build string `toml:"build"`
	Run   string `toml:"run"`
	// Artifact is the file, folder or glob pattern whose size is reported.
	Artifact string            `toml:"artifact"`
	Env      map[string]string `toml:"env"`
	// Toolchain prints the versions that the report names.
	Toolchain string `toml:"toolchain"`
}

// Sides returns the base and the head of a mode. The more specific setting wins.
func (s Service) Sides(mode string) (base, head ServiceSide) {
	own := s.Modes[mode]
	shared := s.with(&own.ServiceSide)
	return shared.with(s.Base).with(own.Base), shared.with(s.Head).with(own.Head)
}

// SidesDiffer reports whether the settings tell base from head, so that no two revisions are needed.
func (s Service) SidesDiffer() bool {
	for _, mode := range s.Modes {
		if mode.Base != nil || mode.Head != nil {
			return true
		}
	}
	return s.Base != nil || s.Head != nil
}

func (s ServiceSide) with(over *ServiceSide) ServiceSide {
	if over == nil {
		return s
	}
	env := map[string]string{}
	maps.Copy(env, s.Env)
	maps.Copy(env, over.Env)
	return ServiceSide{
		Label: cmp.Or(over.Label, s.Label), Build: cmp.Or(over.Build, s.Build), Run: cmp.Or(over.Run, s.Run),
		Artifact: cmp.Or(over.Artifact, s.Artifact), Env: env, Toolchain: cmp.Or(over.Toolchain, s.Toolchain),
	}
}
