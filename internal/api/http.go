package api

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/commands/refusal"
)

const (
	// VersionHeader tells a reply of the ledger's server from one of a proxy before it.
	VersionHeader = "Taskledger-Version"
	// ProgressHeader on a request asks for a line DONE/TOTAL each second before the reply. After one,
	// the status is 200 whatever the reply says. Interim responses would not pass through every proxy.
	ProgressHeader = "Taskledger-Progress"
)

// HTTPStatus is the status that goes with a failure.
func HTTPStatus(err *commands.Error) int {
	switch err.Code {
	case commands.Invalid:
		return http.StatusBadRequest
	case commands.Unauthorized:
		if err.Facts != nil && err.Facts.Kind == refusal.NotThisRole {
			return http.StatusForbidden
		}
		return http.StatusUnauthorized
	case commands.NotFound:
		return http.StatusNotFound
	case commands.TooLarge:
		return http.StatusRequestEntityTooLarge
	case commands.Damaged:
		return http.StatusInternalServerError
	case commands.Unavailable:
		return http.StatusServiceUnavailable
	}
	return http.StatusConflict
}

// Parameters reads a URL's query. It refuses any but the known names, since a misspelt one would
// silently have no effect.
func Parameters(r *http.Request, known ...string) (url.Values, error) {
	given, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, commands.Invalid.Errorf("the URL's query cannot be read").
			WithHint("Put & between its parameters, and percent-encode their values.")
	}
	for name := range given {
		if !slices.Contains(known, name) {
			return nil, commands.Invalid.Errorf("there is no parameter %.20q", name).
				WithHint("Use %s.", strings.Join(known, ", "))
		}
	}
	return given, nil
}
