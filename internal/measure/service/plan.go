package service

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"stepwatch/internal/config"
)

// Defaults of the settings.
const (
	DefaultIterations   = 10
	DefaultRate         = 200
	DefaultDuration     = 5 * time.Second
	DefaultWarmup       = time.Second
	DefaultStartTimeout = time.Minute
)

const (
	maxRate = 1_000_000
	// onlyMode names the mode of settings that have none.
	onlyMode = "service"
)

// Plan is the settings of a study, checked and with their defaults.
type Plan struct {
	Modes         []string      `json:"modes"`
	Iterations    int           `json:"iterations"`
	Method        string        `json:"method"`
	URL           string        `json:"url"`
	Rate          int           `json:"rate"`
	Duration      time.Duration `json:"duration_ns"`
	Warmup        time.Duration `json:"warmup_ns"`
	Load          string        `json:"load,omitempty"`
	AllowedErrors float64       `json:"allowed_errors"`
	// LoadDir is where Load runs; empty means the working folder.
	LoadDir string `json:"-"`

	settings     config.Service
	ready, body  string
	headers      map[string]string
	startTimeout time.Duration
}

// NewPlan plans a study of some modes, or of all if none is named.
func NewPlan(settings config.Service, modes []string) (*Plan, error) {
	plan := &Plan{
		Iterations: cmp.Or(settings.Iterations, DefaultIterations), Rate: cmp.Or(settings.Rate, DefaultRate),
		Method: strings.ToUpper(cmp.Or(settings.Method, http.MethodGet)), URL: settings.URL, Load: settings.Load,
		Duration: cmp.Or(settings.Duration.Duration, DefaultDuration), Warmup: DefaultWarmup, AllowedErrors: settings.AllowedErrors.Fraction,
		settings: settings, ready: settings.Ready, body: settings.Body, headers: settings.Headers,
		startTimeout: cmp.Or(settings.StartTimeout.Duration, DefaultStartTimeout),
	}
	if settings.Warmup != nil {
		plan.Warmup = settings.Warmup.Duration
	} else if plan.Load != "" {
		plan.Warmup = 0 // such a command has its own
	}
	if err := plan.chooseModes(modes); err != nil {
		return nil, err
	}
	switch {
	case plan.Iterations < 1:
		return nil, errors.New("iterations must be at least 1")
	case plan.Rate < 1 || plan.Rate > maxRate:
		return nil, fmt.Errorf("the rate must be from 1 to %d requests a second", maxRate)
	case plan.Duration < 0 || plan.Warmup < 0:
		return nil, errors.New("a span of time cannot be negative")
	case plan.URL == "":
		return nil, errors.New("the service has no address: give --url, or set url in [service]")
	case strings.HasPrefix(plan.ready, "/"):
		scheme, rest, _ := strings.Cut(plan.URL, "://")
		host, _, _ := strings.Cut(rest, "/")
		plan.ready = scheme + "://" + host + plan.ready
	}
	return plan, cmp.Or(checkAddress(plan.URL), checkAddress(cmp.Or(plan.ready, plan.URL)))
}

func (p *Plan) chooseModes(wanted []string) error {
	if p.Modes = slices.Sorted(maps.Keys(p.settings.Modes)); len(p.Modes) == 0 {
		p.Modes = []string{onlyMode}
	}
	for _, mode := range wanted {
		if !slices.Contains(p.Modes, mode) {
			return fmt.Errorf("there is no mode %q: choose from %s", mode, strings.Join(p.Modes, ", "))
		}
	}
	if len(wanted) > 0 {
		p.Modes = slices.DeleteFunc(p.Modes, func(mode string) bool { return !slices.Contains(wanted, mode) })
	}
	for _, mode := range p.Modes {
		if base, head := p.settings.Sides(mode); base.Run == "" || head.Run == "" {
			return fmt.Errorf("nothing starts the service in the mode %q: give --base-cmd and --head-cmd, or set run in [service]", mode)
		}
	}
	return nil
}

func checkAddress(address string) error {
	parsed, err := url.Parse(strings.ReplaceAll(address, portPlaceholder, "1"))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return fmt.Errorf("%q is not an address such as http://127.0.0.1:{port}/", address)
	}
	return nil
}
