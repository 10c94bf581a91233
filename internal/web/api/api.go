// Package api is the HTTP interface under /api/v1, and its OpenAPI document.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"stepwatch/internal/bench"
	"stepwatch/internal/store"
	"stepwatch/internal/web/auth"
	"stepwatch/internal/web/guard"
	"stepwatch/internal/web/source"
	"stepwatch/internal/web/view"
)

type service struct {
	huma.API
	source *source.Source
	logger *slog.Logger
	intake intake
}

// Mount adds the routes. Their requests must carry an auth.Identity.
func Mount(mux *http.ServeMux, from *source.Source, logger *slog.Logger) {
	config := huma.DefaultConfig("stepwatch", "1")
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "/api/openapi", "", "", nil // the docs page would come from a CDN
	config.RejectUnknownQueryParameters = true
	config.Components.Schemas = huma.NewMapRegistry("#/components/schemas/", schemaName)
	config.Components.Schemas.RegisterTypeAlias(reflect.TypeFor[bench.Optional](), reflect.TypeFor[*float64]())
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}

	s := &service{API: humago.New(mux, config), source: from, logger: logger}
	s.mountUpload()
	s.mountHistory()
	s.mountCompare()
	s.mountAlerts()
	s.mountJobs()
	mux.HandleFunc("/api/", func(w http.ResponseWriter, _ *http.Request) {
		guard.Refuse(w, http.StatusNotFound, "there is no such operation; /api/openapi.json lists them")
	})
}

// schemaName adds the package's name, since several have a Result.
func schemaName(t reflect.Type, hint string) string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	name, owner := huma.DefaultSchemaNamer(t, hint), path.Base(t.PkgPath())
	if !strings.HasPrefix(t.PkgPath(), "stepwatch/") || owner == "api" || strings.HasPrefix(strings.ToLower(name), owner) {
		return name
	}
	return strings.ToUpper(owner[:1]) + owner[1:] + name
}

type reply[T any] struct{ Body T }

// route adds an operation that answers with one JSON document.
func route[In, Out any](s *service, scope store.TokenScope, id, pattern, summary string, handle func(context.Context, *In) (Out, error)) {
	huma.Register(s.API, s.operation(scope, id, pattern, summary), func(ctx context.Context, in *In) (*reply[Out], error) {
		out, err := handle(ctx, in)
		return &reply[Out]{out}, s.problem(ctx, err)
	})
}

// operation turns away an asker who lacks the scope in every project, before anything of the request is read.
func (s *service) operation(scope store.TokenScope, id, pattern, summary string) huma.Operation {
	method, route, _ := strings.Cut(pattern, " ")
	admit := func(ctx huma.Context, next func(huma.Context)) {
		who := auth.From(ctx.Context())
		if err := source.Require(ctx.Context(), scope, who.Project); err != nil {
			_, w := humago.Unwrap(ctx)
			guard.Refuse(w, source.Status(err), err.Error())
			return
		}
		next(ctx)
	}
	return huma.Operation{
		OperationID: id, Method: method, Path: "/api/v1" + route, Summary: summary,
		Security: []map[string][]string{{"token": {string(scope)}}}, Middlewares: huma.Middlewares{admit},
	}
}

func (s *service) problem(ctx context.Context, err error) error {
	if _, worded := errors.AsType[huma.StatusError](err); worded || err == nil {
		return err
	}
	if status := source.Status(err); status < http.StatusInternalServerError {
		return huma.NewError(status, err.Error())
	}
	if ctx.Err() == nil {
		s.logger.Error("a request failed", "error", err)
	}
	return huma.Error500InternalServerError("the server failed; its log says why")
}

// InProject and the other inputs are exported so that huma sees their fields where they are embedded.
type InProject struct {
	Project string `query:"project" doc:"By default the token's project, or the server's own."`
}

// OnLine picks a history.
type OnLine struct {
	InProject
	Branch string `query:"branch" doc:"By default the main branch."`
	Config string `query:"config" doc:"As /lines gives it. By default the configuration with the most runs."`

	config *bench.Config
}

// Resolve tells a configuration that was left out from the one without labels.
func (in *OnLine) Resolve(ctx huma.Context) []error {
	if address := ctx.URL(); address.Query().Has("config") {
		in.config = new(bench.Config(in.Config))
	}
	return nil
}

func (s *service) line(ctx context.Context, in *OnLine) (*store.Project, store.Line, error) {
	project, err := s.source.Project(ctx, in.Project)
	if err != nil {
		return nil, store.Line{}, err
	}
	lines, err := project.Lines(ctx)
	if err != nil {
		return nil, store.Line{}, err
	}
	line, err := source.Line(lines, in.Branch, in.config)
	return project, line, err
}

func (s *service) snapshot(ctx context.Context, in *OnLine) (snapshot *view.Snapshot, current bool, err error) {
	project, line, err := s.line(ctx, in)
	if err != nil {
		return nil, false, err
	}
	return s.source.Snapshot(ctx, project, line)
}

// Paging picks a page of a list.
type Paging struct {
	Cursor int64 `query:"cursor" minimum:"0" doc:"The previous page's next."`
	Limit  int   `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

// page is part of a list.
type page[T any] struct {
	Items  []T   `json:"items" nullable:"false"`
	Next   int64 `json:"next,omitempty" doc:"The cursor of the next page; absent on the last."`
	Behind bool  `json:"behind,omitempty" doc:"Newer runs are still being analysed."`
}

// cut pages through a list that is in memory, by position.
func cut[T, Item any](all []T, paging Paging, describe func(T) Item) page[Item] {
	from := int(min(paging.Cursor, int64(len(all))))
	to := min(from+paging.Limit, len(all))
	p := page[Item]{Items: make([]Item, 0, to-from)}
	for _, one := range all[from:to] {
		p.Items = append(p.Items, describe(one))
	}
	if to < len(all) {
		p.Next = int64(to)
	}
	return p
}

func itself[T any](value T) T { return value }

// numbered pages through rows that were read newest first, one more than the limit. New rows do not shift its pages.
func numbered[T any](rows []T, paging Paging, number func(T) int64) page[T] {
	if len(rows) <= paging.Limit {
		return page[T]{Items: append([]T{}, rows...)}
	}
	return page[T]{Items: rows[:paging.Limit], Next: number(rows[paging.Limit-1])}
}
