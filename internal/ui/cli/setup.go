package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/fleet/setup"
	"github.com/taskledger/taskledger/internal/system/repo"
	"github.com/taskledger/taskledger/internal/ui/render"
)

func init() { register(groupAgents, setupVerb) }

type setupResult struct {
	Host   string         `json:"host"`
	DryRun bool           `json:"dryRun"`
	Files  []setup.Change `json:"files"`
	// Next is the step of trust that is left to the person.
	Next string `json:"next,omitempty"`
}

func setupVerb(a *app) *cobra.Command {
	var request setup.Request
	var dryRun bool
	cmd := &cobra.Command{
		Use:        "setup HOST",
		SuggestFor: []string{"init", "install"},
		Short:      "Register taskledger with claude, codex, cursor, gemini or opencode",
		Long: `Register the MCP server in this project's config for an agent host: claude, codex,
cursor, gemini or opencode. The host also gets leave to call its tools and, if it has
hooks, the brief at the start of each session. Claude Code gets a skill that teaches
the CLI too. Only you can make a host trust the project: the last line says how.

All else in those files stays as it is, and running this again changes nothing. If
one cannot be parsed, none is touched. The ledger and list that you name, by flag
or by variable, are written into the entries, and so is --agent.`,
		Example: `  taskledger setup claude
  taskledger setup claude --mirror --tools all
  taskledger setup codex --list backend --dry-run
  taskledger setup claude --remove`,
		Args: takes("HOST"), ValidArgs: setup.Hosts,
		RunE: func(cmd *cobra.Command, args []string) error {
			workDir, err := os.Getwd()
			if err != nil {
				return err
			}
			request.Host, request.Root = strings.ToLower(args[0]), repo.Origin(workDir).Worktree
			if request.Program, err = programName(); err != nil {
				return err
			}
			request.Settings, err = hostSettings(a.options, cmd.Flags().Changed("agent"))
			if err != nil && !request.Remove {
				return err
			}
			changes, err := setup.Plan(request)
			if err == nil && !dryRun {
				err = setup.Apply(request.Root, changes)
			}
			result := setupResult{Host: request.Host, DryRun: dryRun, Files: changes}
			if !request.Remove {
				result.Next = setup.TrustStep(request.Host)
			}
			return show(a, result, err, func(result setupResult) { a.printSetup(request, result) })
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would change, and change nothing")
	cmd.Flags().BoolVar(&request.Remove, "remove", false, "take taskledger's entries out again")
	cmd.Flags().
		BoolVar(&request.Mirror, "mirror", false, "also copy Claude Code's own task and to-do calls into the ledger")
	toolsFlag(cmd, &request.AllTools)
	return cmd
}

// programName is the bare name if PATH leads to this program, so that the config
// also works for others who check it out.
func programName() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	onPath, _ := exec.LookPath("taskledger")
	found, foundErr := os.Stat(onPath)
	if own, err := os.Stat(self); err == nil && foundErr == nil && os.SameFile(own, found) {
		return "taskledger", nil
	}
	return self, nil
}

// hostSettings turns the choice of ledger into flags, since hosts pass on few
// variables, and a lost one would fork a private ledger.
func hostSettings(o client.Options, withAgent bool) (flags []string, err error) {
	if strings.Contains(o.NATS, "@") {
		return nil, commands.Invalid.Errorf("the NATS URL holds a secret, and these files are often committed").
			WithHint("Save it with `taskledger connect URL`, then run this without --nats and TASKLEDGER_NATS.")
	}
	if _, err := client.Open(o); err != nil {
		return nil, err
	}
	if !withAgent {
		o.Agent = ""
	}
	for _, setting := range []struct {
		flag, value string
		isPath      bool
	}{
		{"--dir", o.Dir, true}, {"--url", o.URL, false}, {"--nats", o.NATS, false}, {"--creds", o.Creds, true},
		{"--tls-ca", o.TLSCA, true}, {"--tls-cert", o.TLSCert, true}, {"--tls-key", o.TLSKey, true},
		{"--domain", o.Domain, false},
		{"--ledger", o.Ledger, false}, {"--list", o.List, false}, {"--agent", o.Agent, false},
	} {
		if setting.value == "" {
			continue
		}
		if setting.isPath {
			if setting.value, err = filepath.Abs(setting.value); err != nil {
				return nil, err
			}
		}
		flags = append(flags, setting.flag, setting.value)
	}
	if o.TLSFirst {
		flags = append(flags, "--tls-first")
	}
	return flags, nil
}

func (a *app) printSetup(request setup.Request, result setupResult) {
	for _, file := range result.Files {
		path, _ := filepath.Rel(request.Root, file.Path) // it was joined to Root
		line := render.Line(path)
		if !request.Remove {
			line += "  " + a.paint(dim, "("+render.Line(file.Holds)+")")
		}
		a.println("%-9s %s", file.Action, line)
	}
	switch {
	case result.DryRun:
		a.println("This was a dry run: nothing was written.")
	case result.Next != "":
		a.println("Left to you: %s", result.Next)
	}
}
