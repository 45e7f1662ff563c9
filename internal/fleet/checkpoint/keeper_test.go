//go:build !windows

package checkpoint_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/checkpoint"
	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/replay"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// project is a repository whose first commit has the files README and old/file, with a keeper.
type project struct {
	t    *testing.T
	path string
	*checkpoint.Keeper
	told atomic.Int32
}

func newProject(t *testing.T) *project {
	t.Parallel()
	testbed.Need(t, "git")
	p := &project{t: t, path: t.TempDir()}
	p.sh(`git init -q -b main; mkdir old; echo start >README; echo old >old/file; echo '*.log' >.gitignore
		git add -A; git commit -qm Start`)
	p.Keeper = p.keeperOfANewLedger()
	return p
}

func (p *project) keeperOfANewLedger() *checkpoint.Keeper {
	c := testbed.Must(client.Open(client.Options{
		Dir: testbed.Dir(p.t), WorkDir: p.path, Agent: "ann", Timeout: testbed.Patience,
	}))(p.t)
	k := checkpoint.NewKeeper(c, func(string) { p.told.Add(1) })
	p.t.Cleanup(func() { k.Close(); c.Close() })
	return k
}

func (p *project) sh(script string) string {
	p.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = p.path, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=ann",
		"GIT_COMMITTER_NAME=ann", "GIT_AUTHOR_EMAIL=ann@example.com", "GIT_COMMITTER_EMAIL=ann@example.com")
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (p *project) shows(script, want string) {
	p.t.Helper()
	if got := p.sh(script); got != want {
		p.t.Fatalf("%s gave:\n%s\nand not:\n%s", script, got, want)
	}
}

func claim(t *testing.T, k *checkpoint.Keeper) *checkpoint.Claim {
	testbed.Must(k.Client().Create(t.Context(), commands.Create{Subject: "Work"}))(t)
	task := testbed.Must(k.Client().Claim(t.Context(), commands.Claim{}))(t)
	return k.Begin(k.Client(), &task.Row, checkpoint.Worktree{})
}

func (p *project) begin() *checkpoint.Claim {
	c := claim(p.t, p.Keeper)
	c.Flush()
	return c
}

func (p *project) awaitFiles(c *checkpoint.Claim, files int) {
	testbed.Eventually(p.t, "the checkpoint is made", func() bool { return c.Recorded().Files == files })
}

func TestACheckpointHasWhatGitWouldAdd(t *testing.T) {
	p := newProject(t)
	c := p.begin()
	p.sh(`rm README; mkdir README; echo x >README/inner; rm -r old; ln -s README old
		echo '*.txt text' >.gitattributes; printf 'a\r\n' >crlf.txt; echo x >ignored.log
		echo x >run; chmod +x run; echo x >staged; git add staged; echo y >staged
		echo x >gone; git add gone; rm gone; git rm -q --cached .gitignore
		for name in 'a b' '"q"' 'back\slash' é '-x' 'two
lines'; do echo x >"./$name"; done
		mkfifo pipe; git init -q nested; head -c 10485761 /dev/zero >large`)
	work := c.Flush()
	want := p.sh("rm -rf nested large pipe; git add -A 2>/dev/null; git write-tree")
	p.shows("git rev-parse "+work.Commit+"^{tree}", want)
	p.shows("git rev-parse "+work.Commit+"^@", p.sh("git rev-parse HEAD"))
}

func TestAPersonNoticesNothing(t *testing.T) {
	p := newProject(t)
	p.sh(`echo staged >staged; git add staged; touch README
		for hook in reference-transaction post-index-change pre-commit post-commit monitor signer; do
			printf '#!/bin/sh\ntouch "%s/.git/noticed"; exit 1\n' "$PWD" >.git/hooks/$hook; chmod +x .git/hooks/$hook
		done
		git config core.fsmonitor .git/hooks/monitor; git config user.useConfigOnly true; git config user.name ''
		git config commit.gpgSign true; git config gpg.program .git/hooks/signer
		git config hook.mine.event reference-transaction; git config hook.mine.command .git/hooks/signer
		touch .git/index.lock`)
	const state = "cat .git/index .git/HEAD .git/logs/HEAD .git/refs/heads/* | cksum; ls -A . .git"
	p.sh("touch new")
	before := p.sh(state)
	c := p.begin()
	p.sh("echo work >new")
	if work := c.Flush(); work.Files != 1 || work.Insertions != 1 || p.told.Load() > 0 {
		t.Fatalf("the checkpoint has %+v, and %d failed", work, p.told.Load())
	}
	p.shows(state, before)
}

