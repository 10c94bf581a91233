package job

import (
	"errors"
	"strings"
	"testing"

	"stepwatch/internal/config"
	"stepwatch/internal/git"
	"stepwatch/internal/testenv"
)

func TestAJobIsUntrustedUnlessShownOtherwise(t *testing.T) {
	t.Parallel()
	repo := testenv.NewRepo(t)
	commit := func(name, ref string) string {
		repo.Write(name, name)
		hash := repo.Commit(name)
		repo.Git("update-ref", ref, hash)
		return hash
	}
	base := commit("base", "HEAD")
	repo.Git("checkout", "--quiet", "--detach")
	pushed := commit("pushed", "refs/remotes/origin/main")
	forked := commit("forked", "refs/pull/1/head")
	fetched := commit("fetched", "refs/remotes/origin/pr/2")
	checkout := InCheckout(&git.Repo{Dir: repo.Dir})
	snippet := Spec{Head: pushed, Files: map[string]string{"x.go": ""}, Suite: config.Suite{Run: "true"}}

	for name, test := range map[string]struct {
		origin  Origin
		asked   Spec
		trusted bool
	}{
		"on branches":            {checkout, Spec{Head: pushed}, true},
		"no branches are known":  {Origin{Source: checkout.Source}, Spec{Head: pushed, Trusted: true}, false},
		"a fork's head":          {checkout, Spec{Head: forked, Trusted: true}, false},
		"a fork's base":          {checkout, Spec{Base: forked, Head: pushed}, false},
		"a fetched pull request": {checkout, Spec{Head: fetched}, false},
		"an unknown commit":      {checkout, Spec{Head: strings.Repeat("a", 40)}, false},
		"a pull request":         {checkout, Spec{Head: pushed, PullRequest: 1}, false},
		"a snippet":              {checkout, snippet, false},
		"someone's arguments":    {checkout, Spec{Head: pushed, Args: []string{"-exec=x"}}, false},
		"in a CI job":            {Origin{Source: checkout.Source, SameRights: true}, Spec{Head: forked}, true},
	} {
		test.asked.Kind = Compare
		if test.asked.Base == "" {
			test.asked.Base = base
		}
		settings := &config.Config{Suites: map[string]config.Suite{"default": {Run: "true"}}}
		spec, err := Builder{Settings: settings, Origin: test.origin}.Build(t.Context(), test.asked)
		if err != nil || spec.Trusted != test.trusted {
			t.Errorf("%s: trusted is %v, with error %v", name, spec.Trusted, err)
		}
	}
}

func TestAJobHasTheProjectsSuiteVariantsAndPolicy(t *testing.T) {
	t.Parallel()
	settings := testenv.Must(config.Parse(config.FileName, []byte(`
suite.quick.run = "quick"
suite.full.run = "full"
variant.pgo.build = "make pgo"
detect.threshold = "0%"
`)))
	builder := Builder{Project: "shop", Settings: settings, Dir: "lib", Origin: InCheckout(&git.Repo{Dir: t.TempDir()})}
	asked := Spec{Kind: Run, Head: strings.Repeat("a", 40), Labels: map[string]string{"suite": "full", "variant": "pgo"}}
	spec := testenv.Must(builder.Build(t.Context(), asked))
	suite := spec.Suite.With(spec.Variants...)
	if suite.Run != "full" || suite.Build != "make pgo" || spec.policy().Default().Threshold != 0 || spec.Dir != "lib" {
		t.Errorf("got %+v", spec)
	}
	asked.Head = "main"
	if _, err := builder.Build(t.Context(), asked); !errors.Is(err, ErrInvalid) {
		t.Errorf("a revision that is no hash gives %v", err)
	}
}
