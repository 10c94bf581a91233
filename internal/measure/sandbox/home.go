package sandbox

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const flockProgram = "/usr/bin/flock"

// homeMount gives one command its home folder.
func (s *Sandbox) homeMount() ([]string, error) {
	home, layer := s.options.Home, s.options.Layer
	switch {
	case layer == "":
		return []string{"--bind", home, home}, nil
	case !s.overlays:
		return []string{"--bind", layer, home}, nil
	}
	// Mounting empties the work folder, which another command may still be using.
	work, err := os.MkdirTemp(s.scratch.overlays, "")
	return []string{"--overlay-src", home, "--overlay", layer, work, home}, err
}

// overlaysWork tries one, since it takes bubblewrap 0.11, Linux 5.11 and a file system that allows it.
func (s *Sandbox) overlaysWork() bool {
	s.overlays = true
	mount, err := s.homeMount()
	args := slices.Concat(isolation, systemMounts(), mount, []string{"--", flockProgram, "--version"})
	return err == nil && exec.Command(s.program, args...).Run() == nil
}

// hasPrivateModules reports whether trusted commands may have copied private code from this user's module cache.
func hasPrivateModules() bool {
	ask := exec.Command("go", "env", "GONOSUMDB") // which GOPRIVATE sets too
	ask.Env = append(os.Environ(), "GOTOOLCHAIN=local")
	patterns, _ := ask.Output() // without Go there are none
	return len(bytes.TrimSpace(patterns)) > 0
}

// inTurn makes the commands that fill the caches wait for each other, since one
// mount of an overlay does not reliably see what another writes meanwhile.
func (s *Sandbox) inTurn(access Access) []string {
	if !s.overlays || !access.Builds {
		return nil
	}
	return []string{flockProgram, "--no-fork", filepath.Join(s.scratch.dir, "home.lock")}
}
