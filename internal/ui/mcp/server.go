// Package mcp serves a ledger to agent hosts as MCP tools, over stdio or HTTP. It turns arguments
// into client calls and their results into short text, and holds no rules.
package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/checkpoint"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/secrets"
	"github.com/taskledger/taskledger/internal/ui/brief"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/internal/version"
)

// Options shape a connection.
type Options struct {
	// Named says that the client's agent name was chosen. Otherwise it is made
	// from the host's name and the worktree's.
	Named bool
	// Lease defaults to client.DefaultLease.
	Lease time.Duration
	// AllTools adds the tools for messages and schedules.
	AllTools bool
	// Label, if set, confines claim-next to the tasks that have it.
	Label string
}

// NewSession returns an ID for client.Options.Session.
func NewSession() string { return rand.Text()[:16] }

// connection is what one host's calls share.
type connection struct {
	options Options
	// ledger has the connection's name once introduced is closed. shell keeps the
	// one that the CLI has in the host's shell.
	ledger, shell *client.Client
	introduction  sync.Once
	introduced    chan struct{}
	held          heldTasks
	shown         shownTexts
	// worker is the claim of the worker that started this host, or nil.
	worker *commands.WorkersClaim
	// joined says that the ledger knows of this connection under its worker's claim.
	joined atomic.Bool
	// hasEnded reports whether another connection's claim may be taken over.
	hasEnded func(query.HeldClaim) bool
}

func newConnection(c *client.Client, options Options) *connection {
	return &connection{
		options: options, ledger: c, shell: c, worker: c.Under(), introduced: make(chan struct{}), hasEnded: hasDied,
	}
}

// newServer gives the SDK's server for the connection. Its calls end with ctx.
func (c *connection) newServer(ctx context.Context, sessionID string) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "taskledger", Version: version.Version}, &sdk.ServerOptions{
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		GetSessionID: func() string { return sessionID },
	})
	for _, t := range c.tools() {
		server.AddTool(t.describe(), c.handler(ctx, t))
	}
	server.AddReceivingMiddleware(c.learnName, c.instruct)
	return server
}

// Serve answers one host until it closes in, or ctx ends. It then gives back the
// tasks that were claimed through it.
func Serve(ctx context.Context, c *client.Client, options Options, in io.Reader, out io.Writer) error {
	options.Lease = cmp.Or(options.Lease, client.DefaultLease)
	if options.Lease < events.MinLease {
		return commands.Invalid.Errorf("a lease of %s is too short", options.Lease).
			WithHint("Use at least %s.", events.MinLease)
	}
	// Each call is a command of its own, whatever --request-id says.
	ctx, stop := context.WithCancel(client.WithRequestID(ctx, ""))
	defer stop()
	conn := newConnection(c, options)
	if conn.worker == nil { // a worker makes the checkpoints of its own claim
		conn.held.checkpoints = checkpoint.NewKeeper(c, conn.held.tell).Unhurried()
		defer conn.held.checkpoints.Close()
	}
	var background sync.WaitGroup
	background.Go(func() { conn.stayPresent(ctx, func() bool { return true }) })
	background.Go(func() { conn.held.renew(ctx, options.Lease) })

	err := conn.newServer(ctx, "").Run(ctx, &stdio{in: in, out: out})
	ended := ctx.Err() != nil
	stop()
	background.Wait()
	conn.leave(context.WithoutCancel(ctx))
	if err == nil || ended || errors.Is(err, io.EOF) {
		return nil
	}
	return commands.Invalid.Errorf("the MCP connection broke: %v", err).WithHint("Send JSON-RPC messages, one a line.")
}

func (c *connection) tools() []tool {
	tools := slices.Concat(c.planningTools(), c.readingTools(), c.workingTools(), c.runTools(), c.askingTools())
	if c.options.AllTools {
		tools = slices.Concat(tools, c.messageTools(), c.scheduleTools())
	}
	if c.worker != nil {
		teachWorkersJob(tools)
	}
	return tools
}

func (c *connection) handler(serving context.Context, t tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		// The SDK waits for calls before it closes, so a waiting one must end.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		if visit, overHTTP := requestOf(request); overHTTP {
			// A claim that waits must take nothing for a caller that has gone.
			defer context.AfterFunc(visit, cancel)()
			c.held.heartbeat(ctx)
		}
		c.introduce(nil) // in case the host gave no name
		leftBehind := brief.LeftBehind(c.shell)
		var masked secrets.Tally
		ctx = client.WithMasked(ctx, masked.Add)
		answer, err := "", c.joinWorker(ctx)
		if err == nil {
			answer, err = t.call(ctx, request.Params.Arguments)
		}
		if err != nil {
			answer = c.refusal(err)
		} else {
			answer = c.held.news() + answer
		}
		answer = render.Cut(answer, maxAnswer)
		if leftBehind != "" {
			answer += "\n" + brief.BackupNotice(c.shell, leftBehind)
		}
		if kinds := masked.Kinds(); kinds != nil {
			answer += "\n" + kinds.Notice() + " Say where a secret is kept, never what it is."
		}
		return &sdk.CallToolResult{
			IsError: err != nil,
			Content: []sdk.Content{&sdk.TextContent{Text: answer}},
		}, nil
	}
}
