// Package refusal holds the facts of a refusal, from which each interface words its own next step.
package refusal

import "github.com/taskledger/taskledger/events"

// Facts say what stood in a request's way. Those that do not apply to the Kind are zero.
type Facts struct {
	Kind Kind          `json:"kind"`
	Task events.TaskID `json:"task,omitempty"`
	Run  events.RunID  `json:"run,omitempty"`
	List string        `json:"list,omitempty"`
	// Holder owns the task or the run.
	Holder string `json:"holder,omitempty"`
	// Claim is the token that has ended, or the one that can complete the task in MayMoveTo.
	Claim uint64 `json:"claim,omitempty"`
	// Blockers are the first MaxBlockers of the tasks that must be finished first.
	Blockers []events.TaskID `json:"blockers,omitempty"`
	// Paused is the task that has the hold or the delay, which may be an ancestor. Until ends the delay.
	Paused events.TaskID `json:"paused,omitempty"`
	Until  events.Time   `json:"until,omitempty"`
	// Approval says that the question in the way asks for approval.
	Approval bool `json:"approval,omitempty"`
	// Command is the task's required command, quoted for a shell.
	Command string `json:"command,omitempty"`
	// WorkIn is where the work lies. MayMoveTo is where its proof passed, if the holder may move there.
	WorkIn    string `json:"workIn,omitempty"`
	MayMoveTo string `json:"mayMoveTo,omitempty"`
}

// MaxBlockers keeps a refusal small, however many tasks one waits for.
const MaxBlockers = 100

// Kind tells apart the refusals that call for different next steps. It is finer than
// an error's code, and later versions may add kinds.
type Kind string

// About a task.
const (
	NoTask            Kind = "no_task"
	ReservedID        Kind = "reserved_id"     // an import or a restore passed over the ID
	NotYetCreated     Kind = "not_yet_created" // at the point that was asked about
	Deleted           Kind = "deleted"
	Completed         Kind = "completed"
	Changed           Kind = "changed"      // since the caller read it
	HasSubtasks       Kind = "has_subtasks" // unfinished ones, which are the Blockers
	NotAQuestion      Kind = "not_a_question"
	QuestionStaysHeld Kind = "question_stays_held"
	HoldsSecret       Kind = "holds_secret" // in text that cannot be masked
)

// The task is not ready.
const (
	Importing Kind = "importing"
	Waiting   Kind = "waiting"
	Question  Kind = "question"
	Held      Kind = "held"
	Delayed   Kind = "delayed"
)

// The task is not the caller's.
const (
	Assigned         Kind = "assigned"
	InProgress       Kind = "in_progress"
	StartedElsewhere Kind = "started_elsewhere" // a claim, on a task that another connection holds
	OtherOwner       Kind = "other_owner"
	OtherConnection  Kind = "other_connection" // a change, to a task that another connection holds
	OtherToken       Kind = "other_token"      // a change, to a claim or run that was made under another access token
	ClaimEnded       Kind = "claim_ended"
	UnknownToken     Kind = "unknown_token" // the caller's access token was never made, or has been revoked
	NotThisRole      Kind = "not_this_role" // the caller's access token is valid, but may not do that
)

// A worker's command may not do that.
const (
	OneTaskOnly      Kind = "one_task_only"
	NotYoursToDelete Kind = "not_yours_to_delete"
	ForAPerson       Kind = "for_a_person"
)

// No task is ready. The kind says what would help most.
const (
	NothingLeft     Kind = "nothing_left"
	NothingYet      Kind = "nothing_yet" // waiting can help
	OnlyQuestions   Kind = "only_questions"
	OnlyHeld        Kind = "only_held"
	OnlyAssigned    Kind = "only_assigned"
	OnlyOtherLabels Kind = "only_other_labels"
	OnlyBlocked     Kind = "only_blocked"
)

// The task's required command has not passed.
const (
	NoProof         Kind = "no_proof"
	ProofNeedsClaim Kind = "proof_needs_claim"
	ProofElsewhere  Kind = "proof_elsewhere" // it passed, but not where the work lies
)

// About a run.
const (
	NoRun         Kind = "no_run"
	NothingToStop Kind = "nothing_to_stop" // Run is set if the target could be read as one
	RunOrTask     Kind = "run_or_task"     // a bare number could mean either
	RunEnded      Kind = "run_ended"
	OthersRun     Kind = "others_run"
	NotSupervisor Kind = "not_supervisor"
)

// About a schedule.
const (
	NoSchedule        Kind = "no_schedule"
	ScheduleElsewhere Kind = "schedule_elsewhere" // it is in List
	ExpiresTooSoon    Kind = "expires_too_soon"
)

// About the history.
const (
	NoEvent      Kind = "no_event"
	NoIncident   Kind = "no_incident"
	BeforeImport Kind = "before_import"
	NotAnExport  Kind = "not_an_export"
)
