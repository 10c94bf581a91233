package pages

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"stepwatch/internal/document"
)

//go:embed assets templates
var files embed.FS

// templates has a set for each page, since each defines "main".
var templates = sync.OnceValue(func() map[string]*template.Template {
	layout := template.New("").Funcs(template.FuncMap{"nameMarkup": nameMarkup})
	template.Must(layout.ParseFS(files, "templates/layout.html", "templates/widgets.html"))
	sets := map[string]*template.Template{}
	for _, name := range embedded("templates/*.html") {
		sets[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(layout.Clone()).ParseFS(files, name))
	}
	return sets
})

type asset struct {
	mediaType, content string
	// version changes with the content, so that browsers may keep an asset for good.
	version string
}

var assets = sync.OnceValue(func() map[string]asset {
	join := func(mediaType, content, pattern string) asset {
		for _, name := range embedded(pattern) {
			part, _ := files.ReadFile(name) // embedded, so it is there
			content += string(part)
		}
		return asset{mediaType, content, fmt.Sprintf("%.5x", sha256.Sum256([]byte(content)))}
	}
	return map[string]asset{
		"style.css": join("text/css; charset=utf-8", document.ThemeCSS+document.DocumentCSS+document.ChartCSS, "assets/*.css"),
		"script.js": join("text/javascript; charset=utf-8", "'use strict';\n", "assets/*.js"),
		"icon.svg":  join("image/svg+xml", "", "assets/icon.svg"),
	}
})

func embedded(pattern string) []string {
	names, _ := fs.Glob(files, pattern) // fails only on a malformed pattern
	return names
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	found, ok := assets()[r.PathValue("name")]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", found.mediaType)
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	fmt.Fprint(w, found.content)
}
