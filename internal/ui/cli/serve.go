package cli

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/envvar"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/server/cluster"
	"github.com/taskledger/taskledger/internal/server/embedded"
	"github.com/taskledger/taskledger/internal/server/live"
	"github.com/taskledger/taskledger/internal/server/metrics"
	"github.com/taskledger/taskledger/internal/ui/gateway"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/internal/version"
)

func init() { register(groupServer, serveVerb) }

// serving is what the flags of serve say.
type serving struct {
	background bool
	idle       time.Duration
	metrics    string
	http       gateway.Options
	cluster    cluster.Options
}

// served is what serve prints once it is up.
type served struct {
	client.Status
	Role    cluster.Role `json:"role"`
	Metrics string       `json:"metrics,omitempty"`
}

func serveVerb(a *app) *cobra.Command {
	var s serving
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the ledger's server in the foreground",
		Long: `Run the ledger's server in the foreground. On one machine you rarely need to: the
first command that needs a server starts one in the background, which leaves after
10 minutes with no client and no lease (or after TASKLEDGER_IDLE).

With --listen, also serve a team over HTTP: the API, events, MCP and the dashboard, each
behind a token from taskledger token create. It takes over from the background server.

With --nats, or after connect, serve one ledger on an external NATS system. Run it
on several machines: one process writes, and the others stand by to take over.
The log goes to stderr, as JSON with --json.`,
		Example: `  taskledger serve
  taskledger serve --listen :7420 --https-cert cert.pem --https-key key.pem
  taskledger serve --nats tls://n1:4222,tls://n2:4222,tls://n3:4222 --creds writer.creds
  taskledger serve --nats nats://localhost:4222 --ledger web --metrics 127.0.0.1:9464`,
		Args: takes(),
		RunE: a.withClient(func(ctx context.Context, c *client.Client, _ []string) error {
			return a.serve(ctx, c.Options(), s)
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&s.http.Address, "listen", "", "serve HTTP at `HOST:PORT`; port 0 picks a free one")
	flags.StringVar(&s.http.Cert, "https-cert", "", "serve HTTPS with the certificate in `FILE`")
	flags.StringVar(&s.http.Key, "https-key", "", "the certificate's key `FILE`")
	flags.BoolVar(&s.http.BehindProxy, "behind-proxy", false,
		"listen off loopback without a certificate: a proxy does HTTPS")
	flags.Var(duration{&s.idle}, "idle", "leave after this long with no client and no lease (not with --nats)")
	flags.StringVar(&s.metrics, "metrics", "", "serve /metrics and /healthz at `HOST:PORT`")
	flags.IntVar(&s.cluster.Replicas, "replicas", 0, "keep `N` copies (default 3 on a NATS cluster, else 1)")
	flags.BoolVar(&s.cluster.AssumeSync, "assume-sync", false,
		"start without confirming that NATS has sync_interval: always")
	flags.Var(commaList(&s.cluster.Monitors, "URLS"), "nats-monitor",
		"the NATS nodes' monitoring ports, at which to confirm that")
	flags.BoolVar(&s.background, "background", false, "report to the process that started it")
	_ = flags.MarkHidden("background")
	return cmd
}

// check refuses flags that do not go together, or with the ledger that options name.
func (s *serving) check(options client.Options) error {
	external, listens := options.NATS != "", s.http.Address != ""
	const help = "See `taskledger serve --help`."
	switch {
	case s.background && (external || options.URL != ""):
		return commands.Unavailable.Errorf("the folder has been connected to another server").WithHint("Try again.")
	case options.URL != "":
		return commands.Invalid.Errorf("the ledger here is the one at %s", options.URL).
			WithHint("Run `taskledger serve` where that is served, or give it a folder with --dir.")
	case s.idle > 0 && (external || listens):
		return commands.Invalid.Errorf("--idle does not go with --nats or --listen").WithHint(help)
	case !external && (s.cluster.Replicas != 0 || s.cluster.AssumeSync || s.cluster.Monitors != nil):
		return commands.Invalid.Errorf("--replicas, --assume-sync and --nats-monitor are for --nats").WithHint(help)
	case !listens && s.http != gateway.Options{}:
		return commands.Invalid.Errorf("--https-cert, --https-key and --behind-proxy are for --listen").WithHint(help)
	case s.cluster.Replicas < 0 || s.cluster.Replicas > 5:
		return commands.Invalid.Errorf("NATS cannot keep %d replicas", s.cluster.Replicas).WithHint("Use 1, 3 or 5.")
	}
	return nil
}

// service is what runs beside a foreground server. Either listener may be nil.
type service struct {
	metrics *metrics.Monitor
	http    *gateway.Server
	ledgers *live.Ledgers
	// attached says that the process can reach a ledger that answers.
	attached atomic.Bool
	announce func(cluster.Role)
}

func (v *service) prepare(ledgers *live.Ledgers) {
	v.ledgers = ledgers
	if v.metrics != nil {
		v.metrics.Attach(ledgers)
	}
}

func (v *service) changed(role cluster.Role) {
	if v.metrics != nil {
		v.metrics.SetRole(role)
	}
	v.attached.Store(role != cluster.Detached && role != cluster.Damaged)
	if role != cluster.Detached && v.announce != nil {
		v.announce(role)
		v.announce = nil
	}
}

func (a *app) serve(ctx context.Context, options client.Options, s serving) (err error) {
	if err := s.check(options); err != nil {
		return err
	}
	folder, log := local.Folder(options.Dir), slog.New(slog.NewTextHandler(a.stderr, nil))
	if a.json {
		log = slog.New(slog.NewJSONHandler(a.stderr, nil))
	}
	paceCollector()
	if s.background {
		return a.serveInBackground(ctx, embedded.Options{Folder: folder, Background: true, Log: log})
	}
	external := options.NATS != ""
	up := served{Status: client.Status{Running: true, PID: os.Getpid(), Dir: options.Dir, Version: version.Version}}
	var v service
	if s.metrics != "" {
		ledgers := folder.Ledgers
		if external {
			ledgers = func() []string { return []string{options.Ledger} }
		}
		if v.metrics, err = metrics.Listen(s.metrics, ledgers); err != nil {
			return err
		}
		defer v.metrics.Close()
		up.Metrics = v.metrics.URL + "/metrics"
		log.Info("serving metrics", "url", up.Metrics)
	}
	if s.http.Address != "" {
		s.http.Log = log
		if v.http, err = gateway.Listen(s.http); err != nil {
			return err
		}
		defer v.http.Close()
	}
	v.announce = func(role cluster.Role) {
		if v.http != nil {
			v.http.Start(v.backend(options))
			up.URL = v.http.URL
			log.Info("serving HTTP", "url", up.URL)
		}
		up.Role = role
		_ = show(a, up, nil, func(served) {
			a.println("Serving at %s (%s). End with Ctrl-C.", render.Line(up.URL), up.Role)
		})
		_ = a.out.Flush()
	}
	if !external {
		own := embedded.Options{Folder: folder, Idle: s.idle, Prepare: v.prepare, Log: log}
		own.Ready = func(address local.Address) {
			up.URL = address.URL
			v.changed(cluster.Writer)
		}
		if v.http != nil {
			return takeOver(ctx, own)
		}
		return embedded.Serve(ctx, own)
	}
	s.cluster.Remote = local.Remote(options.Remote())
	s.cluster.Ledger, s.cluster.Patience = options.Ledger, options.Timeout
	s.cluster.Prepare, s.cluster.Changed, s.cluster.Log, up.URL = v.prepare, v.changed, log, s.cluster.Remote.Redacted()
	// A snapshot is only a cache, and not worth a folder that nobody asked for.
	if _, err := os.Stat(options.Dir); err == nil || a.options.Dir != "" {
		if err := folder.Make(); err != nil {
			return err
		}
		// Without the saved URL, a command that is given this folder would start a private ledger in it.
		if saved, err := folder.Remote(local.Remote{}); err == nil && saved.URL == "" && !folder.Exists() {
			where := local.Remote{URL: options.NATS, Domain: options.Domain, TLSFirst: options.TLSFirst}
			if err := folder.SaveRemote(where); err != nil {
				return err
			}
		}
		s.cluster.Snapshot = folder.Snapshot(options.Ledger + ".nats")
	}
	return cluster.Serve(ctx, s.cluster)
}

// serveInBackground tells its starter once how the start went. After that
// nobody reads its standard output.
func (a *app) serveInBackground(ctx context.Context, options embedded.Options) error {
	// The starter may have given up, which is no reason to die.
	signal.Ignore(syscall.SIGPIPE)
	var once sync.Once
	report := func(started local.Started) { once.Do(func() { a.writeJSON(a.stdout, started) }) }
	options.Ready, options.Idle = func(local.Address) { report(local.Started{}) }, embedded.DefaultIdle
	var err error
	if setting := envvar.Idle.Get(); setting != "" {
		if err = (duration{&options.Idle}).Set(setting); err != nil {
			err = commands.Invalid.Errorf("TASKLEDGER_IDLE: %v", err).WithHint("Correct or unset it.")
		}
	}
	if err == nil {
		err = embedded.Serve(ctx, options)
	}
	if err != nil {
		report(local.Started{Error: commands.AsError(err)})
	}
	return err
}
