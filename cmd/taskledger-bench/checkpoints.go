package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/checkpoint"
)

func init() {
	suites["checkpoints"] = func(b *bench) {
		files := b.size(20_000)
		p := newProject(b, files, 0)
		// Git reads the files again for as long as they are as new as its index.
		p.shell("sleep 1; git status --short")
		p.callsWithCheckpoints(files)
		p.oneCheckpoint(files)
		for _, fate := range []string{"landed", "unlanded", "squashed", "lost"} {
			p.incidentsInGit(files, fate)
		}
	}
}

// inRepository prepares a call of the CLI in the project's repository.
func (p project) inRepository(args ...string) *exec.Cmd {
	cmd := p.command(p.dir, args...)
	cmd.Dir, cmd.Env = p.repo, append(cmd.Env, p.env...)
	return cmd
}

func (p project) git(input string, args ...string) string {
	cmd := exec.CommandContext(p.ctx, "git", args...)
	cmd.Dir, cmd.Env, cmd.Stdin = p.repo, append(os.Environ(), p.env...), strings.NewReader(input)
	return strings.TrimSpace(string(output(cmd)))
}

func (p project) status(int) { p.git("", "status") }

func (p project) edit() {
	check(os.WriteFile(filepath.Join(p.repo, "package0", "file0"), fmt.Appendln(nil, time.Now()), 0o666))
}

// callsWithCheckpoints makes calls with no pause between them, so that each meets the
// checkpoint that the one before it asked for.
func (p project) callsWithCheckpoints(files int) {
	times := map[string][]time.Duration{}
	for range 3 {
		for _, setting := range []string{"on", "off"} {
			cmd := p.inRepository("mcp")
			cmd.Env = append(cmd.Env, "TASKLEDGER_CHECKPOINTS="+setting)
			session := must(sdk.NewClient(&sdk.Implementation{Name: "bench"}, nil).
				Connect(p.ctx, &sdk.CommandTransport{Command: cmd, TerminateDuration: time.Minute}, nil))
			call := func(name, tool string, args map[string]string) (answer string) {
				times[name+setting] = append(times[name+setting], timed(func() {
					result := must(session.CallTool(p.ctx, &sdk.CallToolParams{Name: tool, Arguments: args}))
					if answer = result.Content[0].(*sdk.TextContent).Text; result.IsError {
						check(errors.New(answer))
					}
				}))
				return answer
			}
			for range p.size(40) {
				call("create", "TaskCreate", map[string]string{"subject": "One more task"})
				id := strings.Fields(call("a claim", "TaskClaim", map[string]string{}))[1]
				p.edit()
				call("a note", "TaskUpdate", map[string]string{"taskId": id, "note": "So far"})
				call("a completion", "TaskUpdate", map[string]string{"taskId": id, "status": "completed"})
			}
			check(session.Close())
		}
	}
	for _, name := range []string{"a claim", "a note", "a completion"} {
		atMost(fmt.Sprintf("MCP, %s with checkpoints, %d files", name, files), took(percentile(times[name+"on"], 50)),
			took(percentile(times[name+"off"], 50)).named("without"), 1.2)
	}
}

func (p project) oneCheckpoint(files int) {
	c := must(client.Open(client.Options{Dir: p.dir, WorkDir: p.repo, Binary: p.binary}))
	defer c.Close()
	keeper := checkpoint.NewKeeper(c, func(trouble string) { noted("A checkpoint", trouble) })
	defer keeper.Close()
	task := must(c.Claim(p.ctx, commands.Claim{ID: must(c.Create(p.ctx, commands.Create{Subject: "Edit"})).Ref()}))
	claim := keeper.Begin(c, &task.Row, checkpoint.Worktree{})
	claim.Flush()
	times := medians(p.size(20), p.status, func(int) {
		p.edit()
		if work := claim.Flush(); work == nil || work.Files != 1 {
			check(fmt.Errorf("the checkpoint holds %+v", work))
		}
	})
	atMost(fmt.Sprintf("A checkpoint with its event, %d files", files), took(times[1]),
		took(times[0]).named("`git status`"), 2)
	p.shell("git reset --quiet --hard")
}

