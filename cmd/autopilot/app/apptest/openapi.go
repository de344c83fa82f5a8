package apptest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"autopilot/handlers/api"
	"autopilot/views/ui"
)

const formMediaType = "application/x-www-form-urlencoded"

// OpenAPI loads and validates the API's description.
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

var openAPIRouter = sync.OnceValues(func() (routers.Router, error) {
	document, err := OpenAPI()
	if err != nil {
		return nil, err
	}
	return gorillamux.NewRouter(document)
})

func isAPI(request *http.Request) bool {
	return strings.HasPrefix(request.URL.Path, "/api/")
}

// findOperation finds the operation that describes request.
func findOperation(request *http.Request) (*openapi3filter.RequestValidationInput, error) {
	router, err := openAPIRouter()
	if err != nil {
		return nil, err
	}
	route, params, err := router.FindRoute(request)
	if err != nil {
		return nil, err
	}
	return &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route}, nil
}

// validateRequest checks the parameters and body of an API request against the description.
func validateRequest(request *http.Request, body []byte) error {
	if !isAPI(request) {
		return nil
	}

	request = request.Clone(request.Context())
	request.Body = io.NopCloser(bytes.NewReader(body))

	input, err := findOperation(request)
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", mediaTypeOf(body, input.Route.Operation))

	input.Options = &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true}
	return errors.Join(validateQueryNames(request, input.Route), openapi3filter.ValidateRequest(request.Context(), input))
}

// mediaTypeOf says how the server reads a body. It ignores Content-Type: a body is JSON unless the operation also takes a form.
func mediaTypeOf(body []byte, operation *openapi3.Operation) string {
	takesForm := operation.RequestBody != nil && operation.RequestBody.Value.GetMediaType(formMediaType) != nil
	if takesForm && !json.Valid(body) {
		return formMediaType
	}
	return "application/json"
}

// validateQueryNames rejects query parameters that the operation does not list, which openapi3filter would ignore.
func validateQueryNames(request *http.Request, route *routers.Route) error {
	for name := range request.URL.Query() {
		onOperation := route.Operation.Parameters.GetByInAndName(openapi3.ParameterInQuery, name)
		onPath := route.PathItem.Parameters.GetByInAndName(openapi3.ParameterInQuery, name)
		// The description's introduction covers the one parameter that every route takes.
		if onOperation == nil && onPath == nil && name != ui.OrganizationParam {
			return fmt.Errorf("query parameter %q is not documented", name)
		}
	}
	return nil
}

// validateResponse checks the status, headers and body of an API response against the description.
func validateResponse(request *http.Request, response Response) error {
	if !isAPI(request) {
		return nil
	}

	input, err := findOperation(request)
	if err != nil {
		if response.Status == http.StatusNotFound {
			return nil
		}
		return err
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input,
		Status:                 response.Status,
		Header:                 response.Header,
		Body:                   io.NopCloser(strings.NewReader(response.Body)),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	})
}
