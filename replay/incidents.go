package replay

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
)

// Kind names a way in which work gets lost.
type Kind string

// The kinds of incident. Dropped, Reset and OutOfOrder arise only in imported lists.
const (
	Abandoned         Kind = "abandoned"           // a lease expired
	Interrupted       Kind = "interrupted"         // the holder's connection ended
	Failed            Kind = "failed"              // a claim ended in a failure
	Exhausted         Kind = "exhausted"           // held after its last attempt
	Stalled           Kind = "stalled"             // in progress, with no event for long
	Unanswered        Kind = "unanswered"          // a question has blocked work for long
	Unclaimed         Kind = "unclaimed"           // ready, and assigned to a name that has not been seen for long
	ClaimLost         Kind = "claim_lost"          // a result came too late
	Forced            Kind = "forced"              // ownership was overridden
	DeletedInProgress Kind = "deleted_in_progress" // deleted while someone held it
	BlockerDeleted    Kind = "blocker_deleted"     // a blocker was deleted, not done
	BlockerRemoved    Kind = "blocker_removed"     // an agent removed an unfinished blocker, and went ahead
	Duplicate         Kind = "duplicate"           // made again by another agent or connection
	Overwritten       Kind = "overwritten"         // one agent replaced another's text
	ProofChanged      Kind = "proof_changed"       // the required command was changed or cleared
	LostRun           Kind = "lost_run"            // a run's supervisor died
	Dropped           Kind = "dropped"             // an unfinished item vanished from its source
	Reset             Kind = "reset"               // the source's IDs started again
	OutOfOrder        Kind = "out_of_order"        // started or completed while blocked
	EventsLost        Kind = "events_lost"         // a repair could not salvage every event

	// Only a caller that has the repository finds these. See Trace.
	Unlanded Kind = "unlanded"  // completed, but on its own branch alone
	WorkLost Kind = "work_lost" // in no worktree, branch or stash

	// Question is no incident. It is the kind that a report gives every open question.
	Question Kind = "question"
)

// kinds has every kind, the most urgent first.
var kinds = [...]Kind{
	EventsLost, WorkLost,
	// Nothing but a person moves these on.
	Question, Unanswered, Exhausted, Unlanded,
	// Work may be gone, or falsely finished.
	DeletedInProgress, Dropped, ClaimLost, ProofChanged, BlockerRemoved, BlockerDeleted, OutOfOrder,
	// Work stands still, though an agent may yet take it up.
	Stalled, Unclaimed, Interrupted, Abandoned, LostRun, Failed,
	// These may have been meant.
	Duplicate, Overwritten, Forced, Reset,
}

// rank is the kind's place in kinds, or -1.
func (k Kind) rank() int { return slices.Index(kinds[:], k) }

// DefaultStalledAfter is how long a task may wait before the clock makes it an incident.
const DefaultStalledAfter = time.Hour

// Incidents asks where work was lost, or may have been. It reads only the events of
// the incidents that it gives, however long the list's history is.
type Incidents struct {
	// StalledAfter replaces DefaultStalledAfter, unless it is zero.
	StalledAfter events.Duration `json:"stalledAfter,omitempty"`
	AllLists     bool            `json:"allLists,omitempty"`
	// Found holds incidents that the caller has found outside the ledger, such as in
	// a repository. They are filtered, ordered, counted and dismissed with the others,
	// by their Kind, List, Task and Seq.
	Found []Incident `json:"found,omitempty"`
	// Open leaves out the incidents that are settled.
	Open bool `json:"open,omitempty"`
	// From and Until keep those whose seq lies between them, inclusive. Zero is no bound.
	From  uint64 `json:"from,omitempty"`
	Until uint64 `json:"until,omitempty"`
	// Last keeps only that many of the newest. Zero keeps all.
	Last int `json:"last,omitempty"`
}

// Findings holds incidents, by seq.
type Findings struct {
	Incidents []Incident `json:"incidents"`
	Total     int        `json:"total"` // before Last cut them short
}

// Incident is one sign of lost work. Its texts hold users' words as they are.
type Incident struct {
	Kind Kind          `json:"kind"`
	List string        `json:"list"`
	Task events.TaskID `json:"task"`
	// Seq is the event that shows it, and Time is when that took place.
	Seq     uint64      `json:"seq"`
	Time    events.Time `json:"time"`
	Summary string      `json:"summary"`
	// Settled says that a later event has made up for it, or dismissed it.
	Settled     bool   `json:"settled"`
	DismissedBy string `json:"dismissedBy,omitempty"`
	Remedy
}

// Remedy is a next step: a sentence, and the command line that it speaks of.
type Remedy struct {
	Advice  string `json:"advice"`
	Command string `json:"command"`
}

// Answer implements Query.
func (q Incidents) Answer(ctx context.Context, v View) (Findings, error) {
	if q.StalledAfter < 0 || q.Last < 0 {
		return Findings{}, errNegative()
	}
	seqs, most := seqRange{q.From, min(cmp.Or(q.Until, maxSeq), maxSeq)}, cmp.Or(q.Last, math.MaxInt)
	if seqs.first > seqs.last {
		return Findings{Incidents: []Incident{}}, nil
	}
	var leads []lead
	total := 0
	for _, in := range q.inquiries(v) {
		more, count := in.leads(q, most, seqs)
		leads, total = append(leads, more...), total+count
	}
	slices.SortStableFunc(leads, byAge)
	found, err := word(ctx, v, newest(leads, most))
	return Findings{Incidents: found, Total: total}, err
}

func errNegative() error {
	return commands.Invalid.Errorf("a duration or a count is negative").WithHint("Leave it out to get the default.")
}

func newest[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }
