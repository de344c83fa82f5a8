package api

import (
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"sync"

	"github.com/labstack/echo/v4"
	"go.yaml.in/yaml/v3"
)

// The description is split into one file for each area, and served as one document.
//
//go:embed openapi/*.yaml
var openAPIParts embed.FS

// OpenAPIDocument returns the API's description.
var OpenAPIDocument = sync.OnceValues(func() ([]byte, error) {
	names, err := fs.Glob(openAPIParts, "openapi/*.yaml")
	if err != nil {
		return nil, err
	}
	document := &yaml.Node{Kind: yaml.MappingNode}
	for _, name := range names {
		source, err := openAPIParts.ReadFile(name)
		if err != nil {
			return nil, err
		}
		var part yaml.Node
		if err := yaml.Unmarshal(source, &part); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		mergeMappings(document, part.Content[0])
	}
	return yaml.Marshal(document)
})

// mergeMappings adds from's entries to into. A mapping's Content alternates keys and values.
// Only mappings are merged, so that a name defined twice stays twice, and fails validation.
func mergeMappings(into, from *yaml.Node) {
	values := map[string]*yaml.Node{}
	for i := 0; i < len(into.Content); i += 2 {
		values[into.Content[i].Value] = into.Content[i+1]
	}
	for i := 0; i < len(from.Content); i += 2 {
		key := from.Content[i]
		value := from.Content[i+1]
		known := values[key.Value]
		if known != nil && known.Kind == yaml.MappingNode {
			mergeMappings(known, value)
		} else {
			into.Content = append(into.Content, key, value)
		}
	}
}

// OpenAPI serves the API's description. With no public address it names no server, which stands for the host that it came from.
func (u PublicURL) OpenAPI(c echo.Context) error {
	document, err := OpenAPIDocument()
	if err != nil {
		return err
	}
	if u != "" {
		document = fmt.Appendf(slices.Clip(document), "servers:\n    - url: %q\n", u.For(c))
	}
	return c.Blob(http.StatusOK, "application/yaml", document)
}
