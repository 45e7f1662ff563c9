package replay_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// checkpoint names its commit and its ref by one digit.
func checkpoint(id projections.Ref, claim uint64, digit string, files int) commands.Checkpoint {
	return commands.Checkpoint{ID: id, Checkpointed: events.Checkpointed{
		Claim: claim, Ref: events.CheckpointRefs + digit, Worktree: "/src",
		Work: events.Work{Base: strings.Repeat("0", 40), Commit: strings.Repeat(digit, 40), Files: files},
	}}
}

func TestACheckpointIsInTheHistoryAndChangesNothing(t *testing.T) {
	l := newLedger(t).do("ann", create("Build"), commands.Claim{ID: "1"})
	before := ask(l, replay.Get{ID: "1"})
	l.after(time.Minute).do("ann", checkpoint("1", 2, "a", 1))
	if after := ask(l, replay.Get{ID: "1"}); after.Version != before.Version || after.UpdatedAt != before.UpdatedAt {
		t.Fatalf("the task became %+v", after)
	}
	l.do("ann", commands.Update{ID: "1", IfVersion: &before.Version, Status: projections.Completed},
		checkpoint("1", 2, "b", 2))
	if history := ask(l, replay.History{ID: "1"}); len(history.Events) != 5 {
		t.Fatalf("the history has %d events", len(history.Events))
	}
	story := ask(l, replay.Why{ID: "1"})
	if !strings.Contains(story.Summary, "2 files (+0 −0), by its checkpoint bbbbbbb") {
		t.Fatal(story.Summary)
	}
}

func TestWhyNamesACheckpointThatHadMuchMore(t *testing.T) {
	big, small := checkpoint("1", 2, "a", 1), checkpoint("1", 2, "b", 1)
	big.Work.Insertions, small.Work.Insertions = 200, 1
	l := newLedger(t).do("ann", create("Build"), commands.Claim{ID: "1"}, big, small)
	wantWords(t, ask(l, replay.Why{ID: "1"}).Summary, "had more: 1 file (+200 −0). `recover` with --at 3")
}

func TestACheckpointNeedsAClaimCommitsAndItsOwnKindOfRef(t *testing.T) {
	l := newLedger(t).do("ann", create("Build"), commands.Claim{ID: "1"})
	branch := checkpoint("1", 2, "a", 1)
	branch.Ref = "refs/heads/main"
	for _, bad := range []commands.Checkpoint{
		checkpoint("1", 0, "a", 1), checkpoint("1", 9, "a", 1), checkpoint("1", 2, "-", 1), branch,
	} {
		if err := l.try("ann", bad); !errors.Is(err, commands.Invalid) {
			t.Errorf("%+v gave %v", bad, err)
		}
	}
}

func TestTheLastCheckpointIsThatOfTheLastAttemptThatChangedAnything(t *testing.T) {
	l := newLedger(t).do("ann", create("Build"), commands.Claim{ID: "1"}, commands.Release{ID: "1"},
		commands.Claim{ID: "1"}, checkpoint("1", 4, "b", 1), checkpoint("1", 2, "a", 1), checkpoint("1", 4, "c", 0))
	last, first := ask(l, replay.LastCheckpoint{ID: "1"}), ask(l, replay.LastCheckpoint{ID: "1", Attempt: 1})
	traces := ask(l, replay.Traces{}).Traces
	if last.Work.Commit[0] != 'b' || first.Work.Commit[0] != 'a' || traces[0].Work != last.Work {
		t.Fatalf("got %+v, %+v and %+v", last, first, traces)
	}
}

func TestCheckpointsAreSpentThirtyDaysAfterTheirTaskFinished(t *testing.T) {
	l := newLedger(t).do("ann", create("Done"), create("Open"), commands.Claim{ID: "1"}, commands.Claim{ID: "2"},
		checkpoint("1", 3, "a", 1), checkpoint("2", 4, "b", 1))
	l.after(replay.CheckpointsKept).do("ann", commands.Complete{ID: "1"})
	query := replay.SpentCheckpoints{Tasks: map[string][]events.TaskID{"default": {1, 2, 3}, "other": {1}}}
	if spent := ask(l.after(replay.CheckpointsKept), query); len(spent.Refs) > 0 {
		t.Fatalf("too early: %v", spent)
	}
	if spent := ask(l.after(time.Second), query); !slices.Equal(spent.Refs, []string{events.CheckpointRefs + "a"}) {
		t.Fatalf("got %v", spent)
	}
	if traces := ask(l, replay.Traces{}).Traces; len(traces) != 1 || traces[0].Task != 2 {
		t.Fatalf("got %+v", traces)
	}
}
