package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/envvar"
	"github.com/taskledger/taskledger/internal/ui/brief"
)

// globals are the flags that every verb takes.
type globals struct {
	options   client.Options
	json      bool
	file      string
	requestID string
}

func (a *app) addGlobals(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.options.Dir, "dir", "", "the ledger's `FOLDER` (default: this repository's)")
	flags.StringVar(&a.options.URL, "url", "", "use the team's server at `URL`, with a token that connect saved for it")
	flags.BoolVar(&a.options.Insecure, "insecure", false, "send the token to an http:// URL on another machine")
	flags.StringVar(&a.options.NATS, "nats", "", "use the external NATS system at `URL`")
	flags.StringVar(&a.options.Creds, "creds", "", "NATS credentials `FILE`")
	flags.StringVar(&a.options.TLSCA, "tls-ca", "", "trust the certificates signed by the authority in `FILE`")
	flags.StringVar(&a.options.TLSCert, "tls-cert", "",
		"client certificate `FILE`, for a NATS system that asks for one")
	flags.StringVar(&a.options.TLSKey, "tls-key", "", "the client certificate's key `FILE`")
	flags.BoolVar(&a.options.TLSFirst, "tls-first", false, "begin with TLS, for a NATS system with handshake_first")
	flags.StringVar(&a.options.Domain, "domain", "",
		"the ledger is in the JetStream domain `NAME`, as behind a leaf node")
	flags.StringVar(&a.options.Ledger, "ledger", "", "the ledger's `NAME` (default main)")
	flags.StringVar(&a.options.List, "list", "", "the list's `NAME` (default default)")
	flags.StringVar(&a.options.Agent, "agent", "", "act as `NAME` (default: the OS user)")
	flags.BoolVar(&a.options.AllowSecrets, "allow-secrets", false, "store text as given, even if it looks like a key")
	flags.BoolVar(&a.json, "json", false, "print JSON")
	flags.StringVar(&a.file, "file", "", "query the export or backup `FILE`, with no server")
	flags.StringVar(&a.requestID, "request-id", "", "the command's `UUID`; repeating it changes nothing")
	flags.Var(duration{&a.options.Timeout}, "timeout", "how long to keep trying (default 30s)")
	// This is read before the flags, so that an error in one of them can be given as JSON.
	a.json, _ = strconv.ParseBool(envvar.JSON.Get())
}

func (a *app) readEnv(cmd *cobra.Command) error {
	// A project's own entries for a host may name another ledger or list than the worker's.
	workersWin := envvar.Host.Get() != "" && (cmd.Name() == "mcp" || cmd.Name() == "hook")
	for _, variable := range envvar.Flags() {
		flag := cmd.Flags().Lookup(variable.Flag())
		overrides := workersWin && slices.Contains(envvar.Held(), variable)
		if value := variable.Get(); overrides || value != "" && !flag.Changed {
			if err := flag.Value.Set(cmp.Or(value, flag.DefValue)); err != nil {
				return fmt.Errorf("%s: %w", variable, err)
			}
		} else if flag.Changed && flag.Value.Type() == "string" && flag.Value.String() == "" {
			// An unset shell variable must not quietly mean the default.
			return fmt.Errorf("--%s is empty", flag.Name)
		}
	}
	return nil
}

// open returns a client for the ledger that the global flags name. It is closed
// when the program ends.
func (a *app) open(ctx context.Context) (*client.Client, error) {
	return a.openWith(ctx, a.options)
}

func (a *app) openWith(ctx context.Context, options client.Options) (_ *client.Client, err error) {
	if options.Binary, err = os.Executable(); err != nil {
		return nil, err
	}
	options.TakeOver = true
	if a.file != "" {
		options.ExportFile = a.file
		if options.Export, err = a.openExport(ctx, a.file); err != nil {
			return nil, err
		}
	}
	c, err := client.Open(options)
	if err == nil {
		a.opened, a.cleanups = c, append(a.cleanups, c.Close)
		a.leftBehind = brief.LeftBehind(c)
	}
	return c, err
}

// withClient adapts the body of a verb that needs a client.
func (a *app) withClient(
	run func(ctx context.Context, c *client.Client, args []string) error,
) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := a.open(cmd.Context())
		if err != nil {
			return err
		}
		return run(cmd.Context(), c, args)
	}
}

// leaseFlag adds --lease, which gives a claim an end unless it is renewed.
func leaseFlag(cmd *cobra.Command, lease *time.Duration, usage string) {
	cmd.Flags().Var(duration{lease}, "lease", usage)
}

// authorityFlags adds --claim and --force.
func authorityFlags(cmd *cobra.Command, authority *commands.Authority) {
	cmd.Flags().Uint64Var(&authority.Claim, "claim", 0, "the claim's `TOKEN`; refused if that claim has ended")
	cmd.Flags().BoolVar(&authority.Force, "force", false, "act on another agent's task; this is recorded")
}
