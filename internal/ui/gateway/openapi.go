package gateway

import (
	"cmp"
	"encoding"
	"encoding/json"
	"net/http"
	"reflect"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/version"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// The parts of OpenAPI 3.1 that the document uses.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Security   []map[string][]string           `json:"security"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	components struct {
		SecuritySchemes map[string]map[string]string  `json:"securitySchemes"`
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
	}
	operation struct {
		ID          string          `json:"operationId"`
		Description string          `json:"description"`
		Parameters  []parameter     `json:"parameters"`
		RequestBody *body           `json:"requestBody,omitempty"`
		Responses   map[string]body `json:"responses"`
	}
	parameter struct {
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Required    bool               `json:"required,omitempty"`
		Description string             `json:"description"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	body struct {
		Description string           `json:"description"`
		Content     map[string]media `json:"content"`
	}
	media struct {
		Schema *jsonschema.Schema `json:"schema"`
	}
)

var openAPI = sync.OnceValues(func() ([]byte, error) {
	doc, err := describe()
	if err != nil {
		return nil, err
	}
	return json.Marshal(doc)
})

func describeAPI(w http.ResponseWriter, _ *http.Request, _ *holder) error {
	text, err := openAPI()
	if err == nil {
		answer(w, slices.Clip(text), nil)
	}
	return err
}

func describe() (doc document, err error) {
	schemaOf := func(t reflect.Type) *jsonschema.Schema {
		forms := map[reflect.Type]*jsonschema.Schema{}
		findOwnForms(t, forms)
		schema, failed := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: forms})
		err = cmp.Or(err, failed)
		return cmp.Or(schema, new(jsonschema.Schema))
	}
	text := func() *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }
	ledger := parameter{"ledger", "path", true, "The token's ledger, such as main", text()}
	failure := inJSON(&jsonschema.Schema{Ref: "#/components/schemas/Failure"},
		"400 invalid; 401 no valid token; 403 not this role; 404 not_found; 409 any other refusal; "+
			"413 too_large; 500 damaged; 503 unavailable, to be sent again with the same id unless it is final")
	doc = document{
		OpenAPI:  "3.1.0",
		Info:     map[string]string{"title": "taskledger", "version": version.Version},
		Security: []map[string][]string{{"token": {}}},
		Components: components{
			SecuritySchemes: map[string]map[string]string{"token": {"type": "http", "scheme": "bearer"}},
			Schemas: map[string]*jsonschema.Schema{"Failure": schemaOf(reflect.TypeFor[struct {
				Error commands.Error `json:"error"`
				Final bool           `json:"final,omitempty"`
			}]())},
		},
		Paths: map[string]map[string]operation{"/v1/{ledger}/events": {"get": {
			ID: "events", Description: "Follows the ledger, with no gap and no repeat.",
			Parameters: []parameter{
				ledger,
				{"from", "query", false, "The first seq wanted. The default is the next to come.", text()},
				{"list", "query", false, "Only this list", text()},
				{"type", "query", false, "Only this type, such as task.completed. It may be repeated.", text()},
				{"by", "query", false, "Only this actor", text()},
				{"Last-Event-ID", "header", false, "Resume after this seq", text()},
			},
			Responses: map[string]body{"default": failure, "200": {
				"Server-sent events: id is the seq, and data the stored event",
				map[string]media{"text/event-stream": {text()}},
			}},
		}}},
	}
	for _, op := range api.Handlers() {
		request := schemaOf(reflect.TypeFor[api.Request]())
		request.Properties["args"] = allOptional(schemaOf(op.Request))
		delete(request.Properties, "credential")
		request.PropertyOrder = nil
		reply := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{
			"result": schemaOf(op.Result), "masked": schemaOf(reflect.TypeFor[[]string]()),
		}}
		doc.Paths["/v1/{ledger}/"+op.Name] = map[string]operation{"post": {
			ID: op.Name, Description: whoMay(op), Parameters: []parameter{ledger},
			RequestBody: new(inJSON(request, "The request")),
			Responses:   map[string]body{"200": inJSON(reply, "The result"), "default": failure},
		}}
	}
	return doc, err
}

// allOptional is for arguments, where a field that is left out counts as empty.
func allOptional(schema *jsonschema.Schema) *jsonschema.Schema {
	if schema != nil {
		schema.Required = nil
		allOptional(schema.Items)
		allOptional(schema.AdditionalProperties)
		for _, property := range schema.Properties {
			allOptional(property)
		}
	}
	return schema
}

func inJSON(schema *jsonschema.Schema, description string) body {
	return body{description, map[string]media{"application/json": {schema}}}
}

func whoMay(op *api.Handler) string {
	switch {
	case op.Allows(commands.RoleAuditor):
		return "Changes nothing. Any role may use it."
	case op.Allows(commands.RoleAgent):
		return "For agents and admins."
	}
	return "For admins."
}

// findOwnForms adds to forms the types within t whose JSON does not follow from their Go fields.
func findOwnForms(t reflect.Type, forms map[reflect.Type]*jsonschema.Schema) {
	is := reflect.PointerTo(t).Implements
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[projections.Ref](), t == reflect.TypeFor[replay.Point]():
		forms[t] = &jsonschema.Schema{Types: []string{"string", "integer"}}
	case t == reflect.TypeFor[json.RawMessage]():
		forms[t] = &jsonschema.Schema{}
	case is(reflect.TypeFor[json.Unmarshaler]()):
		forms[t] = &jsonschema.Schema{Type: "object"}
	case is(reflect.TypeFor[encoding.TextMarshaler]()):
		forms[t] = &jsonschema.Schema{Type: "string"}
	case t == reflect.TypeFor[[]byte]():
		forms[t] = &jsonschema.Schema{Types: []string{"null", "string"}, ContentEncoding: "base64"}
	case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
		findOwnForms(t.Elem(), forms)
	case kind == reflect.Struct:
		for field := range t.Fields() {
			if field.IsExported() || field.Anonymous {
				findOwnForms(field.Type, forms)
			}
		}
	}
}
