package gateway

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/system/keepalive"
	"github.com/taskledger/taskledger/internal/transport"
	"github.com/taskledger/taskledger/internal/ui/mcp"
	"github.com/taskledger/taskledger/internal/ui/web"
)

// recheckEvery is how late a revoked token's streams and sessions end.
const recheckEvery = time.Second

// ledger is a ledger for which some token has been seen.
type ledger struct {
	name string
	// client has the server's own rights.
	client *client.Client
	feed   feed
}

// holder is whoever has one token.
type holder struct {
	access.Token
	ledger *ledger
	// ctx ends when the token is revoked, or the server leaves.
	ctx    context.Context
	revoke context.CancelFunc
	// transport and client act under the token.
	transport transport.Transport
	client    *client.Client
	sessions  func() *mcp.Sessions
	pages     func() http.Handler

	requests, streams, idle quota
	// cookies are those of its sign-ins, oldest first. The gateway's lock guards them.
	cookies []string
}

// underToken is a transport whose requests have only a token's rights.
type underToken struct {
	transport.Transport
	credential string
}

func (t underToken) Call(ctx context.Context, op *api.Handler, request api.Request, read transport.ReadReply) error {
	request.Credential = t.credential
	return t.Transport.Call(ctx, op, request, read)
}

func bearer(r *http.Request) access.Secret {
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return access.Secret(strings.TrimSpace(secret))
}

// identify finds a token's holder. Unless fresh is set, one that was known a moment ago will do.
func (g *gateway) identify(ctx context.Context, secret access.Secret, fresh bool) (*holder, error) {
	if secret == "" {
		return nil, commands.Unauthorized.Errorf("the request has no token").
			WithHint("Send the header `Authorization: Bearer TOKEN`.")
	}
	hash := secret.Hash()
	g.mu.RLock()
	known := g.holders[hash]
	g.mu.RUnlock()
	if known != nil && !fresh {
		return known, nil
	}
	name, _, ok := secret.Names()
	if !ok {
		return nil, access.ErrUnknown()
	}
	way := g.backend.Reach(name)
	if way == nil {
		return nil, access.ErrUnknown()
	}
	token, err := transport.Call(ctx, underToken{way, hash}, api.Whoami, api.Request{}, &struct{}{})
	if err != nil {
		return nil, err
	}
	return g.admit(underToken{way, hash}, name, token), nil
}

func (g *gateway) admit(way underToken, ledgerName string, token access.Token) *holder {
	g.mu.Lock()
	defer g.mu.Unlock()
	if known := g.holders[way.credential]; known != nil {
		return known
	}
	served := g.ledgers[ledgerName]
	if served == nil {
		served = &ledger{name: ledgerName, client: client.Hosted(way.Transport, ledgerName, "")}
		served.feed = feed{ctx: g.ctx, client: served.client}
		g.ledgers[ledgerName] = served
		go keepalive.Run(g.ctx, recheckEvery, nil, func(time.Time) { g.dropRevoked(served) })
	}
	h := &holder{
		Token: token, ledger: served, transport: way, client: client.Hosted(way, ledgerName, token.Name),
		requests: quota{limit: maxRequests, what: "requests"},
		streams:  quota{limit: maxStreams, what: "streams"},
		idle:     quota{limit: maxIdle, what: "idle connections"},
	}
	h.ctx, h.revoke = context.WithCancel(g.ctx)
	h.sessions = sync.OnceValue(func() *mcp.Sessions { return mcp.NewSessions(h.ctx, h.client, g.backend.Sole) })
	h.pages = sync.OnceValue(func() http.Handler { return web.Pages(h.client, h.Role) })
	g.holders[way.credential] = h
	return h
}

// dropRevoked ends what the tokens that a ledger no longer has have open.
func (g *gateway) dropRevoked(served *ledger) {
	// A holder that is admitted after this may be newer than the list.
	g.mu.RLock()
	holders := maps.Clone(g.holders)
	g.mu.RUnlock()
	tokens, err := served.client.Tokens(g.ctx)
	if err != nil {
		return // a ledger that does not answer has no events to leak
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	for hash, h := range holders {
		if h.ledger == served && !slices.Contains(tokens, h.Token) {
			delete(g.holders, hash)
			maps.DeleteFunc(g.signIns, func(_ string, other *holder) bool { return other == h })
			h.revoke()
			g.log.Info("a token was revoked", "ledger", served.name, "token", h.Name)
		}
	}
}

// serve runs a route within the holder's limits.
func (h *holder) serve(w http.ResponseWriter, r *http.Request, serve route) error {
	if named := r.PathValue("ledger"); named != "" && !strings.EqualFold(named, h.ledger.name) {
		return commands.Unauthorized.Errorf("the token is for the ledger %s", h.ledger.name).
			WithFacts(refusal.Facts{Kind: refusal.NotThisRole}).
			WithHint("Use that ledger, or get a token for this one.")
	}
	r.Context().Value(linkKey{}).(*link).user.Store(h)
	w.Header().Del("Connection")
	streams := r.Method == http.MethodGet && (strings.HasSuffix(r.URL.Path, "/events") || r.URL.Path == "/mcp")
	counted := &h.requests
	if streams {
		counted = &h.streams
	}
	if err := counted.take(); err != nil {
		return err
	}
	defer counted.give()
	if !streams {
		return serve(w, r, h)
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	ended := make(chan struct{})
	stop := context.AfterFunc(h.ctx, func() {
		defer close(ended)
		cancel()
		// A write to a reader that has stopped would not notice otherwise.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(time.Second))
	})
	err := serve(w, r.WithContext(ctx), h)
	if spared := stop(); !spared {
		<-ended // w must not be used once this returns
	}
	return err
}
