package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"stepwatch/internal/bench"
	"stepwatch/internal/format"
	"stepwatch/internal/git"
	"stepwatch/internal/lab"
	"stepwatch/internal/store"
	"stepwatch/internal/web/auth"
	"stepwatch/internal/web/client"
	"stepwatch/internal/web/source"
)

const (
	// maxReleases bounds the releases that one upload can name.
	maxReleases = 20
	// maxObjects keeps tiny JSON objects from taking fifty times their size once decoded. Most are results.
	maxObjects = store.MaxResults + 1000
	// uploadPatience is how long an upload waits for a pause in the benchmarks of the server's own worker.
	uploadPatience = 30 * time.Second
)

type uploadInput struct {
	InProject
	Commit      string    `query:"commit" doc:"The measured commit's full hash. Required with a result file."`
	Parent      string    `query:"parent" doc:"Its first parent, which orders the history."`
	Subject     string    `query:"subject" maxLength:"1000"`
	CommitTime  time.Time `query:"commit_time" timeFormat:"2006-01-02T15:04:05Z07:00"`
	Time        time.Time `query:"time" timeFormat:"2006-01-02T15:04:05Z07:00" doc:"When it was measured; by default now."`
	Branch      string    `query:"branch" doc:"By default the main branch."`
	PullRequest int       `query:"pull_request" minimum:"0" doc:"Keeps the run out of the branch's history."`
	BaseBranch  string    `query:"base_branch" doc:"What a pull request is judged against."`
	OS          string    `query:"os" example:"linux"`
	Arch        string    `query:"arch" example:"amd64"`
	Labels      []string  `query:"label,explode" doc:"NAME=VALUE. With os and arch, labels make the configuration."`
	Context     []string  `query:"context,explode" doc:"NAME=VALUE, such as cpu, host, kernel or toolchain."`
	Release     string    `query:"release" doc:"Marks the commit as the release of this name."`
	Format      string    `query:"format" doc:"By default it is recognised from the content."`
	File        string    `query:"file" default:"results" doc:"The file's name, for messages and for formats that do not name their benchmark."`

	request *http.Request
}

// Resolve keeps the request, so that its body is read only once the asker is known to be allowed.
func (in *uploadInput) Resolve(ctx huma.Context) []error {
	in.request, _ = humago.Unwrap(ctx)
	return nil
}

type receipt struct {
	lab.Recorded
	Warnings []string `json:"warnings,omitempty"`
}

type uploadOutput struct {
	Status int
	Body   receipt
}

func (s *service) mountUpload() {
	operation := s.operation(store.ScopeWrite, "record-run", "POST /runs", "Record a run")
	operation.Description = "The body is a result file as its harness wrote it, with gzip as Content-Encoding if you like. " +
		"Sending the same results again adds nothing, and answers 200 in place of 201."
	operation.DefaultStatus = http.StatusCreated
	huma.Register(s.API, operation, func(ctx context.Context, in *uploadInput) (*uploadOutput, error) {
		out, err := s.upload(ctx, in)
		return out, s.problem(ctx, err)
	})
	documented := s.OpenAPI().Paths[operation.Path].Post
	documented.Responses["200"] = &huma.Response{Description: "These results were already recorded", Content: documented.Responses["201"].Content}
	documented.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{
		"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}},
		client.UploadType:          {Schema: s.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[client.Upload](), true, "")},
	}}
}

// destination is the project that an upload goes to.
func (s *service) destination(ctx context.Context, in InProject) *store.Project {
	return s.source.Store.Project(cmp.Or(in.Project, auth.From(ctx).Project, s.source.Home))
}

