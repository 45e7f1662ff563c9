package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/system/proc"
)

const (
	// sessionLease is long, since no process stays to renew it. Each call does.
	sessionLease = 30 * time.Minute
	// MaxSessions bounds the sessions of one token.
	MaxSessions = 256
	// Many hosts never end their sessions. One that is unused for spareAfter makes room for a new
	// one if need be, and after forgetAfter it ends in any case.
	spareAfter, forgetAfter = 5 * time.Minute, 24 * time.Hour
	// goneAfter is how long a host that has closed its event stream may take to open it again.
	goneAfter = 10 * time.Second

	sessionHeader = "Mcp-Session-Id"
	// hostedPrefix begins the client.Options.Session of a session over HTTP.
	hostedPrefix = "http-"
)

// Sessions serves one token's holder over streamable HTTP. No other token can find its sessions.
type Sessions struct {
	ctx    context.Context
	ledger *client.Client
	// prefix begins the names of these sessions in the ledger.
	prefix string
	// sole says that no other process can serve the ledger's sessions.
	sole    bool
	handler http.Handler

	mu   sync.Mutex
	byID map[string]*session
}

// session is a connection over HTTP. Its Sessions' lock guards the fields after server.
type session struct {
	*connection
	server *sdk.Server
	stop   context.CancelFunc

	requests int // that are open
	lastUsed time.Time
	streamed bool // the host has had an event stream
}

// visit is the request in hand, with its session.
type visit struct {
	context.Context
	*session
}

type visitKey struct{}

// NewSessions serves the holder of ledger's token until ctx ends.
func NewSessions(ctx context.Context, ledger *client.Client, sole bool) *Sessions {
	s := &Sessions{
		ctx: ctx, ledger: ledger, prefix: hostedPrefix + rand.Text()[:8], sole: sole, byID: map[string]*session{},
	}
	server := func(r *http.Request) *sdk.Server { return r.Context().Value(visitKey{}).(visit).server }
	streamable := sdk.NewStreamableHTTPHandler(server, &sdk.StreamableHTTPOptions{
		SessionTimeout: forgetAfter, MaxRequestBodyBytes: maxLine,
		DisableLocalhostProtection: true, // a proxy sends its own Host, and a page that rebinds a name has no token
	})
	// The token has been checked. TokenInfo is the SDK's way from a request to its tool call.
	describe := func(ctx context.Context, _ string, _ *http.Request) (*auth.TokenInfo, error) {
		return &auth.TokenInfo{Extra: map[string]any{"visit": ctx.Value(visitKey{})}}, nil
	}
	lasting := &auth.RequireBearerTokenOptions{AllowMissingExpiration: true}
	s.handler = auth.RequireBearerToken(describe, lasting)(streamable)
	return s
}

// requestOf gives the context of the HTTP request that brought a call, if one did.
func requestOf(call *sdk.CallToolRequest) (context.Context, bool) {
	if call.Extra == nil || call.Extra.TokenInfo == nil {
		return nil, false
	}
	in, ok := call.Extra.TokenInfo.Extra["visit"].(visit)
	return in.Context, ok
}

// Serve answers a request, or refuses it before it has written anything.
func (s *Sessions) Serve(w http.ResponseWriter, r *http.Request) (err error) {
	if r.ContentLength > maxLine { // the SDK would read that much before it refused
		return commands.TooLarge.Errorf("the message is longer than the limit of %d MiB", maxLine>>20).
			WithHint("Split it into several calls.")
	}
	id := r.Header.Get(sessionHeader)
	if id == "" && r.Method != http.MethodPost {
		return commands.Invalid.Errorf("this is an MCP server, and the request has no session").
			WithHint("Begin one with a POST of initialize.")
	}
	if id == "" {
		id = rand.Text()
		begun, err := s.begin(id, r)
		if err != nil {
			return err
		}
		defer func() { go s.follow(id, begun) }()
	}
	current, leave := s.enter(id, r.Method == http.MethodGet)
	if current == nil {
		return commands.NotFound.Errorf("the session has ended").WithHint("Begin a new one.")
	}
	defer leave()
	s.handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitKey{}, visit{r.Context(), current})))
	return nil
}

