package commands_test

import (
	"strings"
	"testing"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

func inbox(t *testing.T, s *spec, agent string, command commands.Inbox) string {
	t.Helper()
	reply, _ := command.Reply(s.when(agent, command).ok().outcome())
	var texts []string
	for _, message := range reply.Messages {
		texts = append(texts, message.From+": "+message.Text)
	}
	return strings.Join(texts, "; ")
}

func wantInbox(t *testing.T, s *spec, agent, want string) {
	t.Helper()
	if got := inbox(t, s, agent, commands.Inbox{}); got != want {
		t.Fatalf("the inbox of %s has %q, want %q", agent, got, want)
	}
}

func TestEachMessageIsGivenOnceToItsReceiver(t *testing.T) {
	s := given(t).
		when("ann", commands.Send{To: "bob", Text: "one"}).
		then(fact{0, &events.Sent{Message: 1, To: "bob", Text: "one"}}).
		when("cy", commands.Send{To: "bob", Text: "two"}).ok().
		when("cy", commands.Send{To: "bob", Text: "three"}).ok().
		when("ann", commands.Send{To: "bob", Text: " "}).refused(commands.Invalid).
		when("ann", commands.Inbox{}).then()
	if got := inbox(t, s, "bob", commands.Inbox{MaxBytes: 1}); got != "ann: one" {
		t.Fatalf("a small inbox took %q", got)
	}
	wantInbox(t, s, "bob", "cy: two; cy: three")
	s.when("bob", commands.Inbox{}).then()
}

func TestAnUnknownReceiverGetsAWarningWithNearNames(t *testing.T) {
	s := given(t, created(1), claimed(1, "crew/emma"), created(2), claimed(2, "reviewer"))
	for to, want := range map[string]string{
		"reviewer": "", "reviewrr": "mean reviewer?", "emma": "mean crew/emma?", "zzzzzzz": "waits for one.",
	} {
		sent, _ := commands.Send{}.Reply(s.when("ann", commands.Send{To: to, Text: "hi"}).ok().outcome())
		if !strings.HasSuffix(sent.Warning, want) || (want == "") != (sent.Warning == "") {
			t.Errorf("to %s: the warning is %q", to, sent.Warning)
		}
	}
}

func TestOneNoticeComesWhenTheReceiverHoldsNoTask(t *testing.T) {
	const notice = "taskledger: bob is idle: it holds no task."
	send := commands.Send{To: "bob", Text: "next?", NotifyWhenIdle: true}
	s := given(t, created(1), created(2), created(3), claimed(1, "bob"), claimed(2, "bob")).
		when("ann", send).ok().when("bob", commands.Complete{ID: "1"}).ok()
	wantInbox(t, s, "ann", "")
	// However briefly it was idle.
	s.when("bob", commands.Release{ID: "2"}).ok().when("bob", commands.Claim{ID: "3"}).ok()
	wantInbox(t, s, "ann", notice)
	s.when("bob", commands.Complete{ID: "3"}).ok().when("taskledger", commands.Notify{To: "ann"}).then()
	wantInbox(t, s, "ann", "")
	wantInbox(t, s.when("ann", send).ok(), "ann", notice)
}

func TestAQuestionBlocksWorkUntilItIsAnswered(t *testing.T) {
	given(t, created(1)).
		when("ann", commands.Ask{Text: "Which?", Options: []string{"a", "b"}, Blocks: refs("1")}).
		then(createdWith(2, func(c *events.Created) {
			c.Subject, c.Held, c.Labels, c.Metadata = "Which?", true, []string{"question"}, meta("options", `["a","b"]`)
		}), waits(1, 2)).
		when("bob", commands.Claim{}).refused(commands.NoneReady).
		when("bob", commands.Complete{ID: "2"}).refused(commands.Blocked).
		when("bob", commands.Update{ID: "2", Edit: commands.Edit{Held: new(false)}}).
		refused(commands.Blocked, "answer").
		when("pat", commands.Answer{ID: "1", Text: "a"}).refused(commands.Invalid, "not a question").
		when("pat", commands.Answer{ID: "2", Text: "a"}).
		then(claimed(2, "pat"), fact{2, &events.Completed{Result: "a"}}).
		when("pat", commands.Answer{ID: "2", Text: "a"}).then().
		when("sam", commands.Answer{ID: "2", Text: "b"}).refused(commands.Completed, "pat").
		when("bob", commands.Claim{}).then(claimed(1, "bob"))
}

func TestALongQuestionStaysWhole(t *testing.T) {
	text := strings.Repeat("é", 600) + "\nmore"
	task := given(t).when("ann", commands.Ask{Text: text}).ok().view(1)
	if task.Description != text || task.Subject != strings.Repeat("é", 499)+"…" {
		t.Fatalf("got %q and %q", task.Subject, task.Description)
	}
}

func TestAPlanWaitsBehindItsQuestion(t *testing.T) {
	part := step("part", 2)
	part.Parent = "epic"
	plan := commands.Plan{Tasks: []commands.Step{step("epic", 1, "part"), part, step("other", 3)}, Ask: "Go?"}
	s := given(t).when("lead", plan).ok()
	if planned, _ := plan.Reply(s.outcome()); len(planned.Tasks) != 3 || planned.Question.ID != 4 {
		t.Fatalf("got %+v", planned)
	}
	s.when("ann", commands.Claim{}).refused(commands.NoneReady).
		when("pat", commands.Answer{ID: "4", Approve: true}).ok().
		when("ann", commands.Claim{}).then(claimed(2, "ann")).
		when("ann", commands.Claim{}).then(claimed(3, "ann"))
	if s.view(1).Status != projections.Pending {
		t.Fatal("the epic has started")
	}
}
