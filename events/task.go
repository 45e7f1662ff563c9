package events

// The types of event about tasks and their edges.
var (
	TaskCreated       = define[Created]("task.created")
	TaskUpdated       = define[Updated]("task.updated")
	TaskClaimed       = define[Claimed]("task.claimed")
	TaskReleased      = define[Released]("task.released")
	TaskCompleted     = define[Completed]("task.completed")
	TaskDeleted       = define[Deleted]("task.deleted")
	TaskNoted         = define[Noted]("task.noted")
	DependencyAdded   = define[Linked]("dependency.added")
	DependencyRemoved = define[Unlinked]("dependency.removed")
)

// Created brings a pending task into being.
type Created struct {
	Subject     string   `json:"subject"`
	Description string   `json:"description,omitempty"`
	ActiveForm  string   `json:"activeForm,omitempty"`
	Priority    int      `json:"priority"`
	Labels      []string `json:"labels,omitempty"`
	Parent      TaskID   `json:"parent,omitempty"`
	Owner       string   `json:"owner,omitempty"`
	Metadata    Metadata `json:"metadata,omitempty"`
	ExternalID  string   `json:"externalId,omitempty"`
	Requires    string   `json:"requires,omitempty"`
	Held        bool     `json:"held,omitempty"`
	NotBefore   Time     `json:"notBefore,omitempty"`
	// EdgesFollow says that the creating session may still add dependencies.
	EdgesFollow bool `json:"edgesFollow,omitempty"`
	// RedoOf is the task that this one does again.
	RedoOf TaskID `json:"redoOf,omitempty"`
	// Replaces is the task that had this one's external ID until its source
	// started its IDs again.
	Replaces TaskID `json:"replaces,omitempty"`
}

// Updated holds the new value of each field that changed; nil means unchanged.
type Updated struct {
	Subject      *string  `json:"subject,omitempty"`
	Description  *string  `json:"description,omitempty"`
	ActiveForm   *string  `json:"activeForm,omitempty"`
	Priority     *int     `json:"priority,omitempty"`
	Parent       *TaskID  `json:"parent,omitempty"`
	Owner        *string  `json:"owner,omitempty"`
	Requires     *string  `json:"requires,omitempty"`
	Held         *bool    `json:"held,omitempty"`
	NotBefore    *Time    `json:"notBefore,omitempty"`
	AddLabels    []string `json:"addLabels,omitempty"`
	RemoveLabels []string `json:"removeLabels,omitempty"`
	// Metadata is merged by top-level key, and null removes a key.
	Metadata Metadata `json:"metadata,omitempty"`
	Forced   bool     `json:"forced,omitempty"`
}

// Claimed starts a task. The event's seq is the claim's token.
type Claimed struct {
	Owner  string   `json:"owner"`
	Lease  Duration `json:"lease,omitempty"`
	Origin *Origin  `json:"origin,omitempty"`
	// Resumable keeps the task for the event's actor if the claim is cut short.
	Resumable bool `json:"resumable,omitempty"`
	// MaxAttempts is the number of failures after which the task is held.
	MaxAttempts int  `json:"maxAttempts,omitempty"`
	Forced      bool `json:"forced,omitempty"`
	// Job numbers the jobs of a worker from 1. It is zero for any other claimer.
	Job int `json:"job,omitempty"`
	// Isolated says that the worker gives the task a worktree of its own.
	Isolated bool `json:"isolated,omitempty"`
	// RunsRequires says that the worker runs the task's required command itself.
	RunsRequires bool `json:"runsRequires,omitempty"`
	// Process is that of the MCP connection which holds the claim.
	Process *Process `json:"process,omitempty"`
}

// Process names a process well enough for another beside it to tell that it has died.
type Process struct {
	// Space stands for the host, its boot and the PID namespace.
	Space string `json:"space"`
	PID   int    `json:"pid"`
	// Born is its start time in the system's own units.
	Born string `json:"born"`
}

// Submits reports whether completing the task only hands it to the claim's worker.
func (c *Claimed) Submits() bool { return c.Isolated || c.RunsRequires }

// Origin says where work lies, as far as it is known.
type Origin struct {
	Host     string `json:"host,omitempty"`
	PID      int    `json:"pid,omitempty"`
	Worktree string `json:"worktree,omitempty"`
	Branch   string `json:"branch,omitempty"`
	Commit   string `json:"commit,omitempty"`
}

// Reason says why a claim ended unfinished.
type Reason string

// The reasons for a release.
const (
	ReasonReleased     Reason = "released"
	ReasonExpired      Reason = "expired"
	ReasonDisconnected Reason = "disconnected"
	ReasonFailed       Reason = "failed"
	ReasonOutage       Reason = "outage"
)

// Released makes a task in progress pending again.
type Released struct {
	Reason        Reason `json:"reason"`
	Owner         string `json:"owner,omitempty"` // who held it
	LastHeartbeat Time   `json:"lastHeartbeat,omitempty"`
	// KeptFor is the agent to whom the interrupted task stays assigned.
	KeptFor string `json:"keptFor,omitempty"`
	// RetryAt ends the backoff after a failure.
	RetryAt Time `json:"retryAt,omitempty"`
	// Exhausted holds the task: this was its last attempt.
	Exhausted bool `json:"exhausted,omitempty"`
	Forced    bool `json:"forced,omitempty"`
	// Why explains the end of a worker's attempt, and Run is the run that shows more.
	Why string `json:"why,omitempty"`
	Run RunID  `json:"run,omitempty"`
}

// Completed finishes a task.
type Completed struct {
	Result string `json:"result,omitempty"`
	Forced bool   `json:"forced,omitempty"`
	// Work is set if a worker completed the task from a worktree of its own.
	Work *Work `json:"work,omitempty"`
}

// Deleted takes a task out of its list and out of the graph. Its ID stays
// reserved.
type Deleted struct {
	// Dropped says that the item vanished, unfinished, from an imported source.
	Dropped bool `json:"dropped,omitempty"`
	Forced  bool `json:"forced,omitempty"`
}

// Noted adds a note to a task.
type Noted struct {
	Text string `json:"text"`
	// Author wrote an imported note. Otherwise the event's actor did.
	Author string `json:"author,omitempty"`
	// LostClaim is the ended claim with which Text was offered as a result.
	LostClaim uint64 `json:"lostClaim,omitempty"`
	// Refusal says why the completion that offered Text as its result was refused.
	Refusal *Refusal `json:"refusal,omitempty"`
}

// Refusal is the answer that a command got, kept so that a retry gets the same.
type Refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitempty"`
}

// Linked makes the event's task wait for Blocker.
type Linked struct {
	Blocker TaskID `json:"blocker"`
}

// Unlinked removes the edge that Linked made.
type Unlinked struct {
	Blocker TaskID `json:"blocker"`
	// Forced says that the blocker is an open approval.
	Forced bool `json:"forced,omitempty"`
}

func (*Created) Type() Type   { return TaskCreated }
func (*Updated) Type() Type   { return TaskUpdated }
func (*Claimed) Type() Type   { return TaskClaimed }
func (*Released) Type() Type  { return TaskReleased }
func (*Completed) Type() Type { return TaskCompleted }
func (*Deleted) Type() Type   { return TaskDeleted }
func (*Noted) Type() Type     { return TaskNoted }
func (*Linked) Type() Type    { return DependencyAdded }
func (*Unlinked) Type() Type  { return DependencyRemoved }
