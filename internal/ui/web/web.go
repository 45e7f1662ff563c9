// Package web is the dashboard: pages rendered from the client's answers, which
// a little JavaScript fetches again whenever the ledger changes.
package web

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
)

//go:embed static templates
var files embed.FS

// Dashboard serves one ledger, as one person, on loopback.
type Dashboard struct {
	client   *client.Client
	listener net.Listener
	token    string
	// role is that of the token with which the person signed in to a team's server, if they did.
	role commands.Role
}

// Listen takes a loopback port, or any free one for zero.
func Listen(c *client.Client, port uint16) (*Dashboard, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(int(port))))
	if err != nil {
		return nil, commands.Invalid.Errorf("the dashboard cannot %v", err).
			WithHint("Choose another --port, or leave it out for a free one.")
	}
	return &Dashboard{client: c, listener: listener, token: rand.Text()}, nil
}

// URL is the address to open. Whoever has it can act as the client's agent.
func (d *Dashboard) URL() string {
	return "http://" + d.listener.Addr().String() + "/?token=" + d.token
}

// Serve answers until ctx ends.
func (d *Dashboard) Serve(ctx context.Context) error {
	server := &http.Server{Handler: d.routes(), ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(d.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (d *Dashboard) routes() http.Handler {
	all := http.NewServeMux()
	all.Handle("/", d.withToken(d.pages()))
	// These hold nothing of the ledger, and a script's imports cannot carry a token.
	all.Handle("GET /static/{file}", http.FileServerFS(files))
	return withPolicy(sameSite(all))
}

// Pages is the dashboard for someone whom a team's server has signed in.
func Pages(c *client.Client, role commands.Role) http.Handler {
	pages := (&Dashboard{client: c, role: role}).pages()
	pages.Handle("GET /static/{file}", http.FileServerFS(files))
	return withPolicy(pages)
}

func (d *Dashboard) pages() *http.ServeMux {
	pages := http.NewServeMux()
	pages.Handle("GET /{$}", d.page("board", loadBoard))
	pages.Handle("GET /graph", d.page("graph", loadGraph))
	pages.Handle("GET /timeline", d.page("timeline", loadTimeline))
	pages.Handle("GET /incidents", d.page("incidents", loadIncidents))
	pages.Handle("GET /task/{id}", d.page("task", loadTask))
	pages.HandleFunc("POST /task/{id}/{action}", d.act)
	pages.HandleFunc("GET /events", d.follow)
	return pages
}

// clientFor gives the client of the list that a request names.
func (d *Dashboard) clientFor(r *http.Request) (*client.Client, error) {
	if list := r.URL.Query().Get("list"); list != "" {
		return d.client.InList(list)
	}
	return d.client, nil
}
