package pages

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"stepwatch/internal/web/auth"
	"stepwatch/internal/web/source"
)

const (
	// manifestName lists what a publication wrote, which is all that the next may replace or remove.
	manifestName = ".stepwatch-site"
	indexName    = "index.html"
	slugLength   = 48
)

// site is a static site in the making. Its pages all lie in one folder, so that links are plain file names.
type site struct {
	root *os.Root
	home string
	// progress is called for each page.
	progress func()
	// packs holds the addresses of the benchmarks' pages, on a site that has too many for a file each.
	packs [][]string
	// indexes and comparisons keep what many pages share.
	indexes, comparisons sync.Map

	mutex   sync.Mutex
	files   map[string]bool
	pending []string
	err     error
}

// Publish writes a project's main branch as a static site in dir, and returns the number of files.
// It calls progress for each page, from several goroutines. Jobs are left out:
// a static host could not keep their artifacts from running as script.
func Publish(ctx context.Context, from *source.Source, project, dir string, progress func()) (int, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return 0, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	earlier, err := claim(root)
	if err != nil {
		return 0, err
	}
	s := &site{root: root, progress: progress, files: map[string]bool{}}
	err = s.crawl(auth.With(ctx, auth.Identity{ReadsAll: true}), &Pages{Source: from, site: s}, project)
	for _, name := range earlier {
		if err != nil {
			s.files[name] = true
		} else if !s.files[name] {
			if err = root.Remove(name); errors.Is(err, fs.ErrNotExist) {
				err = nil
			}
		}
	}
	listing := strings.Join(slices.Sorted(maps.Keys(s.files)), "\n") + "\n"
	return len(s.files), errors.Join(err, root.WriteFile(manifestName, []byte(listing), 0o644))
}

// claim returns the files of the last publication, and refuses a folder that holds another site.
func claim(root *os.Root) ([]string, error) {
	listing, err := root.ReadFile(manifestName)
	if !errors.Is(err, fs.ErrNotExist) {
		return strings.Fields(string(listing)), err
	}
	for _, name := range []string{indexName, "assets"} {
		if _, err := root.Lstat(name); err == nil {
			return nil, fmt.Errorf("%s already has %s, which stepwatch did not write; publish to a folder of its own", root.Name(), name)
		}
	}
	return nil, root.WriteFile(manifestName, nil, 0o644)
}

func (s *site) crawl(ctx context.Context, p *Pages, project string) error {
	if err := s.root.MkdirAll("assets", 0o755); err != nil {
		return err
	}
	for name, asset := range assets() {
		if err := s.write("assets/"+name, []byte(asset.content)); err != nil {
			return err
		}
	}
	mux := http.NewServeMux()
	p.Mount(mux)
	first, err := http.NewRequestWithContext(ctx, http.MethodGet, Address("/", "project", project), nil)
	if err != nil {
		return err
	}
	v := p.newVisit(nil, first)
	if err := v.openProject(); err != nil {
		return err
	}
	s.home = Address("/", v.scope(v.line)...)
	s.fileFor(s.home)
	s.fileFor(Address("/"+badgeName, "project", project))
	if err := s.planBenchmarks(v); err != nil {
		return err
	}
	if s.packs != nil {
		renderPack := func(ctx context.Context, number int) error { return s.renderPack(ctx, mux, number) }
		if err := errors.Join(s.writeShell(v), onEveryCore(ctx, len(s.packs), renderPack)); err != nil {
			return err
		}
	}
	return s.followLinks(ctx, mux)
}

func (s *site) followLinks(ctx context.Context, mux http.Handler) error {
	for len(s.pending) > 0 && s.err == nil {
		wave := s.pending
		s.pending = nil
		err := onEveryCore(ctx, len(wave), func(ctx context.Context, i int) error {
			page, err := s.render(ctx, mux, wave[i])
			if err != nil || len(page) == 0 {
				return err
			}
			return s.write(s.nameOf(wave[i]), page)
		})
		if err != nil {
			return err
		}
	}
	return s.err
}

func onEveryCore(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error { return work(ctx, i) })
	}
	return group.Wait()
}

// capture is the least that takes a page from its handler.
type capture struct{ bytes.Buffer }

func (*capture) Header() http.Header { return http.Header{} }
func (*capture) WriteHeader(int)     {}

// render gives no page after a failure that has gone to fail.
func (s *site) render(ctx context.Context, mux http.Handler, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	var page capture
	mux.ServeHTTP(&page, request)
	s.progress()
	return page.Bytes(), ctx.Err()
}

func (s *site) fail(address *url.URL, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.err == nil {
		s.err = fmt.Errorf("publishing %s: %w", address, err)
	}
}

func (s *site) write(name string, content []byte) error {
	s.mutex.Lock()
	s.files[name] = true
	s.mutex.Unlock()
	return s.root.WriteFile(name, content, 0o644)
}

// fileFor names the file of a page, and has it written if it is new.
func (s *site) fileFor(address string) string {
	path, query, _ := strings.Cut(address, "?")
	if s.packs != nil && path == benchmarkPath {
		return shellName + "?" + s.packedName(address)
	}
	if s.packs != nil && path == benchmarksPath {
		list, search := splitSearch(query)
		if search != "" { // which search.js carries out, in the index
			return s.fileFor(path+"?"+list) + "?" + search
		}
	}
	name := s.nameOf(address)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.files[name] {
		s.files[name], s.pending = true, append(s.pending, address)
	}
	return name
}

// splitSearch divides the query of a list of benchmarks into what names its line, and the rest.
func splitSearch(query string) (list, search string) {
	rest, _ := url.ParseQuery(query) // Address wrote it
	line := url.Values{}
	for _, name := range []string{"project", "config", "branch"} {
		line[name] = rest[name]
		rest.Del(name)
	}
	return line.Encode(), rest.Encode()
}

// nameOf is readable, the same in every publication, and safe on any file system.
func (s *site) nameOf(address string) string {
	if address == s.home {
		return indexName
	}
	path, query, _ := strings.Cut(address, "?")
	if path == "/"+badgeName {
		return badgeName
	}
	values, _ := url.ParseQuery(query) // Address wrote it
	subject := values.Get("name") + values.Get("at")
	words := strings.FieldsFunc(strings.ToLower(path+" "+subject[max(0, len(subject)-slugLength):]), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	})
	return strings.Join(append(words, fmt.Sprintf("%.6x.html", sha256.Sum256([]byte(address)))), "-")
}
