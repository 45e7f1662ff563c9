package gateway_test

import (
	"net/http"
	"testing"
)

func TestAMisspeltParameterIsRefused(t *testing.T) {
	s := newSite(t)
	for _, query := range []string{"types=completed", "type=completed;by=ann"} {
		s.send(s.auditor, "HEAD /v1/main/events?"+query, "").is(http.StatusBadRequest)
	}
	for _, query := range []string{"tools=bad", "tool=all"} {
		s.send(s.ann, "POST /mcp?"+query, initialize, mcpHeaders...).is(http.StatusBadRequest, `"hint"`)
	}
}