// begin makes a session, with the options in its URL.
func (s *Sessions) begin(id string, r *http.Request) (*session, error) {
	given, err := api.Parameters(r, "agent", "list", "label", "tools")
	if err != nil {
		return nil, err
	}
	if tools := given.Get("tools"); given.Has("tools") && tools != "default" && tools != "all" {
		return nil, commands.Invalid.Errorf("tools cannot be %.20q", tools).WithHint("Use default or all.")
	}
	defaults := s.ledger.Options()
	ledger, err := s.ledger.InSession(s.prefix + NewSession()).InList(cmp.Or(given.Get("list"), defaults.List))
	if err == nil {
		ledger, err = ledger.As(cmp.Or(given.Get("agent"), defaults.Agent))
	}
	if err != nil {
		return nil, err
	}
	options := Options{
		Named: given.Get("agent") != "", Lease: sessionLease, AllTools: given.Get("tools") == "all",
		Label: given.Get("label"),
	}
	begun := &session{connection: newConnection(ledger, options), lastUsed: time.Now()}
	begun.hasEnded = s.hasEnded

	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byID) >= MaxSessions {
		s.dropSpare()
	}
	if len(s.byID) >= MaxSessions {
		return nil, commands.Unavailable.Errorf("the token has %d sessions, which is the limit", MaxSessions).
			WithHint("End those that you no longer use with a DELETE, or use another token.")
	}
	ctx, stop := context.WithCancel(s.ctx)
	begun.server, begun.stop = begun.newServer(ctx, id), stop
	context.AfterFunc(ctx, func() {
		for open := range begun.server.Sessions() {
			_ = open.Close()
		}
	})
	go begun.stayPresent(ctx, func() bool { return !s.idle(begun, sessionLease) })
	s.byID[id] = begun
	return begun, nil
}

func (s *Sessions) dropSpare() {
	for id, old := range s.byID {
		if old.idleFor() > sessionLease || old.idleFor() > spareAfter && old.held.none() {
			delete(s.byID, id)
			old.stop()
		}
	}
}

// follow waits for the end of a session, which has come already if its first request was no good.
func (s *Sessions) follow(id string, begun *session) {
	for open := range begun.server.Sessions() {
		_ = open.Wait()
	}
	s.mu.Lock()
	delete(s.byID, id)
	s.mu.Unlock()
	begun.stop()
	// When the server leaves, the claims stay for the host's next session to take over.
	if s.ctx.Err() == nil {
		begun.leave(s.ctx)
	}
}

// enter counts a request until leave is called. It gives nil for a session that is not known.
func (s *Sessions) enter(id string, streams bool) (_ *session, leave func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	current := s.byID[id]
	if current == nil {
		return nil, nil
	}
	current.requests++
	current.streamed = current.streamed || streams
	return current, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		current.requests, current.lastUsed = current.requests-1, time.Now()
	}
}

func (s *session) idleFor() time.Duration {
	if s.requests > 0 {
		return 0
	}
	return time.Since(s.lastUsed)
}

func (s *Sessions) idle(current *session, longerThan time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return current.idleFor() > longerThan
}

// hasEnded reports whether a claim is that of a session of this token which is over.
func (s *Sessions) hasEnded(holder query.HeldClaim) bool {
	if holder.User != s.ledger.Options().Agent || !strings.HasPrefix(holder.Session, hostedPrefix) {
		return false
	}
	if !strings.HasPrefix(holder.Session, s.prefix) {
		return s.sole || holder.Silent || holder.Process != nil && proc.Dead(*holder.Process)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, known := range s.byID {
		if known.shell.Options().Session == holder.Session {
			return known.streamed && known.idleFor() > goneAfter
		}
	}
	return true
}
