package gateway_test

import (
	"encoding/json"
	"net/http"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
)

// story gives the queries something of every kind to show.
var story = [][2]string{
	{"plan", `{"tasks":[{"key":"a","subject":"One","metadata":{"n":[1]}},{"subject":"Two","blockedBy":["a"]}]}`},
	{"create", `{"subject":"Three","labels":["x"],"priority":1,"requires":"make"}`},
	{"claim", `{"id":"1","lease":"1h"}`}, {"heartbeat", `{"id":"1"}`}, {"note", `{"id":"1","text":"So far"}`},
	{"start_run", `{"task":"1","command":["make"]}`}, {"renew_run", `{"run":"run_001","pid":1}`},
	{"share_tail", `{"run":"run_001","data":"b2s="}`}, {"get_tail", `{"run":"run_001"}`},
	{"stop", `{"target":"run_001"}`}, {"end_run", `{"run":"run_001","exitCode":1}`},
	{"release", `{"id":"1"}`}, {"update", `{"id":"1","status":"in_progress"}`},
	{"complete", `{"id":"1","result":"Done"}`}, {"redo", `{"id":"1"}`}, {"claim", `{}`},
	{"ask", `{"text":"Which?","options":["a","b"],"blocks":["2"]}`}, {"delete", `{"id":"4"}`},
	{"send", `{"to":"lead","text":"Hello"}`}, {"peek", `{}`},
	{"schedule", `{"cron":"0 0 1 1 *","prompt":"Tidy"}`}, {"diff", `{"from":"1"}`},
	{"token_create", `{"name":"eve"}`}, {"token_revoke", `{"name":"eve"}`},
}

func TestTheDescriptionIsValidAndTrue(t *testing.T) {
	s := newSite(t)
	text := s.send(s.auditor, "GET /v1/openapi.json", "").is(http.StatusOK).body
	doc := testbed.Must(openapi3.NewLoader().LoadFromData([]byte(text)))(t)
	if err := doc.Validate(t.Context()); err != nil {
		t.Fatal(err)
	}
	fits := func(operation string, content openapi3.Content, text string) {
		var value any
		err := json.Unmarshal([]byte(text), &value)
		if err == nil {
			err = content.Get("application/json").Schema.Value.VisitJSON(value)
		}
		if err != nil {
			t.Errorf("%s: %.300s does not fit: %.200q", operation, text, err)
		}
	}
	try := func(operation, args string) reply {
		got, described := s.call(s.admin, operation, args), doc.Paths.Value("/v1/{ledger}/"+operation).Post
		response := described.Responses.Default()
		if got.status == http.StatusOK {
			response = described.Responses.Status(http.StatusOK)
			fits(operation, described.RequestBody.Value.Content, `{"args":`+args+`}`)
		}
		fits(operation, response.Value.Content, got.body)
		return got
	}
	for _, step := range story {
		try(step[0], step[1]).is(http.StatusOK)
	}
	for _, op := range api.Handlers() {
		try(op.Name, `{}`)
		try(op.Name, `{"id":"1"}`)
	}
	claim := doc.Paths.Value("/v1/{ledger}/claim").Post.RequestBody.Value.Content.Get("application/json").Schema.Value
	if claim.VisitJSON(map[string]any{"args": map[string]any{"misspelt": true}}) == nil {
		t.Error("the description allows any argument")
	}
}
