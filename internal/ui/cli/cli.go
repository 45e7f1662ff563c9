// Package cli is the taskledger command. Each verb has a file, and only parses,
// calls the client and prints.
package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/hint"
	"github.com/taskledger/taskledger/internal/secrets"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/internal/version"
)

// The groups of the help page.
const (
	groupTasks  = "Tasks"
	groupAudit  = "History and audit"
	groupRuns   = "Running work"
	groupAgents = "Agents"
	groupServer = "Server"
)

// neverVeto, as a command's annotation, keeps it from exiting with 2, which
// agent hosts read as a veto.
const neverVeto = "never-veto"

type verb struct {
	group string
	build func(*app) *cobra.Command
}

var verbs []verb

func register(group string, build func(*app) *cobra.Command) {
	verbs = append(verbs, verb{group, build})
}

// app is one run of the program.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// out buffers stdout. It is flushed when the verb returns.
	out *bufio.Writer
	globals

	parsed    bool
	stdinRead bool
	colours   *bool
	cleanups  []func()
	// opened is the last client, whose flags the commands in a hint get.
	opened *client.Client
	masked secrets.Tally
	// leftBehind is the backup of that client's ledger, if the ledger was gone.
	leftBehind string
}

// oneLine folds the suggestions that cobra adds to an error.
var oneLine = strings.NewReplacer("\n\nDid you mean this?\n\t", "; try ", "\n\t", " or ", "\n", " ")

// exitCode ends the program with that code and no message.
type exitCode int

func (c exitCode) Error() string { return "exit code " + strconv.Itoa(int(c)) }

// Main runs the program and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, out: bufio.NewWriterSize(stdout, 1<<16)}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the program the hard way.
	context.AfterFunc(ctx, stop)

	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if flushErr := a.out.Flush(); err == nil {
		err = flushErr
	}
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
	exit, silent := errors.AsType[exitCode](err)
	// An error in JSON has all of standard error to itself.
	if masked := a.masked.Kinds(); masked != nil && (err == nil || silent || !a.json) {
		a.remark("%s If it is no secret, use --allow-secrets.", render.Line(masked.Notice()))
	}
	if err == nil || silent {
		a.mentionBackup(cmd.Name())
		return int(exit)
	}
	if _, coded := errors.AsType[*commands.Error](err); !coded && !a.parsed {
		// The flags after the bad one, --json among them, were never read.
		a.json = a.json || slices.Contains(args, "--json")
		err = commands.Invalid.Errorf("%s", oneLine.Replace(strings.TrimSpace(err.Error()))).
			WithHint("See `%s --help`.", cmd.CommandPath())
	}
	if a.opened != nil {
		err = a.opened.Explain(commands.AsError(err))
	}
	code := a.report(commands.AsError(err))
	if code == 2 && cmd.Annotations[neverVeto] != "" {
		return 1
	}
	return code
}

// Root returns the tree of commands, for generating their documentation.
func Root() *cobra.Command { return (&app{stdout: io.Discard, stderr: io.Discard}).root() }

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "taskledger",
		Short: "A task list that agents share, and that never loses a write",
		Long: `taskledger is a task list that agents share. Every change is an event in a
durable log, so nothing is lost to a crash or a compaction, no task is claimed
twice, and you can always find out what happened.

It needs no set-up: the first write makes a ledger for this repository.`,
		Example: `  taskledger create "Write the migration"
  taskledger create "Build the API" --blocked-by 1
  taskledger claim
  taskledger complete 1 --result "see db/0042.sql"
  taskledger list`,
		Version: version.Version, SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := errors.Join(cmd.ValidateFlagGroups(), a.readEnv(cmd)); err != nil {
				return err
			}
			a.parsed = true
			cmd.SetContext(client.WithMasked(client.WithRequestID(cmd.Context(), a.requestID), a.masked.Add))
			return nil
		},
	}
	root.SetFlagErrorFunc(flagError)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("taskledger {{.Version}}\n")
	root.CompletionOptions.DisableDefaultCmd = true
	a.addGlobals(root)
	for _, group := range []string{groupTasks, groupAudit, groupRuns, groupAgents, groupServer} {
		root.AddGroup(&cobra.Group{ID: group, Title: group + ":"})
	}
	root.SetHelpCommandGroupID(groupServer)
	for _, verb := range verbs {
		cmd := verb.build(a)
		cmd.GroupID = verb.group
		root.AddCommand(cmd)
	}
	return root
}

// report prints a failure and returns its exit code.
func (a *app) report(failure *commands.Error) int {
	// An error may quote an argument, where a token was pasted by mistake.
	err := new(*failure)
	if err.Hint == hint.Damaged {
		if way := a.wayBack(); way != "" {
			err = err.WithHint("%s Or run `%s` to salvage what is left.", way, a.opened.Suggest("taskledger repair"))
		}
	}
	err.Message, err.Hint = access.Hide(err.Message), access.Hide(err.Hint)
	if a.json {
		a.writeJSON(a.stderr, struct {
			Error  *commands.Error `json:"error"`
			Masked []string        `json:"masked,omitempty"`
		}{err, a.masked.Kinds()})
	} else {
		a.remark("taskledger: %s: %s", err.Code, render.Line(err.Message))
		if err.Hint != "" {
			a.remark("%s", render.Line(err.Hint))
		}
	}
	switch err.Code {
	case commands.Invalid, commands.TooLarge:
		return 2
	case commands.NoneReady:
		return 3
	case commands.Unavailable, commands.Unauthorized:
		return 4
	case commands.Damaged:
		return 5
	}
	return 1
}

// remark tells the user something on stderr.
func (a *app) remark(format string, args ...any) { _, _ = fmt.Fprintf(a.stderr, format+"\n", args...) }
