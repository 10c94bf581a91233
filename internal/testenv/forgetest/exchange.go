package forgetest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"stepwatch/internal/forge"
)

// exchange is one API request and the headers of its answer.
type exchange struct {
	*http.Request
	user    forge.User
	fields  object
	headers http.Header
}

type handler func(*exchange) (status int, answer any)

// serve answers a pattern, with the model locked.
func (m *model) serve(pattern string, handle handler) {
	m.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		m.mutex.Lock()
		defer m.mutex.Unlock()
		x := &exchange{Request: r, user: m.accounts[tokenOf(r)], headers: w.Header()}
		_ = json.Unmarshal(body, &x.fields) // Uploads are not JSON, and missing fields are refused one by one.
		status, answer := handle(x)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		if answer != nil {
			_, _ = w.Write(encode(answer))
		}
	})
}

func refuse(status int, message string) (int, any) { return status, object{"message": message} }

func (x *exchange) text(name string) string {
	value, _ := x.fields[name].(string)
	return value
}

func (x *exchange) query(name string) string { return x.URL.Query().Get(name) }

func (x *exchange) number(name string) int {
	number, _ := strconv.Atoi(cmp.Or(x.PathValue(name), x.query(name)))
	return number
}

func (x *exchange) time(name string) time.Time {
	parsed, _ := time.Parse(time.RFC3339, x.query(name))
	return parsed
}

// page cuts out the page that was asked for, of at most a hundred items, and links to the next.
func (x *exchange) page(items []object, defaultSize int) (int, any) {
	size, page := min(cmp.Or(x.number("per_page"), defaultSize), 100), max(x.number("page"), 1)
	start, end := min((page-1)*size, len(items)), min(page*size, len(items))
	if end < len(items) {
		query := x.URL.Query()
		query.Set("page", strconv.Itoa(page+1))
		x.headers.Set("Link", fmt.Sprintf(`<http://%s%s?%s>; rel="next"`, x.Host, x.URL.EscapedPath(), query.Encode()))
		x.headers.Set("X-Next-Page", strconv.Itoa(page+1))
	}
	return http.StatusOK, append([]object{}, items[start:end]...)
}

func (m *model) retryAfter(x *exchange, end time.Time) {
	x.headers.Set("Retry-After", strconv.Itoa(int(end.Sub(m.Clock.Now()).Seconds())))
}