func (s *service) upload(ctx context.Context, in *uploadInput) (*uploadOutput, error) {
	project := s.destination(ctx, in.InProject)
	if err := source.Require(ctx, store.ScopeWrite, project.Name); err != nil {
		return nil, err
	}
	defer s.source.Recording()()
	out := &uploadOutput{Status: http.StatusCreated}
	return out, s.intake.lane(project.Name).take(in.request, func(body []byte) error {
		defer s.source.Queue.Analyse(ctx, uploadPatience)()
		upload, warnings, err := in.read(body)
		if err != nil {
			return huma.Error422UnprocessableEntity(err.Error())
		}
		recorded, err := s.record(ctx, project, upload)
		if err != nil {
			return err
		}
		if out.Body = (receipt{*recorded, warnings}); recorded.Run.Duplicate {
			out.Status = http.StatusOK
		}
		return nil
	})
}

func (s *service) record(ctx context.Context, project *store.Project, upload *client.Upload) (*lab.Recorded, error) {
	run := &upload.Run
	run.Config, run.Time = bench.NewConfig(run.Config.Labels()), cmp.Or(run.Time, time.Now())
	// An uploader that gives up must not leave a run stored but not examined.
	ctx = context.WithoutCancel(ctx)
	recorded, err := lab.Record(ctx, project, run, lab.RecordOptions{
		Settings: s.source.SettingsOf(project.Name), MainBranch: upload.MainBranch, BaseBranch: upload.BaseBranch, BaseCommit: upload.BaseCommit,
		Backfill: upload.Backfill,
	})
	if err != nil || run.Aside() {
		return recorded, err
	}
	for _, release := range upload.Releases[:min(len(upload.Releases), maxReleases)] {
		if err := project.SetRelease(ctx, release); err != nil {
			return nil, err
		}
	}
	return recorded, nil
}

func (in *uploadInput) read(body []byte) (*client.Upload, []string, error) {
	upload := &client.Upload{}
	switch mediaType, _, _ := mime.ParseMediaType(in.request.Header.Get("Content-Type")); {
	case mediaType == client.UploadType && bytes.Count(body, []byte("{")) > maxObjects:
		return nil, nil, fmt.Errorf("a run can have at most %d results", store.MaxResults)
	case mediaType == client.UploadType:
		return upload, nil, json.Unmarshal(body, upload)
	case strings.HasPrefix(mediaType, "multipart/"):
		return nil, nil, fmt.Errorf("send the result file itself as the body, as with curl --data-binary @FILE, not as %s", mediaType)
	case strings.TrimSpace(in.Commit) == "":
		return nil, nil, fmt.Errorf("name the measured commit, as in %s?commit=HASH", in.request.URL.Path)
	}
	file, err := format.Read(in.File, bytes.NewReader(body), format.Options{Format: in.Format, MaxSeries: store.MaxResults})
	if err != nil {
		return nil, nil, err
	}
	labels, context := map[string]string{bench.LabelOS: in.OS, bench.LabelArch: in.Arch}, bench.Context{}
	maps.Copy(context, file.Context)
	if err := cmp.Or(readPairs("label", in.Labels, labels), readPairs("context", in.Context, context)); err != nil {
		return nil, nil, err
	}
	commit := bench.Commit{Hash: strings.TrimSpace(in.Commit), Parent: strings.TrimSpace(in.Parent), Subject: in.Subject, Time: in.CommitTime}
	upload.BaseBranch, upload.Run = in.BaseBranch, bench.Run{Results: file.Results, Failures: file.Failures, RunInfo: bench.RunInfo{
		Commit: commit, Branch: in.Branch, PullRequest: in.PullRequest, Time: in.Time, Config: bench.NewConfig(labels), Context: context,
	}}
	if in.Release != "" {
		upload.Releases = []git.Tag{{Name: in.Release, Commit: commit.Hash, Time: commit.Time}}
	}
	return upload, file.Warnings, nil
}

func readPairs(parameter string, pairs []string, into map[string]string) error {
	for _, pair := range pairs {
		name, value, found := strings.Cut(pair, "=")
		if name = strings.TrimSpace(name); !found || name == "" {
			return fmt.Errorf("the %s %q is not of the form NAME=VALUE", parameter, pair)
		}
		into[name] = strings.TrimSpace(value)
	}
	return nil
}
