package api

import (
	"net/http"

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
