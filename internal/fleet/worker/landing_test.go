//go:build !windows

package worker_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first night")
	nights    = flag.Int("nights", 1, "how many seeded nights to run")
)

// The agent does what its task's subject says at first, and mends that when it is told to.
const agentScript = `
input=$(cat)
echo $TASKLEDGER_TASK >>"$NIGHT/commands"
echo $TASKLEDGER_TASK >$TASKLEDGER_TASK
case $input in
*'"subject":"breaks"'*'the check, '*) rm -f bad ;;
*'"subject":"breaks"'*)
  test -e "$NIGHT/broke.$TASKLEDGER_TASK" && rm -f bad || touch bad "$NIGHT/broke.$TASKLEDGER_TASK" ;;
*'"subject":"clashes"'*) { grep ^task shared; echo $TASKLEDGER_TASK; } | sort -u >sorted && mv sorted shared ;;
*'"subject":"commits"'*) git add --all && git commit --quiet --message Mine || true ;;
esac`

const checkScript = `test ! -e bad && git rev-parse HEAD >>"$NIGHT/passed"`

// The worker's git kills the worker at its command number $KILL_AT, and then goes on alone.
const gitScript = `#!/bin/sh
case $* in *core.fsync*)
  echo >>"$NIGHT/calls.$PPID"
  test $(wc -l <"$NIGHT/calls.$PPID") = "$KILL_AT" && kill -KILL $PPID ;;
esac
exec "$REAL_GIT" "$@"
`

// night is a repository in which a person has work of their own, and the ledger of its tasks.
type night struct {
	bed
	repo string
	env  []string
}

var personsFiles = []string{"README", "untracked", "ignored"}

func newNight(t *testing.T) night {
	git := testbed.Need(t, "git")
	n := night{bed: newBed(t, 0)}
	n.repo, n.env = n.path("repo"), append(os.Environ(), "NIGHT="+n.path(""), "REAL_GIT="+git, "HOME="+n.path("home"))
	if err := errors.Join(os.Mkdir(n.repo, 0o777), os.Mkdir(n.path("bin"), 0o777),
		os.WriteFile(n.path("bin/git"), []byte(gitScript), 0o777)); err != nil {
		t.Fatal(err)
	}
	n.sh("cd .." + testbed.MakeRepository + "\necho ignored >.git/info/exclude; for file in " +
		strings.Join(personsFiles, " ") + "; do echo mine >$file; done")
	return n
}