func TestCheckpointsComeWithTimeNotesAndTheEnd(t *testing.T) {
	p := newProject(t)
	c := p.begin()
	p.sh("echo x >one")
	testbed.Eventually(t, "a note has been heard", func() bool {
		testbed.Must(p.Client().Note(t.Context(), commands.Note{ID: "1", Text: "So far"}))(t)
		return c.Recorded().Files == 1
	})
	p.sh("echo x >two")
	c.End()
	p.awaitFiles(c, 2)

	timed := p.keeperOfANewLedger()
	timed.SetInterval(10 * time.Millisecond)
	c = claim(t, timed)
	c.Flush()
	p.sh("echo x >three")
	p.awaitFiles(c, 1)
	p.shows("git for-each-ref refs/taskledger/main/default/task_001 | wc -l", "2")
}

func TestUnchangedFilesMakeNoFurtherCheckpoint(t *testing.T) {
	p := newProject(t)
	p.sh("echo mine >README; touch -t 202001010000 README")
	c := p.begin()
	p.sh("touch README")
	c.Flush()
	if head := testbed.Must(p.Client().Head(t.Context()))(t); head.Seq != 3 || c.Recorded().Files != 0 {
		t.Fatalf("%d events, and the work %+v", head.Seq, c.Recorded())
	}
}

func TestWhatComesBeforeTheFirstScanIsStillTheTasks(t *testing.T) {
	p := newProject(t)
	p.sh("echo mine >theirs; touch -t 202001010000 theirs")
	resume := p.Delay()
	c := claim(t, p.Keeper)
	p.sh("echo x >committed; git add committed; git commit -qm Quick; echo x >new; rm old/file")
	resume()
	work := c.Recorded()
	p.shows("git diff --name-only "+work.Base+" "+work.Commit, "committed\nnew\nold/file")
}

func TestALateScanDoesNotGiveATaskTheNextOnesWork(t *testing.T) {
	p := newProject(t)
	resume := p.Delay()
	research := claim(t, p.Keeper)
	research.End()
	next := claim(t, p.Keeper)
	p.sh("echo x >new")
	resume()
	if research.Recorded().Files != 0 || next.Recorded().Files != 1 {
		t.Fatalf("the first has %+v, and the second %+v", research.Recorded(), next.Recorded())
	}
}

func TestEveryCheckpointOutlivesGarbageCollection(t *testing.T) {
	p := newProject(t)
	p.sh("git checkout -q --orphan unborn; git rm -qrf .")
	c := p.begin()
	p.sh("echo first >file")
	first := c.Flush()
	p.sh("echo second >file")
	second := c.Flush()
	p.sh("rm file")
	c.Flush()
	p.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
	p.shows("git show "+first.Commit+":file "+second.Commit+":file", "first\nsecond")
}

func TestAFailureIsToldOnceAndMendsItself(t *testing.T) {
	p := newProject(t)
	blocker := filepath.Join(".git", "refs", "taskledger")
	p.sh("touch " + blocker)
	c := p.begin()
	p.sh("echo x >new")
	if work := c.Flush(); work != nil || p.told.Load() != 1 {
		t.Fatalf("the work %+v, and told %d times", work, p.told.Load())
	}
	p.sh("rm " + blocker)
	if work := c.Flush(); work.Files != 1 {
		t.Fatalf("the work %+v", work)
	}
}

func TestPruningRemovesOnlyCheckpointsThatTheLedgerNames(t *testing.T) {
	p := newProject(t)
	spent, kept := p.begin(), p.begin()
	others := claim(t, p.keeperOfANewLedger())
	others.Flush()
	repository := testbed.Must(git.OpenToRead(t.Context(), p.path))(t)
	ask := func(q replay.SpentCheckpoints) (replay.SpentRefs, error) {
		if ids := q.Tasks["default"]; len(ids) != 2 || ids[1] != events.TaskID(2) {
			t.Errorf("asked about %v", q.Tasks)
		}
		return replay.SpentRefs{Refs: []string{spent.Ref(), "refs/heads/main"}}, nil
	}
	if err := checkpoint.Prune(t.Context(), repository.Dir, "main", ask); err != nil {
		t.Fatal(err)
	}
	p.shows("git for-each-ref --format='%(refname)'", "refs/heads/main\n"+others.Ref()+"\n"+kept.Ref())
}
