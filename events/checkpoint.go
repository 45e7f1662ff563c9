package events

// TaskCheckpointed is the one event about a task that leaves its version as it is.
var TaskCheckpointed = define[Checkpointed]("task.checkpointed")

// CheckpointRefs begins the name of each git ref that keeps checkpoints.
const CheckpointRefs = "refs/taskledger/"

// Checkpointed says that a commit holds the files of the worktree in which a claim is held.
// A claim's last one may follow the claim's end.
type Checkpointed struct {
	Claim uint64 `json:"claim"`
	// Ref keeps all the checkpoints of that claim in the repository.
	Ref      string `json:"ref"`
	Worktree string `json:"worktree"`
	// Work leads from the claim's first checkpoint to this one. Its branch is the one that
	// was checked out, if any, and need not have the commit.
	Work Work `json:"work"`
}

// HoldsChange reports whether the files have a change that they lacked when the claim began.
func (c *Checkpointed) HoldsChange() bool { return c.Work.Files > 0 }

func (*Checkpointed) Type() Type { return TaskCheckpointed }