// incidentsInGit times the search for the work of many completed tasks, which all had one fate.
func (p project) incidentsInGit(files int, fate string) {
	p.dir = p.ledger()
	tasks, start := p.size(1000), p.git("", "rev-parse", "HEAD")
	p.complete(p.commitWork(tasks, files, fate, start))
	p.shell("git gc --quiet; git reset --quiet --hard; sleep 1; git status --short")
	want := map[string]int{"unlanded": tasks, "lost": tasks}[fate]
	times := medians(5, p.status, func(int) {
		if got := bytes.Count(output(p.inRepository("incidents", "--json")), []byte(`"kind"`)); got != want {
			check(fmt.Errorf("%d incidents for %s work, and not %d", got, fate, want))
		}
	}, func(int) { output(p.inRepository("report")) })
	for i, name := range []string{"`incidents`", "`report`"} {
		atMost(fmt.Sprintf("%s, %d completed tasks, all %s, %d files", name, tasks, fate, files), took(times[i+1]),
			took(times[0]).named("`git status`"), 10)
	}
	p.shell("git for-each-ref --format='delete %(refname)' refs/heads/" + fate + " | git update-ref --stdin")
}

// commitWork makes a commit for each task, which edits one file, and gives it that fate.
func (p project) commitWork(tasks, files int, fate, start string) []events.Work {
	var script strings.Builder
	main := start
	for i := range tasks {
		file := i * files / tasks
		commit := func(ref string, mark int, parents string) {
			text := strings.Repeat(fmt.Sprintln("a line of file", file), 200) + fmt.Sprintln(fate, i)
			fmt.Fprintf(&script, "commit %s\nmark :%d\ncommitter bench <bench@example.com> %d +0000\n"+
				"data <<END\n%[1]s\nEND\n%[4]s\nM 100644 inline package%d/file%d\ndata %d\n%s\n\nget-mark :%[2]d\n",
				ref, mark, time.Now().Unix(), parents, file/20, file, len(text), text)
		}
		ref := fmt.Sprintf("refs/heads/%s/%d", fate, i)
		if fate != "unlanded" {
			ref = fmt.Sprintf("refs/taskledger/%s/%d", fate, i) // as a checkpoint keeps it
		}
		commit(ref, 2*i+1, "from "+main)
		switch fate {
		case "landed":
			commit("refs/heads/main", 2*i+2, fmt.Sprintf("from %s\nmerge :%d", main, 2*i+1))
		case "squashed":
			commit("refs/heads/main", 2*i+2, "from "+main)
		default:
			continue
		}
		main = ":" + strconv.Itoa(2*i+2)
	}
	commits := strings.Fields(p.git(script.String(), "fast-import", "--quiet"))
	work, each := make([]events.Work, tasks), len(commits)/tasks
	for i := range work {
		work[i] = events.Work{Base: start, Commit: commits[each*i], Branch: fmt.Sprint(fate, "/", i), Files: 1}
		if each == 2 {
			start = commits[each*i+1]
		}
	}
	return work
}

// complete records a task for each piece of work, as a worker would.
func (p project) complete(all []events.Work) {
	c := p.client(p.dir, "worker")
	p.plan(c, len(all), func(i int) commands.Step {
		return commands.Step{Create: commands.Create{Subject: subjectOf(i + 1)}}
	})
	for i, work := range all {
		id := ref(i + 1)
		worker := &commands.Worker{Job: 1, Worktrees: p.repo, Branches: "taskledger/"}
		token := must(c.Claim(p.ctx, commands.Claim{ID: id, Worker: worker})).Claim
		must(c.Complete(p.ctx, commands.Complete{ID: id, Authority: commands.Authority{Claim: token}}))
		must(c.Save(p.ctx, commands.Save{ID: id, Claim: token, Work: work}))
		must(c.Accept(p.ctx, commands.Accept{ID: id, Claim: token}))
	}
}
