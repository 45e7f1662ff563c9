package commands_test

import (
	"bytes"
	"testing"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// withToken makes the following commands come under an access token.
func (s *spec) withToken(name string, role commands.Role) *spec {
	s.env.User, s.env.Role = name, role
	return s
}

func TestAClaimBelongsToItsAccessToken(t *testing.T) {
	s := given(t, created(1)).withToken("ann", commands.RoleAgent).when("ann", commands.Claim{}).ok()
	stolen := commands.Authority{Claim: 2}
	for _, role := range []commands.Role{commands.RoleAgent, commands.RoleAdmin} {
		for _, command := range []commands.Command{
			commands.Complete{ID: "1"}, commands.Complete{ID: "1", Authority: stolen},
			commands.Release{ID: "1", Authority: stolen}, commands.Heartbeat{ID: "1", Authority: stolen},
			commands.Delete{ID: "1", Authority: stolen}, commands.Update{ID: "1", Owner: new("bob"), Authority: stolen},
			commands.Settle{Task: "1", Token: 2, Error: "failed"}, commands.Reject{ID: "1", Claim: 2, Why: "failed"},
			commands.StartRun{Task: "1", Claim: 2, Attempt: true, Command: []string{"true"}},
		} {
			s.withToken("bob", role).when("ann", command).refused(commands.NotOwner, "your token, bob")
		}
	}
	force := commands.Release{ID: "1", Authority: commands.Authority{Force: true}}
	s.withToken("bob", commands.RoleAgent).when("bob", force).refused(commands.Unauthorized, "admin").
		withToken("bob", commands.RoleAdmin).when("ann", force).
		then(fact{1, &events.Released{Reason: events.ReasonReleased, Owner: "ann", Forced: true}})
}

func TestATaskCanBeHandedToAnotherToken(t *testing.T) {
	given(t, created(1)).withToken("ann", commands.RoleAgent).when("ann", commands.Claim{}).ok().
		when("ann", commands.Update{ID: "1", Owner: new("bob")}).ok().
		withToken("eve", commands.RoleAgent).when("bob", commands.Complete{ID: "1"}).refused(commands.NotOwner).
		withToken("bob", commands.RoleAgent).when("bob", commands.Complete{ID: "1"}).then(completed(1))
}

func TestRunsAndInboxesBelongToTheirAccessToken(t *testing.T) {
	s := given(t).withToken("ann", commands.RoleAgent).
		when("job-1", commands.StartRun{Command: []string{"true"}}).ok().
		when("job-1", commands.Send{To: "job-1", Text: "for ann's job"}).ok().
		withToken("bob", commands.RoleAgent)
	for _, command := range []commands.Command{
		commands.RenewRun{Run: 1}, commands.EndRun{Run: 1}, commands.Stop{Target: "run_001"}, commands.Inbox{},
	} {
		s.when("job-1", command).refused(commands.NotOwner, "bob")
	}
	s.env.Borrowed = true
	s.when("eve", commands.Inbox{}).refused(commands.NotOwner)
	s.env.Borrowed = false
	s.when("bob", commands.Inbox{}).then().
		withToken("ann", commands.RoleAgent).when("job-1", commands.Inbox{}).
		then(fact{0, &events.Received{Messages: []events.MessageID{1}}})
}

// behindApproval has task 1 wait for the approval 2.
func behindApproval(t *testing.T) *spec {
	return given(t).when("lead", commands.Plan{Tasks: []commands.Step{step("deploy", 2)}, Ask: "Deploy?"}).ok()
}

func TestAnApprovalNeedsAYesOrANo(t *testing.T) {
	behindApproval(t).
		when("pat", commands.Answer{ID: "2", Text: "No, do not"}).refused(commands.Invalid, "--approve", "--reject").
		when("pat", commands.Answer{ID: "2", Approve: true, Reject: true}).refused(commands.Invalid).
		when("pat", commands.Complete{ID: "2"}).refused(commands.Blocked, "--approve").
		withToken("ann", commands.RoleAgent).
		when("pat", commands.Answer{ID: "2", Approve: true}).refused(commands.Unauthorized).
		when("pat", commands.Delete{ID: "2"}).refused(commands.Unauthorized).
		withToken("pat", commands.RoleAdmin).
		when("pat", commands.Answer{ID: "2", Approve: true}).
		then(claimed(2, "pat"), fact{2, &events.Completed{Result: "Approved."}}).
		when("pat", commands.Answer{ID: "2", Approve: true}).then().
		when("pat", commands.Answer{ID: "2", Reject: true}).refused(commands.Completed).
		when("ann", commands.Claim{}).then(claimed(1, "ann"))
	given(t).when("ann", commands.Ask{Text: "Which?"}).ok().
		when("pat", commands.Answer{ID: "1", Approve: true}).refused(commands.Invalid, "TEXT")
}

func TestARejectionHoldsWhatWaited(t *testing.T) {
	for command, note := range map[commands.Command]string{
		commands.Answer{ID: "2", Reject: true, Text: "Not today"}: "Held, since task_002 was rejected: Not today",
		commands.Delete{ID: "2"}:                                  "Held, since task_002 was rejected: it was deleted",
	} {
		s := behindApproval(t).when("pat", command).ok().when("ann", commands.Claim{}).refused(commands.NoneReady)
		if task := s.view(1); !task.Held || len(task.Notes) != 1 || task.Notes[0].Text != note {
			t.Errorf("%T left %+v", command, task)
		}
	}
}

func TestOnlyForceGetsPastAnApproval(t *testing.T) {
	for _, update := range []commands.Update{
		{ID: "1", RemoveBlockedBy: []projections.Ref{"2"}},
		{ID: "2", RemoveBlocks: []projections.Ref{"1"}},
		{ID: "2", Edit: commands.Edit{RemoveLabels: []string{commands.ApprovalLabel}}},
		{ID: "2", Edit: commands.Edit{RemoveLabels: []string{" question"}}},
		{ID: "2", Edit: commands.Edit{Subject: new("Deploy to production?")}},
		{ID: "2", Edit: commands.Edit{Description: new("And drop the database")}},
	} {
		s := behindApproval(t).when("ann", update).refused(commands.Blocked, "force")
		update.Force = true
		data, _ := events.Marshal(s.when("ann", update).ok().last.Events[0].Data)
		if !bytes.Contains(data, []byte("forced")) {
			t.Errorf("the force is not recorded in %s", data)
		}
	}
}

func TestAnApprovalFollowsACopyAndAMovedTask(t *testing.T) {
	child := commands.Create{Subject: "Child", Parent: "1"}
	for name, steps := range map[string][]commands.Command{
		"a copy":                   {commands.Redo{ID: "1"}},
		"a child's copy":           {child, commands.Redo{ID: "3"}},
		"a child that is moved up": {child, commands.Update{ID: "3", Parent: new(projections.Ref(""))}},
	} {
		t.Run(name, func(t *testing.T) {
			s := behindApproval(t)
			for _, step := range steps {
				s = s.when("ann", step).ok()
			}
			s.when("ann", commands.Claim{}).refused(commands.NoneReady).
				when("pat", commands.Answer{ID: "2", Approve: true}).ok().
				when("ann", commands.Claim{}).ok()
		})
	}
}
