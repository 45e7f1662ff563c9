package gateway_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestAReplySaysWhatWasMasked(t *testing.T) {
	s := newSite(t)
	key := "ghp_" + strings.Repeat("a1B2", 9)
	const told = `"masked":["GitHub token"]`
	// The second has its first letter escaped.
	for _, given := range []string{key, `\u0067` + key[1:]} {
		s.call(s.ann, "create", `{"subject":"`+given+`"}`).is(http.StatusOK, `"subject":"[redacted]"`, told)
	}
	s.send(s.ann, "POST /v1/main/create", `{"allowSecrets":true,"args":{"subject":"`+key+`"}}`).
		is(http.StatusOK, key).lacks("masked")
	s.call(s.ann, "claim", `{"id":"1"}`).is(http.StatusOK)
	s.call(s.admin, "complete", `{"id":"1","result":"`+key+`"}`).is(http.StatusConflict, "kept as a note", told)
}
