package commands

import (
	"slices"
	"strings"

	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// QuestionLabel marks a task that waits for a person's answer.
const QuestionLabel = "question"

// Ask makes a question: a held task, which no worker takes.
type Ask struct {
	Text string `json:"text"`
	// Options are suggested answers. They are kept in the metadata under "options".
	Options []string          `json:"options,omitempty"`
	Blocks  []projections.Ref `json:"blocks,omitempty"`
	// Approval asks for a yes or a no, in place of any text.
	Approval bool `json:"approval,omitempty"`
}

// Decide implements Command.
func (c Ask) Decide(d *Draft) error {
	var check checker
	create := taskFrom(check.required("question", check.text("question", c.Text)), QuestionLabel)
	create.Held, create.Blocks = true, c.Blocks
	if c.Approval {
		create.Labels = append(create.Labels, ApprovalLabel)
	}
	if c.Approval && len(c.Options) > 0 {
		check.fail(Invalid.Errorf("an approval has no options").WithHint("Leave them out, or ask a plain question."))
	}
	// A worker's model has no other work to go on with, and nobody to tell.
	if own := d.modelsTask(); len(c.Blocks) == 0 && own != nil && own.Submission == nil {
		create.Blocks = []projections.Ref{projections.Ref(own.ID.String())}
	}
	if len(c.Options) > 0 {
		options := make([]string, len(c.Options))
		for i, option := range c.Options {
			options[i] = check.required("option", check.line("option", option, events.MaxSubject))
		}
		encoded, _ := events.Marshal(options) // strings always encode
		create.Metadata = events.Metadata{"options": encoded}
	}
	if check.err != nil {
		return check.err
	}
	return create.Decide(d)
}

// Reply gives the question.
func (Ask) Reply(o Outcome) (projections.View, error) { return Create{}.Reply(o) }

// IsQuestion reports whether a task is for a person to answer.
func IsQuestion(task *projections.Task) bool { return slices.Contains(task.Labels, QuestionLabel) }

// wholeQuestion gives what an answer such as "the second" may refer to, beyond the subject.
func wholeQuestion(task *projections.Task) string {
	if !IsQuestion(task) {
		return ""
	}
	text := task.Description
	if options := task.Metadata()["options"]; options != nil {
		text += "\nOptions: " + string(options)
	}
	return strings.TrimSpace(text)
}

// Answer completes a question, with the text as its result.
type Answer struct {
	ID   projections.Ref `json:"id"`
	Text string          `json:"text,omitempty"`
	// An approval needs one of these, and no text. Reject holds the tasks that it blocked.
	Approve bool `json:"approve,omitempty"`
	Reject  bool `json:"reject,omitempty"`
}

// Decide implements Command.
func (c Answer) Decide(d *Draft) error {
	task, err := d.findLive(c.ID)
	if err == nil {
		err = d.checkMayAnswer(task)
	}
	switch {
	case err != nil:
		return err
	case !IsQuestion(task):
		return Invalid.Errorf("%s is not a question", task.ID).
			WithFacts(refusal.Facts{Kind: refusal.NotAQuestion, Task: task.ID})
	}
	result, err := c.result(d, task)
	if err != nil {
		return err
	}
	if c.Reject && task.Status.Open() {
		d.reject(task, c.Text)
	}
	switch {
	case task.Status == projections.Completed && !d.storedAs(result, task.Result):
		return Completed.Errorf("%s was already answered by %s: %.200s", task.ID, ownerName(task), task.Result).
			WithHint("To correct that, add a note to the tasks that it blocked, or ask again.")
	case task.Status != projections.Pending:
		return Complete{Result: result}.finish(d, task, "")
	case len(d.List().WaitingOn(task)) > 0:
		return errWaiting(d.List(), task)
	}
	// The hold is there for workers, and anyone may answer.
	d.Emit(task.ID, &events.Claimed{Owner: d.Actor})
	if err := d.checkProof(task); err != nil {
		return err
	}
	d.Emit(task.ID, &events.Completed{Result: result})
	return nil
}

// Reply gives the question and the work that it freed.
func (c Answer) Reply(o Outcome) (Done, error) { return Complete{ID: c.ID}.Reply(o) }
