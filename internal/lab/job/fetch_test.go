package job

import (
	"archive/zip"
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"stepwatch/internal/measure/folder"
	"stepwatch/internal/testenv"
)

func TestGoFetchesFromAMirrorForUntrustedCodeOnlyOnceItIsNamed(t *testing.T) {
	const definition = "module example.test/sum\n"
	var module bytes.Buffer
	archive := zip.NewWriter(&module)
	testenv.Must(testenv.Must(archive.Create("example.test/sum@v1.0.0/go.mod")).Write([]byte(definition)))
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"info": `{"Version": "v1.0.0"}`, "mod": definition, "zip": module.String()}
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte(files[strings.TrimPrefix(r.URL.Path, "/example.test/sum/@v/v1.0.0.")]))
	}))
	defer mirror.Close()

	executor := sandboxed(t)
	t.Cleanup(func() { _ = folder.Remove(executor.Dir) }) // Go leaves read-only folders
	_, _, spec := history(t, Run, "1")
	spec.Suite.Env = map[string]string{"GOPROXY": mirror.URL, "GOSUMDB": "off"}
	spec.Suite.Fetch = "go mod download example.test/sum@v1.0.0"
	spec.Suite.Build = "test -e ~/go/pkg/mod/example.test/sum@v1.0.0/go.mod && cp cost built"
	if failure := execute(t, executor, spec).Failure; failure == nil || !strings.Contains(failure.Output, "refused") {
		t.Errorf("before the mirror is named: %+v", failure)
	}
	t.Setenv("GOPROXY", mirror.URL)
	succeed(t, executor, spec)
}
