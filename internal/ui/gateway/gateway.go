// Package gateway serves a ledger to a team over HTTP: the table's operations, its events, MCP and
// the dashboard. It holds no rule. Each request goes to the dispatcher under its token's credential.
package gateway

import (
	"context"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/transport"
	"github.com/taskledger/taskledger/internal/version"
)

// Backend is the ledgers behind a gateway.
type Backend struct {
	// Reach gives the way to a ledger, with the server's own rights, or nil if it is not served here.
	Reach func(ledger string) transport.Transport
	// Sole says that no other process can serve these ledgers.
	Sole bool
	// Healthy reports whether this process can reach them.
	Healthy func() bool
}

// gateway is the handler of all routes.
type gateway struct {
	ctx     context.Context
	backend Backend
	log     *slog.Logger
	// secure says that browsers come by HTTPS.
	secure bool

	mu      sync.RWMutex
	ledgers map[string]*ledger
	holders map[string]*holder // by the hash of the token
	signIns map[string]*holder // by cookie
}

// A route answers a known holder. If it fails, it has written nothing.
type route func(w http.ResponseWriter, r *http.Request, h *holder) error

func (g *gateway) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", g.health)
	mux.HandleFunc("GET /signin", func(w http.ResponseWriter, _ *http.Request) {
		askToSignIn(w, http.StatusOK, "", "")
	})
	mux.HandleFunc("POST /signin", g.signIn)
	mux.HandleFunc("POST /signout", g.signOut)
	mux.Handle("POST /v1/{ledger}/{operation}", g.withToken(call))
	mux.Handle("GET /v1/{ledger}/events", g.withToken(streamEvents))
	mux.Handle("GET /v1/openapi.json", g.withToken(describeAPI))
	mux.Handle("/v1/", g.withToken(noRoute))
	mux.Handle("/mcp", g.withToken(serveMCP))
	mux.HandleFunc("/", g.dashboard)
	guarded := http.NewCrossOriginProtection().Handler(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set(api.VersionHeader, version.Version)
		header.Set("Cache-Control", "no-store")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Connection", "close") // unless a token is found: a stranger keeps no idle connection
		boundBody(w, r)
		guarded.ServeHTTP(w, r)
	})
}

func (g *gateway) withToken(serve route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The dispatcher checks an operation's token itself.
		h, err := g.identify(r.Context(), bearer(r), r.PathValue("operation") == "")
		if err == nil {
			err = h.serve(w, r, serve)
		}
		if err != nil {
			refuse(w, commands.AsError(err))
		}
	}
}

func (g *gateway) health(w http.ResponseWriter, _ *http.Request) {
	if !g.backend.Healthy() {
		http.Error(w, "detached", http.StatusServiceUnavailable)
		return
	}
	_, _ = w.Write([]byte("ok\n"))
}

func serveMCP(w http.ResponseWriter, r *http.Request, h *holder) error {
	return h.sessions().Serve(w, r)
}

func noRoute(_ http.ResponseWriter, r *http.Request, _ *holder) error {
	return commands.NotFound.Errorf("there is no such route for %.20s", r.Method).
		WithHint("Use POST /v1/LEDGER/OPERATION or GET /v1/LEDGER/events. GET /v1/openapi.json describes them.")
}

func refuse(w http.ResponseWriter, refusal *commands.Error) {
	answer(w, api.EncodeReply(api.Reply[any]{Error: refusal}), refusal)
}

// answer writes a reply, which holds refusal if that is not nil.
func answer(w http.ResponseWriter, reply []byte, refusal *commands.Error) {
	status, header := http.StatusOK, w.Header()
	if refusal != nil {
		status = api.HTTPStatus(refusal)
	}
	if status == http.StatusUnauthorized {
		header.Set("WWW-Authenticate", "Bearer")
	}
	header.Set("Content-Type", "application/json")
	header.Set("Content-Length", strconv.Itoa(len(reply)+1))
	w.WriteHeader(status)
	writeLine(w, reply)
}

func writeLine(w http.ResponseWriter, line []byte) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(transferTime))
	_, _ = w.Write(append(line, '\n')) // it fails when the caller has gone
}
