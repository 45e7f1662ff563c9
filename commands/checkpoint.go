package commands

import (
	"strings"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// Checkpoint records a commit that holds the files of a claim's worktree. The claim may have
// ended and the task may be deleted, since that is when the files are most at risk.
type Checkpoint struct {
	ID projections.Ref `json:"id"`
	events.Checkpointed
}

// Decide implements Command.
func (c Checkpoint) Decide(d *Draft) error {
	var check checker
	check.required("worktree", check.line("worktree", c.Worktree, maxPath))
	check.line("ref", c.Ref, maxPath)
	check.line("branch", c.Work.Branch, maxPath)
	if !c.Work.NamesCommits() || c.Work.LandedOn != "" || !strings.HasPrefix(c.Ref, events.CheckpointRefs) {
		check.fail(Invalid.Errorf("a checkpoint needs a base, a commit and a ref under %s, and does not land",
			events.CheckpointRefs).WithHint("Give both commits in full, as `git rev-parse` prints them."))
	}
	if check.err != nil {
		return check.err
	}
	task, err := d.Find(c.ID)
	if err != nil {
		return err
	}
	if c.Claim == 0 || c.Claim > task.Version {
		return errNoToken(task)
	}
	if err := d.checkSameUser(task); err != nil && c.Claim == task.Token {
		return err
	}
	d.Emit(task.ID, &c.Checkpointed)
	return nil
}

// Reply gives nothing, since the task is as it was.
func (Checkpoint) Reply(Outcome) (struct{}, error) { return struct{}{}, nil }
