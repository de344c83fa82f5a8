package apptest

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"autopilot/handlers/api"
)

// OpenAPI returns the API's description, once it is shown to be valid.
var OpenAPI = sync.OnceValues(func() (*openapi3.T, error) {
	source, err := api.OpenAPIDocument()
	if err != nil {
		return nil, err
	}
	document, err := openapi3.NewLoader().LoadFromData(source)
	if err != nil {
		return nil, err
	}
	return document, document.Validate(context.Background())
})

var describedRoutes = sync.OnceValues(func() (routers.Router, error) {
	document, err := OpenAPI()
	if err != nil {
		return nil, err
	}
	return gorillamux.NewRouter(document)
})

// conforms checks an answer of the API against its description.
func conforms(request *http.Request, response Response) error {
	if !strings.HasPrefix(request.URL.Path, "/api/") {
		return nil
	}
	router, err := describedRoutes()
	if err != nil {
		return err
	}
	route, params, err := router.FindRoute(request)
	if err != nil {
		if response.Status == http.StatusNotFound {
			return nil
		}
		return err
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route},
		Status:                 response.Status,
		Header:                 response.Header,
		Body:                   io.NopCloser(strings.NewReader(response.Body)),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	})
}
