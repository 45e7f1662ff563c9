package mcp

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/system/repo"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/projections"
)

const (
	// outputBytes leaves room in an answer for the lines about the run.
	outputBytes = 7000
	// defaultOutputWait is that of Claude Code's own TaskOutput.
	defaultOutputWait = 30_000 // milliseconds
)

func (c *connection) runTools() []tool {
	target := func(about string) param {
		return param{
			name:     "task_id",
			kind:     aString,
			required: true,
			aliases:  []string{"id", "runId", "shellId"},
			about:    about,
		}
	}
	return []tool{{
		name: "TaskOutput", readOnly: true, run: typed(c.output),
		params: []param{
			target(`A run ("run_003"), or a task ("task_003") for its latest run`),
			{name: "block", kind: aBoolean, about: "Wait for the run to end; default true"},
			{name: "timeout", kind: aNumber, about: "How long to wait, in milliseconds; default 30000, at most 50000"},
		},
		about: "Get the state of a run, the end of its output, and the file that has all of it. A run " +
			"is a process started in a shell with " +
			"`taskledger run --background [--task ID] -- COMMAND`, or by a worker. It outlives " +
			"the session that started it.",
	}, {
		name: "TaskStop", destructive: true, run: typed(c.stop),
		params: []param{target(`A run ("run_003"), a task ("task_003") or your name`)},
		about: "End a run of yours and all its child processes, or all your runs of a task. This stops " +
			"processes; to change a task's status, use TaskUpdate.",
	}}
}

type runArgs struct {
	Target  projections.Ref `json:"task_id"`
	Block   *bool           `json:"block"`
	Timeout *int64          `json:"timeout"`
}

func runLine(run *client.Run) string {
	line := fmt.Sprintf("%s %s: %s", run.ID, run.Fate(), shellquote.Join(run.Command...))
	return render.Cut(render.Line(line), 400)
}

func (c *connection) output(ctx context.Context, args runArgs) (string, error) {
	wait := patience(defaultOutputWait, time.Millisecond)
	if args.Block != nil && !*args.Block {
		wait = 0
	} else if args.Timeout != nil {
		wait = patience(*args.Timeout, time.Millisecond)
	}
	run, err := c.ledger.Output(ctx, client.Output{ID: args.Target, Wait: wait, Tail: outputBytes})
	if err != nil {
		return "", err
	}
	// Making text safe can lengthen it, and the end matters most.
	shown := render.Indent(run.Output, "  ")
	cut := render.Boundary(shown, len(shown)-outputBytes)
	var s builder
	s.WriteString(runLine(&run.Run))
	s.field("task", run.Task.String())
	switch {
	case run.Missing != "":
		s.field("No output", render.Cut(run.Missing, 500))
	case run.Output == "":
		s.WriteString("\nIt has written nothing.")
	case run.Skipped > 0 || cut > 0:
		s.WriteString("\nThe end of its output:\n  …" + strings.TrimLeft(shown[cut:], " "))
	default:
		s.WriteString("\nIts output:\n" + shown)
	}
	s.field("All output goes to the file", run.OutputFile)
	return s.String(), nil
}

func (c *connection) stop(ctx context.Context, args runArgs) (string, error) {
	options := c.shell.Options()
	stop := commands.Stop{Target: args.Target}
	if !c.shell.IsHosted() {
		here := repo.Origin(options.WorkDir)
		stop.Shell = &commands.Shell{Agent: options.Agent, Host: here.Host, Worktree: here.Worktree}
	}
	stopped, err := c.ledger.Stop(ctx, stop)
	if err != nil {
		return "", err
	}
	var lines []string
	for _, run := range stopped.Runs {
		lines = append(lines, runLine(run))
	}
	return listing(lines, "taskledger runs"), nil
}
