package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/taskledger/taskledger/commands"
)

func init() {
	suites["land"] = func(b *bench) {
		overlappingChecks(b)
		landingAgainstAScript(b)
	}
}

// project is a git repository, and a ledger with independent tasks for it.
type project struct {
	*bench
	repo, dir string
	env       []string
}

func newProject(b *bench, files, tasks int) project {
	p := project{bench: b, repo: b.folder(), dir: b.ledger()}
	// The user's own hooks and signing key stay out of it.
	p.env = []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=bench", "GIT_COMMITTER_NAME=bench",
		"GIT_AUTHOR_EMAIL=bench@example.com", "GIT_COMMITTER_EMAIL=bench@example.com",
	}
	for i := range files {
		path := filepath.Join(p.repo, fmt.Sprint("package", i/20), fmt.Sprint("file", i))
		check(os.MkdirAll(filepath.Dir(path), 0o777))
		check(os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintln("a line of file", i), 200)), 0o666))
	}
	p.shell(`git init --quiet --initial-branch main; git add --all
		git -c maintenance.auto=false commit --quiet --message Start; git gc --quiet`)
	b.plan(b.client(p.dir, "planner"), tasks, func(int) commands.Step {
		return commands.Step{Create: commands.Create{Subject: "Add a file"}}
	})
	return p
}

func (p project) shell(script string) {
	cmd := exec.CommandContext(p.ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Env = p.repo, append(os.Environ(), p.env...)
	output(cmd)
}

// land has a worker land the tasks, of which so many must be completed.
func (p project) land(completed int, flags ...string) {
	args := append([]string{"work", "--land", "--jobs", "8", "--until-done", "--json"}, flags...)
	summary, err := p.inRepository(append(args, "--", "sh", "-c", "echo done >$TASKLEDGER_TASK")...).Output()
	if !bytes.Contains(summary, fmt.Appendf(nil, `"completed":%d,`, completed)) {
		check(fmt.Errorf("the worker printed %s and ended with %w", summary, err))
	}
}

func overlappingChecks(b *bench) {
	tasks := b.size(40)
	serial := took(time.Duration(tasks) * 2 * time.Second)
	for _, c := range []struct {
		about, check string
		failing      int
		target       float64
	}{
		{"", "sleep 2", 0, 6},
		{", one failing always", "sleep 2; test ! -e task_005", 1, 2.5},
	} {
		p := newProject(b, 20, tasks)
		spent := timed(func() { p.land(tasks-c.failing, "--check", c.check) })
		measure := fmt.Sprintf("%d tasks with `--jobs 8 --check \"sleep 2\"`%s", tasks, c.about)
		atLeast(measure, serial.named("a serial queue"), took(spent).named("`work --land`"), c.target)
	}
}

// serialLanding makes, commits, merges and removes a worktree for each of $1 tasks.
const serialLanding = `for task in $(seq $1); do
	git worktree add --quiet -b task_$task .worktrees/$task
	echo done >.worktrees/$task/task_$task
	git -C .worktrees/$task add --all
	git -C .worktrees/$task commit --quiet --message "Add a file"
	git merge --quiet --no-ff --message "Add a file" task_$task
	git worktree remove .worktrees/$task
	git branch --quiet --delete task_$task
done`

func landingAgainstAScript(b *bench) {
	files, tasks := b.size(2000), b.size(40)
	var ours, theirs []project
	for range workRounds {
		ours, theirs = append(ours, newProject(b, files, tasks)), append(theirs, newProject(b, files, 0))
	}
	times := medians(workRounds,
		func(round int) { ours[round].land(tasks) },
		func(round int) { theirs[round].shell("set -- " + strconv.Itoa(tasks) + "\n" + serialLanding) })
	measure := fmt.Sprintf("`work --land --jobs 8`, %d tasks in %d files", tasks, files)
	atMost(measure, took(times[0]), took(times[1]).named("a serial script"), 0.7)
}
