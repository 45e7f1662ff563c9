package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/ui/render"
)

func init() { register(groupServer, connectVerb) }

// connected is what connect prints.
type connected struct {
	URL       string `json:"url"`
	Dir       string `json:"dir"`
	Reachable bool   `json:"reachable"`
	// Served says that a process writes the ledger there.
	Served bool `json:"served"`
	// Shared is the file that --share wrote.
	Shared string `json:"shared,omitempty"`
}

func connectVerb(a *app) *cobra.Command {
	var forget, share bool
	cmd := &cobra.Command{
		Use:   "connect URL",
		Short: "Use a team's server or an external NATS system from now on",
		Long: `Use a team's server or an external NATS system from now on. It is saved in the
ledger's folder, so that a lost variable cannot start a private ledger beside it.

An https:// URL takes your token on standard input. --share also writes .taskledger.json,
to be committed: a clone that has it asks for a token, and starts no ledger of its own.
For NATS, --domain, --tls-first and the paths of the credentials and TLS files are saved.

To bring the folder's own ledger along, export it first and restore it afterwards.`,
		Example: `  taskledger connect https://tasks.example.com --share
  taskledger connect tls://n1:4222,tls://n2:4222,tls://n3:4222 --creds ann.creds --tls-ca ca.pem
  taskledger connect --forget`,
		Args: func(cmd *cobra.Command, args []string) error {
			if slices.ContainsFunc(args, access.In) {
				return commands.Invalid.Errorf("a token does not belong in a command line, which others can read").
					WithHint("Give only the server's URL, and the token on standard input.")
			}
			if forget {
				return takes()(cmd, args)
			}
			return takes("URL")(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			cwd, err := os.Getwd()
			if err != nil {
				return err
			}
			folder := local.Find(a.options.Dir, cwd)
			if forget {
				return a.forget(folder, cwd)
			}
			var result connected
			switch {
			case local.IsHTTP(args[0]):
				result, err = a.connectTeam(cmd.Context(), folder, cwd, args[0], share)
			case share:
				err = commands.Invalid.Errorf("--share is for a team's server").WithHint("Give its https:// URL.")
			default:
				remote := local.Remote(a.options.Remote())
				remote.URL = args[0]
				result, err = a.connect(cmd.Context(), folder, remote)
			}
			return show(a, result, err, func(connected) {
				a.println("Commands in this folder now go to %s.", render.Line(result.URL))
			})
		},
	}
	cmd.Flags().BoolVar(&forget, "forget", false, "go back to the folder's own ledger")
	cmd.Flags().BoolVar(&share, "share", false, "also write .taskledger.json, which leads every clone to the server")
	return cmd
}

// forget leaves a folder with its own ledger, or with the one that its repository names.
func (a *app) forget(folder local.Folder, cwd string) error {
	result, err := connected{Dir: string(folder)}, folder.ForgetRemote()
	if a.options.Dir == "" && !folder.Listens() {
		shared, _ := local.SharedTeam(cwd) // the next command says if it cannot be read
		result.URL = shared.URL
	}
	return show(a, result, err, func(connected) {
		if result.URL == "" {
			a.println("The folder uses its own ledger again.")
		} else {
			a.println("The folder has no token now, but %s still leads to %s. Remove that file to use your own ledger.",
				local.SharedFile, render.Line(result.URL))
		}
	})
}

func (a *app) connect(ctx context.Context, folder local.Folder, remote local.Remote) (_ connected, err error) {
	for _, path := range []*string{&remote.Creds, &remote.TLSCA, &remote.TLSCert, &remote.TLSKey} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return connected{}, err
			}
		}
	}
	// A system that is only down is saved all the same. Otherwise the next
	// command of a set-up script would quietly start a private ledger.
	conn, unreachable := remote.Dial()
	if _, wrong := errors.AsType[*commands.Error](unreachable); wrong {
		return connected{}, unreachable
	}
	conn.Close()
	if unreachable != nil && !strings.Contains(remote.URL, "://") {
		const advice = "the URL of a team's server begins with https://"
		if team, _ := folder.Team(); team.URL != "" {
			return connected{}, commands.Invalid.Errorf("no NATS system answers at %s", remote.Redacted()).
				WithHint("Nothing was changed: %s. To save a NATS system that is down, write nats://.", advice)
		}
		unreachable = fmt.Errorf("%w; or if it is not NATS, %s", unreachable, advice)
	}
	if err := a.redirect(ctx, folder, func() error { return folder.SaveRemote(remote) }); err != nil {
		return connected{}, err
	}
	unserved := unreachable
	if unreachable == nil {
		unserved = a.findWriter(ctx, folder, remote)
	}
	if unserved != nil {
		a.remark("Saved, but %s", render.Line(unserved.Error()))
	}
	return connected{
		URL:       remote.Redacted(),
		Dir:       string(folder),
		Reachable: unreachable == nil,
		Served:    unserved == nil,
	}, nil
}

// redirect has save name another place for the folder's commands.
func (a *app) redirect(ctx context.Context, folder local.Folder, save func() error) error {
	if err := folder.Make(); err != nil {
		return err
	}
	if err := save(); err != nil {
		return err
	}
	if folder.Exists() {
		a.remark("The folder's own ledger is kept, unused. `taskledger connect --forget` goes back to it.")
	}
	// The clients of the folder's own server then dial again, and find what was saved.
	ctx, cancel := context.WithTimeout(ctx, client.DefaultTimeout)
	defer cancel()
	return folder.Shutdown(ctx)
}

// findWriter says why commands would get no answer from the system, if so.
func (a *app) findWriter(ctx context.Context, folder local.Folder, remote local.Remote) error {
	options := a.options
	options.Dir, options.URL, options.NATS = string(folder), "", remote.URL
	c, err := client.Open(options)
	if err != nil {
		return err
	}
	defer c.Close()
	status, err := c.Status(ctx)
	if err == nil && !status.Running {
		return fmt.Errorf("no process writes the ledger %s there yet; "+
			"start one with `taskledger serve --ledger %[1]s` and a writer's credentials", c.Options().Ledger)
	}
	return err
}
