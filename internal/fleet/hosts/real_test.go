package hosts_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/internal/fleet/hosts"
	"github.com/taskledger/taskledger/internal/testkit/hostbed"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
)

func TestMain(m *testing.M) { testbed.Main(m) }

const prompt = "Greet the world; $(this) is no command"

// worker starts a host as `taskledger work` does, in a worktree of the bed's project.
type worker struct {
	hosts.Host
	t                 *testing.T
	bed               *hostbed.Bed
	worktree, scratch string
	words, env        []string
}

func newWorker(t *testing.T, bed *hostbed.Bed, extra ...string) *worker {
	w := &worker{Host: testbed.Must(hosts.Find(bed.Host))(t), t: t, bed: bed, scratch: t.TempDir()}
	w.worktree = filepath.Join(bed.Project, ".taskledger-worktrees", "task")
	bed.Output("taskledger", "create", "Greet")
	bed.Output("git", "worktree", "add", w.worktree)
	launch := hosts.Launch{Binary: testbed.Need(t, "taskledger"), Extra: extra, Scratch: w.scratch}
	var err error
	w.words, w.env, err = w.Command(launch)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

// claim takes the task, and gives the host its variables.
func (w *worker) claim() {
	type claimed struct{ Claim uint64 }
	claim := testbed.JSON[claimed](w.t, w.bed.Ledger(), "claim", "1", "--agent", "worker").Claim
	w.env = append(w.env, "TASKLEDGER_TASK=task_001", fmt.Sprint("TASKLEDGER_CLAIM=", claim),
		"TASKLEDGER_AGENT=worker", "TASKLEDGER_DIR="+w.bed.Ledger())
}

func (w *worker) command(steps ...hostbed.Step) (cmd *exec.Cmd, report func() hosts.Report) {
	w.bed.Script(steps...)
	var output strings.Builder
	cmd = w.bed.Command(w.words[0], w.words[1:]...)
	cmd.Dir, cmd.Env = w.worktree, append(cmd.Env, w.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(prompt), &output, &output
	return cmd, func() hosts.Report {
		w.t.Log(output.String())
		return w.Read(strings.NewReader(output.String()))
	}
}

func (w *worker) run(steps ...hostbed.Step) hosts.Report {
	cmd, report := w.command(steps...)
	_ = cmd.Run() // the exit code says nothing that the report does not
	return report()
}

// finish has the model do the task, and checks all that it left.
func (w *worker) finish() hosts.Report {
	w.claim()
	report := w.run(
		hostbed.Write("hello.txt", "Hello\n"),
		hostbed.Call("TaskUpdate", hostbed.Args{"taskId": "1", "status": "completed", "result": "Greeted"}),
		hostbed.Say("Done"))
	type task struct{ Status, Owner, Result string }
	if got := testbed.JSON[task](w.t, w.bed.Ledger(), "get", "1"); got != (task{"completed", "worker", "Greeted"}) {
		w.t.Errorf("the task is %+v, after %q", got, w.bed.Last().Results)
	}
	if changes := w.bed.Output("git", "-C", w.worktree, "status", "--short", "--ignored"); changes != "?? hello.txt\n" {
		w.t.Errorf("the worktree has %q", changes)
	}
	return report
}

func TestAHostEditsAndCompletesUnderAClaim(t *testing.T) {
	t.Parallel()
	hostbed.Each(t, func(t *testing.T, bed *hostbed.Bed) {
		// In GitHub Actions, Gemini CLI withholds nearly all variables from a server.
		bed.Env = append(bed.Env, "GITHUB_SHA=0")
		w := newWorker(t, bed)
		report := w.finish()
		if report.InputTokens != 3*hostbed.InputTokens || report.OutputTokens != 3*hostbed.OutputTokens ||
			(report.CostUSD > 0) != w.ReportsCost() || report.LastWords != "Done" ||
			report.Error != "" || report.Denied != nil {
			t.Errorf("got %+v", report)
		}
		// Codex lists tools only to the JavaScript that its model runs.
		sent := bed.Last()
		if !strings.Contains(sent.Prompt, prompt) ||
			bed.Host != "codex" && !slices.Contains(sent.Tools, w.ToolName("TaskUpdate")) {
			t.Errorf("the model was sent %+v", sent)
		}
	})
}

func TestAHostWorksInAProjectThatHasHadSetup(t *testing.T) {
	t.Parallel()
	for _, state := range []string{"committed", "uncommitted"} {
		t.Run(state, func(t *testing.T) {
			hostbed.Each(t, func(t *testing.T, bed *hostbed.Bed) {
				bed.Env = append(bed.Env, "GITHUB_SHA=0")
				bed.Output("taskledger", "setup", bed.Host)
				if state == "committed" {
					bed.Commit()
				}
				bed.Trust()
				newWorker(t, bed).finish()
			})
		})
	}
}

func TestTheUserCanAllowAShellCommand(t *testing.T) {
	t.Parallel()
	hostbed.Each(t, func(t *testing.T, bed *hostbed.Bed) {
		extra := map[string][]string{
			"claude": {"--allowedTools", "Bash(node *)"},
			"codex":  {"--sandbox", "workspace-write"},
			"gemini": {"--allowed-tools", "run_shell_command(node)"},
		}
		report := newWorker(t, bed, extra[bed.Host]...).run(
			hostbed.Shell("node -p 6000+789"), hostbed.Call("TaskList", nil), hostbed.Say("Done"))
		results := bed.Last().Results
		if len(results) != 2 || !strings.Contains(results[0], "6789") || !strings.Contains(results[1], "Greet") {
			t.Errorf("got %+v, after %q", report, results)
		}
	})
}

func TestTheCLIInCodexsSandboxReadsAndSaysHowToWrite(t *testing.T) {
	t.Parallel()
	hostbed.Run(t, "codex", func(t *testing.T, bed *hostbed.Bed) {
		program := testbed.Need(t, "taskledger") // a login shell sets its own PATH
		newWorker(t, bed).run(
			hostbed.Shell(program+" list"), hostbed.Shell(program+" create More"), hostbed.Say("Done"))
		results := bed.Last().Results
		if len(results) != 2 || !strings.Contains(results[0], "Greet") || !strings.Contains(results[1], "MCP tools") {
			t.Errorf("got %q", results)
		}
	})
}

func TestAModelThatIsDeniedAndGivesUp(t *testing.T) {
	t.Parallel()
	hostbed.Each(t, func(t *testing.T, bed *hostbed.Bed) {
		const lastWords = "API Error: 429. You've hit your usage limit.\n  status: 529"
		// Codex runs any line in its sandbox, but keeps a model from its own settings.
		step, call := hostbed.Shell("node build.js"), "(node build.js)"
		if bed.Host == "codex" {
			step, call = hostbed.Write(".codex/config.toml", "a = 1\n"), "apply_patch"
		}
		report := newWorker(t, bed).run(step, hostbed.Say(lastWords))
		if len(report.Denied) != 1 || !strings.Contains(report.Denied[0], call) ||
			report.LastWords != lastWords || report.Outage || report.Error != "" {
			t.Errorf("got %+v, after %q", report, bed.Last().Results)
		}
	})
}

func TestAnOutageIsToldFromOtherErrors(t *testing.T) {
	t.Parallel()
	hostbed.Each(t, func(t *testing.T, bed *hostbed.Bed) {
		w := newWorker(t, bed)
		for _, status := range []int{http.StatusTooManyRequests, 529, http.StatusUnauthorized} {
			report := w.run(hostbed.Fail(status))
			if report.Outage != (status != http.StatusUnauthorized) || report.Error == "" || report.LastWords != "" {
				t.Errorf("%d gave %+v", status, report)
			}
		}
		bed.Close()
		if report := w.run(); !report.Outage {
			t.Errorf("an unreachable API gave %+v", report)
		}
	})
}

func TestAKilledRunStillHasItsSession(t *testing.T) {
	t.Parallel()
	hostbed.Each(t, func(t *testing.T, bed *hostbed.Bed) {
		reached := make(chan struct{})
		cmd, read := newWorker(t, bed).command(
			hostbed.Call("TaskList", nil), hostbed.Hold(reached, nil, hostbed.Say("Late")))
		bed.KillAt(reached, cmd)
		if report := read(); report.Session == "" || report.Outage || report.LastWords != "" {
			t.Errorf("got %+v", report)
		}
	})
}
