package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/fleet/process"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/projections"
)

func init() {
	register(groupRuns, runVerb)
	register(groupRuns, superviseVerb)
	register(groupRuns, guardVerb)
}

func runVerb(a *app) *cobra.Command {
	var start commands.StartRun
	var background bool
	cmd := &cobra.Command{
		Use:        "run [--task ID] [--background] -- CMD…",
		SuggestFor: []string{"exec"},
		Short:      "Run a command, and record its start and end",
		Long: `Run a command, and record its start and end. Its output is kept in a file.

In the foreground you get the command's own output and exit code. With
--background it outlives you and the server, and any process can read its output
or stop it. A task that requires a command can be completed once a run of that
command, with --task, has passed. Inside "work", --task defaults to the worker's.`,
		Example: `  taskledger run --task 3 -- go test ./...
  taskledger run --background -- npm run dev
  taskledger run --task 3 -- sh -c 'make && make test'`,
		RunE: a.withClient(func(ctx context.Context, c *client.Client, args []string) error {
			start.Command = args
			start.Task = cmp.Or(start.Task, workersTask(c))
			if start.Claim != 0 && start.Task == "" {
				return commands.Invalid.Errorf("--claim needs --task").WithHint("Name the task that the claim is on.")
			}
			if background {
				run, err := process.Background(ctx, c, start, a.requestID)
				return show(a, run, err, func(run *client.Run) {
					a.printRun(run)
					a.println("   output in %s", render.Line(run.OutputFile))
				})
			}
			run, err := process.Foreground(surviveTerminal(ctx), c, start,
				process.Streams{In: a.stdin, Out: a.stdout, Err: a.stderr})
			if err != nil || run.Passed() {
				return err
			} else if run.ExitCode == nil || *run.ExitCode == 0 {
				return commands.NotRunning.Errorf("%s %s", run.ID, run.Fate()).WithHint("Run the command again.")
			}
			return exitCode(*run.ExitCode)
		}),
	}
	takesCommand(cmd)
	cmd.Flags().Var(value{"ID", func(id string) error {
		start.Task = projections.Ref(id)
		if id == "" {
			return errors.New("the ID is empty")
		}
		return nil
	}}, "task", "the task that the run is for")
	cmd.Flags().Uint64Var(&start.Claim, "claim", 0, "the claim's `TOKEN`; refused if that claim has ended")
	cmd.Flags().BoolVar(&background, "background", false, "return at once, with the run's ID and output file")
	return cmd
}

// workersTask names the task of the worker that started this process, if that is in the client's list.
func workersTask(c *client.Client) projections.Ref {
	options := c.Options()
	if options.Held.Ledger != options.Ledger || options.Held.List != options.List {
		return ""
	}
	return projections.Ref(options.Held.Task.String())
}

// takesCommand makes a verb's arguments a command line, whose flags are its own.
func takesCommand(cmd *cobra.Command) {
	cmd.Flags().SetInterspersed(false)
	cmd.DisableFlagsInUseLine = true
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return errors.New(cmd.Name() + " needs a command after --")
		}
		return nil
	}
}

// surviveTerminal lets a supervisor finish properly when its terminal closes,
// which ends the context, or when the reader of its output goes away.
func surviveTerminal(ctx context.Context) context.Context {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if signal.Ignored(syscall.SIGHUP) { // as under nohup
		return ctx
	}
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx
}

func superviseVerb(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "supervise", Hidden: true, Run: func(cmd *cobra.Command, args []string) {
		process.Supervise(surviveTerminal(cmd.Context()), args, a.stdin, a.stdout)
	}}
	takesCommand(cmd)
	return cmd
}

func guardVerb(a *app) *cobra.Command {
	return &cobra.Command{Use: "guard", Hidden: true, Run: func(*cobra.Command, []string) { process.Guard(a.stdin) }}
}
