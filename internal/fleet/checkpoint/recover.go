package checkpoint

import (
	"cmp"
	"context"
	"fmt"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/git"
	"github.com/taskledger/taskledger/replay"
)

// Recovered is a branch at a checkpoint.
type Recovered struct {
	Branch     string            `json:"branch"`
	Commit     string            `json:"commit"`
	Checkpoint replay.Checkpoint `json:"checkpoint"`
}

// Recover makes a branch at a task's last checkpoint that held a change, in the repository
// around the client's folder. It moves no branch that exists.
func Recover(ctx context.Context, c *client.Client, which replay.LastCheckpoint) (r Recovered, err error) {
	if r.Checkpoint, err = client.Query(ctx, c, which); err != nil {
		return r, err
	}
	last := &r.Checkpoint
	hint := fmt.Sprintf("Run this in the repository of %s on %s.", last.Worktree, cmp.Or(last.Host, "its machine"))
	repository, err := git.OpenToRead(ctx, c.Options().WorkDir)
	if err != nil {
		return r, commands.NotFound.Errorf("the checkpoints of %s are in a git repository, and none can be read in %s",
			last.Task, c.Options().WorkDir).WithHint("%s", hint)
	}
	if events.IsCommit(last.Work.Commit) {
		if r.Commit, err = repository.Resolve(ctx, last.Work.Commit); err != nil {
			return r, err
		}
	}
	if r.Commit == "" {
		return r, commands.NotFound.
			Errorf("this repository lacks the checkpoint %.7s of %s", last.Work.Commit, last.Task).
			WithHint("%s Checkpoints are never pushed, and are pruned 30 days after their task has finished.", hint)
	}
	r.Branch, err = branchAt(ctx, repository.Dir, replay.RecoveredBranch(last.Task), r.Commit)
	return r, err
}

// branchAt gives a branch at a commit, under a name or with a number added to that.
func branchAt(ctx context.Context, dir git.Dir, name, commit string) (string, error) {
	for branch, n := name, 2; ; branch, n = fmt.Sprint(name, "-", n), n+1 {
		switch tip, err := dir.Resolve(ctx, git.Heads+branch); {
		case err != nil || tip == commit:
			return branch, err
		case tip == "":
			return branch, dir.Do(ctx, "branch", "--no-track", branch, commit)
		}
	}
}
