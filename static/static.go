// Package static embeds the stylesheet, scripts, font and icon. The stylesheet, htmx and the font are put here by `npm run generate`.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"sync"
)

// Prefix is the path under which the files are served.
const Prefix = "/static/"

//go:embed *.css *.js *.svg *.woff2
var files embed.FS

var fingerprint = sync.OnceValue(func() string {
	hash := sha256.New()
	entries, _ := fs.ReadDir(files, ".") // embedded files cannot fail to be read
	for _, entry := range entries {
		content, _ := files.ReadFile(entry.Name())
		hash.Write(content)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

// URL returns a file's address, which changes when any file does.
func URL(name string) string {
	return Prefix + fingerprint() + "/" + name
}

// Handler serves the files. During a rolling upgrade a page can ask for another release's files.
// It gets this release's, so they are marked cacheable only if the fingerprint matches.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc(Prefix+"{fingerprint}/{name}", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("fingerprint") == fingerprint() {
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		http.ServeFileFS(w, r, files, r.PathValue("name"))
	})
	return mux
}
