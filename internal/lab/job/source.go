package job

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"stepwatch/internal/git"
)

// maxPack keeps a job's commits well below the largest value that either database stores.
const maxPack = 512 << 20

// ErrUnobtainable says that the repository answered, but another try would not get the commits.
var ErrUnobtainable = errors.New("the job's commits cannot be had")

func (s *Spec) commits() []string {
	if s.Base == "" {
		return []string{s.Head}
	}
	return []string{s.Base, s.Head}
}

// folderName is a safe name for a folder that belongs to some outside text.
func folderName(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:6])
}

func bareRepo(ctx context.Context, dir string, spec *Spec) (*git.Repo, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	repo, format := &git.Repo{Dir: dir}, "sha1"
	if len(spec.Head) == 2*sha256.Size {
		format = "sha256"
	}
	if _, err := repo.Run(ctx, "init", "--quiet", "--bare", "--object-format="+format); err != nil {
		return nil, err
	}
	// Submodules with relative addresses start from this one.
	_, err := repo.Run(ctx, "config", "remote.origin.url", spec.Source.URL)
	return repo, err
}

// mirror returns a bare repository below dir that has the job's commits.
func mirror(ctx context.Context, dir string, spec *Spec) (*git.Repo, error) {
	repo, err := bareRepo(ctx, filepath.Join(dir, folderName(spec.Source.URL)+".git"), spec)
	if err != nil {
		return nil, err
	}
	var pins []string
	for _, hash := range spec.commits() {
		if _, err := repo.Resolve(ctx, "refs/pinned/"+hash); err != nil {
			pins = append(pins, hash+":refs/pinned/"+hash)
		}
	}
	if len(pins) == 0 {
		return repo, nil
	}
	return repo, fetchCommits(ctx, repo, spec, pins)
}

// fetchCommits asks for the job's commits by the refspecs that name their hashes.
func fetchCommits(ctx context.Context, repo *git.Repo, spec *Spec, byHash []string, flags ...string) error {
	if fetch(ctx, repo, spec.Source, byHash, flags...) == nil {
		return nil
	}
	// Not every server hands out a commit by its hash. The refs may have moved since, so the hashes still decide.
	refs := []string{"+refs/heads/*:refs/fetched/heads/*"}
	for _, ref := range spec.Source.Refs { // as a pattern, it may be missing
		refs = append(refs, "+"+ref+"*:refs/fetched/"+strings.TrimPrefix(ref, "refs/")+"*")
	}
	if err := fetch(ctx, repo, spec.Source, refs, flags...); err != nil {
		return err
	}
	return haveCommits(ctx, repo, spec)
}

func haveCommits(ctx context.Context, repo *git.Repo, spec *Spec) error {
	for _, hash := range spec.commits() {
		if _, err := repo.Resolve(ctx, hash); errors.Is(err, git.ErrNoCommit) {
			return fmt.Errorf("%w: there is no such commit as %s", ErrUnobtainable, hash)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func fetch(ctx context.Context, repo *git.Repo, source Source, refspecs []string, flags ...string) error {
	always := []string{"fetch", "--quiet", "--no-tags", "--prune", "--update-shallow", "--no-recurse-submodules"}
	args := slices.Concat(always, flags, []string{"--", source.URL}, refspecs)
	command := repo.Command(ctx, args...)
	command.Env = append(command.Env, source.Env...)
	if output, err := command.CombinedOutput(); err != nil {
		return &git.Error{Subcommand: "fetch", Stderr: strings.TrimSpace(string(output)), Err: err}
	}
	return nil
}

// Pack fetches a job's commits into a cache below dir, and returns them for Source.Pack:
// the files of each commit that may be built, and the bare line of those before.
func Pack(ctx context.Context, dir string, spec *Spec) ([]byte, error) {
	dir, err := workDir(dir)
	if err != nil {
		return nil, err
	}
	repo, err := mirror(ctx, filepath.Join(dir, "private"), spec)
	if err != nil {
		return nil, err
	}
	base, err := baseOf(ctx, repo, spec)
	if err != nil {
		return nil, err
	}
	built := strings.TrimSpace(base+"\n"+spec.Head) + "\n"
	if spec.Kind == Bisect {
		between, err := pipe(ctx, repo, nil, "rev-list", base+".."+spec.Head)
		if err != nil {
			return nil, err
		}
		built += string(between)
	}
	objects, err := pipe(ctx, repo, []byte(built), "rev-list", "--objects", "--no-walk", "--stdin")
	if err != nil {
		return nil, err
	}
	line, err := pipe(ctx, repo, nil, append([]string{"rev-list"}, spec.commits()...)...)
	if err != nil {
		return nil, err
	}
	return pipe(ctx, repo, append(line, objects...), "pack-objects", "--quiet", "--stdout")
}

func unpack(ctx context.Context, dir string, spec *Spec) (*git.Repo, error) {
	dir = filepath.Join(dir, "sent.git") // always the same, since builds are cached by their repository's path
	if err := os.RemoveAll(dir); err != nil {
		return nil, err
	}
	repo, err := bareRepo(ctx, dir, spec)
	if err == nil {
		_, err = pipe(ctx, repo, spec.Source.Pack, "index-pack", "--stdin")
	}
	return repo, err
}

func baseOf(ctx context.Context, repo *git.Repo, spec *Spec) (string, error) {
	if !spec.MergeBase || spec.Base == "" {
		return spec.Base, nil
	}
	base, err := repo.Run(ctx, "merge-base", spec.Base, spec.Head)
	if err != nil && ctx.Err() == nil {
		return "", fmt.Errorf("%w: %s and %s have no merge base", ErrUnobtainable, spec.Base, spec.Head)
	}
	return base, err
}

func pipe(ctx context.Context, repo *git.Repo, input []byte, args ...string) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	command := repo.Command(ctx, args...)
	limited := &cappedWriter{w: &stdout, room: maxPack}
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(input), limited, &stderr
	err := command.Run()
	switch {
	case limited.room < 0:
		return nil, fmt.Errorf("%w: they take more than %d MiB, the most that is sent to a worker", ErrUnobtainable, maxPack>>20)
	case err != nil:
		return nil, &git.Error{Subcommand: args[0], Stderr: strings.TrimSpace(stderr.String()), Err: err}
	}
	return stdout.Bytes(), nil
}
