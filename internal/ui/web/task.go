package web

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/fleet/whereabouts"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// A task's page shows only the newest of these.
const (
	shownEvents = 50
	shownNotes  = 50
	shownOutput = 16 << 10 // in bytes
)

type taskView struct {
	*frame
	Task projections.View
	// Question is set while the task waits for an answer.
	Question *question
	// Why is empty for a past moment: it explains the present.
	Why       [][]sentence
	Attempts  []replay.Attempt
	Runs      []*projections.Run
	Output    *client.RunOutput
	Events    []*events.Record
	Relations []relation
}

// sentence is a line of a story's summary. An indented one adds to the line before.
type sentence struct {
	Text     string
	Indented bool
}

func paragraphs(summary string) (all [][]sentence) {
	for paragraph := range strings.SplitSeq(summary, "\n\n") {
		var sentences []sentence
		for line := range strings.Lines(paragraph) {
			sentences = append(sentences, sentence{strings.TrimSpace(line), line[0] == ' '})
		}
		all = append(all, sentences)
	}
	return all
}

// relation is the tasks that are linked to a task in one way.
type relation struct {
	Name  string
	Tasks []*projections.Row
	Rest  int
}

// Notes are the task's newest.
func (v taskView) Notes() []projections.Note {
	return v.Task.Notes[max(len(v.Task.Notes)-shownNotes, 0):]
}

// Metadata is the task's metadata, indented, or "" if there is none.
func (v taskView) Metadata() string {
	var indented bytes.Buffer
	if string(v.Task.Metadata) != "{}" {
		_ = json.Indent(&indented, v.Task.Metadata, "", "  ") // it is always JSON
	}
	return indented.String()
}

func loadTask(ctx context.Context, r request) (any, error) {
	linked, err := client.Query(ctx, r.client, query.Neighbours{ID: projections.Ref(r.id), At: r.At})
	if err != nil {
		return nil, err
	}
	view := &taskView{
		frame: r.frame, Task: linked.Task, Attempts: linked.Attempts, Runs: linked.Runs, Relations: relationsOf(linked),
	}
	if linked.Summary != "" && len(linked.Attempts) > 0 {
		why := replay.Why{ID: view.Task.Ref(), Seen: whereabouts.See(ctx, r.client, linked.Attempts)}
		story, err := client.Query(ctx, r.client, why)
		if err != nil {
			return nil, err
		}
		linked.Summary = story.Summary
	}
	if linked.Summary != "" {
		view.Why = paragraphs(linked.Summary)
	}
	if view.Task.Status == projections.Pending && slices.Contains(view.Task.Labels, commands.QuestionLabel) {
		view.Question = new(questionOf(r.frame, &view.Task))
	}
	for record, err := range r.client.History(ctx, replay.History{
		ID: view.Task.Ref(), Until: r.At, Last: shownEvents,
	}) {
		if err != nil {
			return nil, err
		}
		view.Events = append(view.Events, &record)
	}
	r.Title = view.Task.ID.String()
	return view, view.loadOutput(ctx, r.client)
}

func relationsOf(linked query.NeighboursResult) (relations []relation) {
	rows := map[events.TaskID]*projections.Row{}
	for i := range linked.Neighbours {
		rows[linked.Neighbours[i].ID] = &linked.Neighbours[i]
	}
	add := func(name string, ids ...events.TaskID) {
		r := relation{Name: name}
		for _, id := range ids {
			if row := rows[id]; row != nil {
				r.Tasks = append(r.Tasks, row)
			}
		}
		r.Rest = len(ids) - len(r.Tasks)
		if len(r.Tasks) > 0 {
			relations = append(relations, r)
		}
	}
	add("Redo of", linked.Task.RedoOf)
	add("Part of", linked.Task.Parent)
	add("Blocked by", linked.Task.BlockedBy...)
	add("Blocks", linked.Task.Blocks...)
	add("Subtasks", linked.Task.Children...)
	return relations
}

// loadOutput reads the output of the run that the URL names, or of the last.
func (v *taskView) loadOutput(ctx context.Context, c *client.Client) error {
	if len(v.Runs) == 0 {
		return nil
	}
	chosen := slices.IndexFunc(v.Runs, func(run *projections.Run) bool { return run.ID.String() == v.Param("run") })
	if chosen < 0 {
		chosen = len(v.Runs) - 1
	}
	output, err := c.Output(ctx, client.Output{ID: projections.Ref(v.Runs[chosen].ID.String()), Tail: shownOutput})
	v.Output = &output
	return err
}
