// Package client uploads runs to a server, and lists those that it has.
package client

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"stepwatch/internal/bench"
	"stepwatch/internal/git"
	"stepwatch/internal/lab"
	"stepwatch/internal/store"
	"stepwatch/internal/text"
)

// TokenVariable names the environment variable that holds the token.
const TokenVariable = "STEPWATCH_TOKEN"

// UploadType is the media type of an Upload.
const UploadType = "application/vnd.stepwatch.run+json"

// Upload is a run that has already been read, with what lab.RecordOptions can say of it.
type Upload struct {
	Run        bench.Run `json:"run"`
	MainBranch string    `json:"main_branch,omitempty"`
	BaseBranch string    `json:"base_branch,omitempty"`
	BaseCommit string    `json:"base_commit,omitempty"`
	Backfill   bool      `json:"backfill,omitempty"`
	// Releases are the newest tags at or before the run's commit.
	Releases []git.Tag `json:"releases,omitempty"`
}

const (
	// patience is how long a request is tried again. It outlasts the restart of a server.
	patience       = 2 * time.Minute
	firstPause     = 250 * time.Millisecond
	longestPause   = 15 * time.Second
	attemptTimeout = 5 * time.Minute
	maxReplyBytes  = 256 << 20
	runsPerPage    = 1000
)

var (
	errStranger = errors.New("the answer is not that of a stepwatch server")
	errNotFound = errors.New("404 Not Found")
)

// Client talks to one server.
type Client struct {
	// Retrying, if set, is told of each failure that will be tried again.
	Retrying func(err error, pause time.Duration)

	server *url.URL
	token  string
	http   *http.Client
}

// New checks a server's address, and that there is a token.
func New(server, token string) (*Client, error) {
	address, err := url.Parse(strings.TrimSpace(server))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("the server's address must be like https://perf.example.org")
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return nil, fmt.Errorf("uploading needs a token in %s; "+
			"make one on the server with 'stepwatch token create'", TokenVariable)
	}
	if text.Line(token) != token {
		return nil, fmt.Errorf("%s must hold the token alone, on one line", TokenVariable)
	}
	// A redirect would turn the upload into a GET, or take the token elsewhere.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{server: address, token: token, http: &http.Client{Timeout: attemptTimeout, CheckRedirect: stay}}, nil
}

// Record uploads a run; the empty project is the token's own. A retry cannot double the run,
// since the server knows results that it already has, and judges them as it did the first time.
func (c *Client) Record(ctx context.Context, project string, upload *Upload) (*lab.Recorded, error) {
	var body bytes.Buffer
	packer := gzip.NewWriter(&body)
	if err := errors.Join(json.NewEncoder(packer).Encode(upload), packer.Close()); err != nil {
		return nil, err
	}
	var recorded lab.Recorded
	err := c.call(ctx, http.MethodPost, url.Values{"project": {project}}, body.Bytes(), &recorded)
	if err == nil && recorded.Run.Number == 0 {
		err = errStranger
	}
	if err != nil {
		return nil, fmt.Errorf("uploading to %s: %w", c.server.Redacted(), err)
	}
	return &recorded, nil
}

// Runs lists a project's runs of one configuration, the last to arrive first.
func (c *Client) Runs(ctx context.Context, project string, config bench.Config) (runs []store.RunHeader, _ error) {
	query := url.Values{"project": {project}, "config": {string(config)}, "limit": {strconv.Itoa(runsPerPage)}}
	for {
		var page struct {
			Items []store.RunHeader
			Next  int64
		}
		err := c.call(ctx, http.MethodGet, query, nil, &page)
		if errors.Is(err, errNotFound) { // a project exists only from its first run
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("asking %s for its runs: %w", c.server.Redacted(), err)
		}
		runs = append(runs, page.Items...)
		if page.Next == 0 {
			return runs, nil
		}
		query.Set("cursor", strconv.FormatInt(page.Next, 10))
	}
}

// call sends a request about runs, and again while it fails for a reason that may pass.
func (c *Client) call(ctx context.Context, method string, query url.Values, body []byte, answer any) error {
	address := c.server.JoinPath("api/v1/runs")
	address.RawQuery = query.Encode()
	// Jitter keeps the jobs of one CI run from coming back all at once.
	pauses := &backoff.ExponentialBackOff{
		InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.5,
	}
	attempt := func() (struct{}, error) {
		err := c.send(ctx, method, address.String(), body, answer)
		if _, mayPass := errors.AsType[passingError](err); !mayPass {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	_, err := backoff.Retry(ctx, attempt,
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(patience), backoff.WithNotify(c.Retrying))
	return err
}

// passingError is a failure that another try may cure.
type passingError struct {
	error
	// after is the pause that the server asked for, if it did.
	after time.Duration
}

func (e passingError) Unwrap() error {
	if e.after == 0 {
		return nil
	}
	return &backoff.RetryAfterError{Duration: e.after}
}

func (c *Client) send(ctx context.Context, method, address string, body []byte, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	if body != nil {
		request.Header = http.Header{"Content-Type": {UploadType}, "Content-Encoding": {"gzip"}}
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := c.http.Do(request)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		return errors.Unwrap(err)
	}
	if err != nil {
		return passingError{error: errors.Unwrap(err)}
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return passingError{error: err}
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated {
		return refusal(response, reply)
	}
	if json.Unmarshal(reply, answer) != nil {
		return errStranger
	}
	return nil
}

func refusal(response *http.Response, reply []byte) error {
	var problem struct{ Detail string }
	err := errors.New(response.Status)
	if json.Unmarshal(reply, &problem) == nil && problem.Detail != "" {
		if response.StatusCode == http.StatusNotFound {
			err = errNotFound
		}
		err = fmt.Errorf("%w: %s", err, problem.Detail)
	} else if target := response.Header.Get("Location"); target != "" {
		err = fmt.Errorf("%s: it points to %s; give the server's final address", response.Status, target)
	}
	busy := response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusRequestTimeout
	if busy || response.StatusCode >= http.StatusInternalServerError {
		// A date, or nothing, leaves the usual pause.
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		return passingError{err, time.Duration(seconds) * time.Second}
	}
	return err
}