func (n night) try(script string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = n.repo, n.env
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (n night) sh(script string) string {
	n.Helper()
	out, err := n.try(script)
	if err != nil {
		n.Errorf("%s: %v\n%s", script, err, out)
	}
	return out
}

// work runs a worker until it is done, or until its git command number killAt, and reports
// whether it got to the end.
func (n night) work(jobs, killAt int) bool {
	cmd := testbed.Command(n, n.dir, "work", "--land", "--until-done", "--jobs", strconv.Itoa(jobs), "--lease", "2s",
		"--attempts", "99", "--backoff", "1ms", "--check", checkScript, "--", "sh", "-c", agentScript)
	cmd.Dir, cmd.Env = n.repo, slices.Concat(cmd.Env, n.env[len(n.env)-3:], []string{
		"KILL_AT=" + strconv.Itoa(killAt), "PATH=" + n.path("bin") + ":" + os.Getenv("PATH"),
	})
	out, err := cmd.CombinedOutput()
	n.Logf("a worker ended with %v:\n%s", err, out)
	if err != nil && cmd.ProcessState.Exited() {
		n.Errorf("a worker gave up")
		return true
	}
	return err == nil
}

// watchCompletions holds the first rule at the moment of each completion.
func (n night) watchCompletions() (stop func()) {
	ctx, cancel := context.WithCancel(n.Context())
	var watching sync.WaitGroup
	watching.Go(func() {
		for record, err := range n.client.Watch(ctx, client.Watch{From: 1}) {
			if err != nil {
				n.Error(err)
			} else if completed, ok := record.Data.(*events.Completed); ok {
				n.sh("git merge-base --is-ancestor " + completed.Work.Commit + " main")
			}
		}
	})
	return func() {
		cancel()
		watching.Wait()
	}
}

// checkRules holds the other rules of landing, once all tasks are done.
func (n night) checkRules() {
	tasks := testbed.Must(n.client.List(n.Context(), replay.List{}))(n).Tasks
	passed := n.sh(`cat "$NIGHT/passed"`)
	var trailers []string
	for line := range strings.Lines(
		n.sh(`git log --first-parent --merges --format='%H %(trailers:key=Taskledger-Task,valueonly,separator=)'`)) {
		commit, task, _ := strings.Cut(strings.TrimSpace(line), " ")
		trailers = append(trailers, task)
		if !strings.Contains(passed, commit) {
			n.Errorf("%s landed as %s, on which no check passed", task, commit)
		}
	}
	n.sh(`later=main; for tip in $(git log --walk-reflogs --format=%H main); do
		git merge-base --is-ancestor $tip $later; later=$tip; done`)
	for _, task := range tasks {
		n.sh("git merge-base --is-ancestor " + task.Work.Commit + " main; test -s " + task.ID.String())
		if merges := strings.Count(strings.Join(trailers, " "), task.ID.String()); merges != 1 ||
			task.Status != projections.Completed {
			n.Errorf("%s is %s, and has %d merges", task.ID, task.Status, merges)
		}
		if task.Subject == "clashes" {
			n.sh("test $(grep -c " + task.ID.String() + " shared) = 1")
		}
		n.checkBlame(task)
	}
	for _, file := range personsFiles {
		n.sh("test $(cat " + file + ") = mine")
	}
	const leftovers = `git stash list; git for-each-ref refs/heads/taskledger/; ls .taskledger-worktrees
		git worktree list | sed 1d
		git status --porcelain | grep -v -e README -e untracked || true`
	if left := n.sh(leftovers); left != "" {
		n.Errorf("this is left:\n%s", left)
	}
}

// checkBlame allows a task only the failures that it caused, and no command once its work is saved.
func (n night) checkBlame(task projections.Row) {
	saved := false
	for record, err := range n.client.History(n.Context(), replay.History{ID: task.Ref()}) {
		switch data := testbed.Must(record, err)(n).Data.(type) {
		case *events.Saved:
			saved = true
		case *events.Started:
			if saved && data.Role == "" {
				n.Errorf("the saved work of %s was done again", task.ID)
			}
		case *events.Released:
			if data.Reason != events.ReasonFailed {
				break
			}
			saved = false
			cause := map[string]string{"breaks": "the check, ", "clashes": "conflicts with main"}[task.Subject]
			// On a busy machine a command may be stopped for want of a heartbeat.
			if (cause == "" || !strings.Contains(data.Why, cause)) && !strings.HasSuffix(data.Why, "was stopped") {
				n.Errorf("%s (%s) was blamed: %s", task.ID, task.Subject, data.Why)
			}
		}
	}
}

func TestATaskLandsOnceWhereverItsWorkerIsKilled(t *testing.T) {
	oneTask := func(t *testing.T) night {
		n := newNight(t)
		testbed.Must(n.client.Create(t.Context(), commands.Create{Subject: "forgets"}))(t)
		return n
	}
	n := oneTask(t)
	n.work(1, 0)
	steps := testbed.Must(strconv.Atoi(n.sh(`cat "$NIGHT"/calls.* | wc -l`)))(t)
	for step := 1; step <= steps; step++ {
		t.Run(strconv.Itoa(step), func(t *testing.T) {
			n := oneTask(t)
			defer n.watchCompletions()()
			if n.work(1, step) {
				t.Fatal("the worker was not killed")
			}
			n.work(1, 0)
			n.checkRules()
		})
	}
}

func TestTheRulesOfLandingHoldThroughANight(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+uint64(*nights); seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { runNight(t, seed) })
	}
}

// runNight has two workers, each killed several times, land tasks while a person commits.
func runNight(t *testing.T, seed uint64) {
	const tasks, killsEach, personsCommits = 16, 4, 5
	n, random := newNight(t), rand.New(rand.NewPCG(seed, 0))
	for i := range tasks {
		create := commands.Create{Subject: []string{"forgets", "commits", "breaks", "clashes"}[random.IntN(4)]}
		if i > 0 && random.IntN(4) == 0 {
			create.BlockedBy = []projections.Ref{projections.Ref(strconv.Itoa(1 + random.IntN(i)))}
		}
		testbed.Must(n.client.Create(t.Context(), create))(t)
	}
	defer n.watchCompletions()()
	var all sync.WaitGroup
	for worker := range uint64(2) {
		random := rand.New(rand.NewPCG(seed, worker+1))
		all.Go(func() {
			for kills := 0; kills < killsEach && !n.work(3, 10+random.IntN(150)); kills++ {
			}
			n.work(3, 0)
		})
	}
	commits := 0
	saves := client.Watch{From: 1, EventFilter: replay.EventFilter{Types: []string{string(events.TaskSaved)}}}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for record, err := range n.client.Watch(ctx, saves) {
		testbed.Must(record, err)(t)
		testbed.Eventually(t, "the person has committed", func() bool {
			_, err := n.try(fmt.Sprintf("touch own.%d; git add own.%[1]d; git commit --quiet --message Own own.%[1]d",
				commits))
			return err == nil
		})
		commits++
		if commits == personsCommits {
			break
		}
	}
	all.Wait()
	n.checkRules()
	n.sh(fmt.Sprintf("test $(git ls-tree --name-only main | grep -c ^own) = %d", personsCommits))
}
