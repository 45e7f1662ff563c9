// Package doctor checks a set-up, and says what is wrong with it.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/internal/server/cluster"
	"github.com/taskledger/taskledger/internal/version"
	"github.com/taskledger/taskledger/replay"
)

// Report is OK unless a check found a problem.
type Report struct {
	OK     bool        `json:"ok"`
	Checks []api.Check `json:"checks"`
}

type doctor struct {
	client *client.Client
	checks []api.Check
}

// Examine checks the ledger that c uses, on remote if that is not zero. It
// changes no event, and creates no ledger.
func Examine(ctx context.Context, c *client.Client, remote local.Remote) Report {
	d, folder := doctor{client: c}, local.Folder(c.Options().Dir)
	// The folder itself may be the user's, and open to others.
	d.private("folder", folder.Store(), "700")
	switch {
	case c.Options().URL != "":
		d.team(ctx)
	case remote.URL != "":
		d.external(ctx, remote)
	case !folder.Exists():
		d.add(api.OK, "ledger", "none yet; the first write makes one in "+string(folder), "")
	default:
		d.add(api.OK, "folder", string(folder), "")
		d.verify(ctx)
		d.writer(ctx)
		d.backup(folder)
	}
	d.orphans(folder)
	d.worktrees(ctx)
	d.hosts()
	return Report{
		OK: !slices.ContainsFunc(d.checks, func(c api.Check) bool { return c.Status == api.Problem }), Checks: d.checks,
	}
}

func (d *doctor) add(verdict api.Verdict, name, detail, hint string) {
	d.checks = append(d.checks, verdict.Check(name, detail, hint))
}

// failed notes an error, if there is one, as a problem.
func (d *doctor) failed(name string, err error, hint string) bool {
	if err == nil {
		return false
	}
	cause := commands.AsError(err)
	// That hint would send the reader in a circle.
	if !strings.Contains(cause.Hint, "doctor") {
		hint = cause.Hint
	}
	d.add(api.Problem, name, cause.Message, hint)
	return true
}

func (d *doctor) private(name, path, mode string) {
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		d.add(api.Warning, name, "other users have access to "+path, "Run `chmod "+mode+"` on it.")
	}
}

func (d *doctor) verify(ctx context.Context) {
	verified, err := d.client.Verify(ctx, replay.Verify{})
	if !d.failed("ledger", err, "Read the server's log.") {
		d.add(api.OK, "ledger", phrase.Count(verified.Events, "event")+", and the hash chain is sound", "")
	}
}

// writer reports whether one is running.
func (d *doctor) writer(ctx context.Context) bool {
	status, err := d.client.Status(ctx)
	switch {
	case d.failed("writer", err, "Read its log."):
	case status.Obstacle != nil:
		d.add(api.Problem, "writer", status.Obstacle.Message, status.Obstacle.Hint)
	case !status.Running && status.URL != "":
		ledger := d.client.Options().Ledger
		d.add(api.Problem, "writer", "no process writes the ledger "+ledger,
			"Run `taskledger serve --ledger "+ledger+"` with a writer's credentials.")
	case !status.Running:
	case status.Version != version.Version:
		d.add(api.Warning, "writer", fmt.Sprintf("it has version %s, and this program %s",
			status.Version, version.Version), "Upgrade the older one.")
	case status.PID == 0:
		d.add(api.OK, "writer", "in another container, version "+status.Version, "")
	default:
		d.add(api.OK, "writer", fmt.Sprintf("pid %d, version %s", status.PID, status.Version), "")
	}
	if status.Ahead > 0 {
		d.add(api.Warning, "clock",
			fmt.Sprintf("the ledger has an event dated %s ahead of the writer's clock",
				phrase.Span(status.Ahead.Std())),
			"If the writer's clock is wrong, set it. If it was wrong then, all goes by the present clock, but a delay "+
				"that was given then ends late: look at `taskledger list --blocked`.")
	}
	return status.Running
}

func (d *doctor) team(ctx context.Context) {
	options := d.client.Options()
	token, err := d.client.Whoami(ctx)
	if d.failed("connection", err, "Check the URL, and that `taskledger serve --listen` is running there.") {
		return
	}
	detail := fmt.Sprintf("%s, with the %s's token %s", options.URL, token.Role, token.Name)
	if options.Insecure && strings.HasPrefix(options.URL, "http:") {
		d.add(api.Warning, "connection", detail+", without TLS", "Serve it with --https-cert, and use https://.")
	} else {
		d.add(api.OK, "connection", detail, "")
	}
	d.writer(ctx)
	d.verify(ctx)
}

func (d *doctor) external(ctx context.Context, remote local.Remote) {
	conn, err := remote.Dial()
	if d.failed("connection", err, "Check the URL, and that NATS is running.") {
		return
	}
	defer conn.Close()
	servers, _ := remote.Servers() // they have just been dialled
	if _, err := conn.TLSConnectionState(); err != nil && slices.ContainsFunc(servers, offThisMachine) {
		d.add(api.Warning, "connection", remote.Redacted()+", without TLS",
			"Give the servers certificates, and use tls:// URLs.")
	} else {
		d.add(api.OK, "connection", remote.Redacted(), "")
	}
	d.private("credentials", remote.Creds, "600")
	folder := local.Folder(d.client.Options().Dir)
	if saved, _ := folder.Remote(local.Remote{}); saved.URL == "" {
		d.add(api.Warning, "folder", "without --nats or TASKLEDGER_NATS, commands here go to a private ledger",
			"Save the URL with `taskledger connect`.")
	}

	var checks []api.Check
	if d.writer(ctx) {
		checks, err = client.Query(ctx, d.client, api.CheckSystem{})
		defer d.verify(ctx)
	} else if checks, err = cluster.Inspect(ctx, conn,
		cluster.Options{Remote: remote, Ledger: d.client.Options().Ledger}); errors.Is(err, commands.Unauthorized) {
		return // this shows why a writer would not start, but only to a writer's user
	}
	d.checks = append(d.checks, checks...)
	if !errors.Is(err, commands.Damaged) {
		d.failed("nats", err, "Check that most NATS nodes are running.")
	}
}

func offThisMachine(server *url.URL) bool { return !local.IsLoopback(server.Hostname()) }
