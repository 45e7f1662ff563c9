package web

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/projections"
)

// mostCards is the most that a column is opened to. Past it, a filter serves better.
const mostCards = 480

type boardView struct {
	*frame
	Counts    projections.Counts
	Columns   []column
	Questions []question
	Filtered  bool
	// Owners and Labels are those on the cards, as suggestions for the filter.
	Owners, Labels []string
}

type column struct {
	query.Column
	Stage, Name, Empty string
}

// Rest counts the tasks that have no card.
func (c column) Rest() int { return c.Total - len(c.Cards) }

// More is the limit that shows more of the column, or "" if it is at the most.
func (c column) More() string {
	if len(c.Cards) >= mostCards {
		return ""
	}
	return strconv.Itoa(min(4*len(c.Cards), mostCards))
}

// question is a task that waits for a person's answer.
type question struct {
	*frame
	Task    *projections.View
	Options []string
}

// Approval reports whether the question takes a yes or a no.
func (q question) Approval() bool { return commands.AsksApproval(q.Task.Labels) }

func questionOf(f *frame, task *projections.View) question {
	var metadata struct{ Options []string }
	_ = json.Unmarshal(task.Metadata, &metadata) // without options, the answer is typed
	return question{f, task, metadata.Options}
}

func loadBoard(ctx context.Context, r request) (_ any, err error) {
	param := func(name string) string { return strings.TrimSpace(r.Param(name)) }
	query := query.Board{Search: param("search"), Owner: param("owner"), Label: param("label"), At: r.At}
	if limit := param("limit"); limit != "" {
		if query.Limit, err = strconv.Atoi(limit); err != nil {
			return nil, commands.Invalid.Errorf("the limit %.80q is not a number", limit).
				WithHint("Correct it in the address.")
		}
	}
	board, err := client.Query(ctx, r.client, query)
	if err != nil {
		return nil, err
	}
	view := boardView{frame: r.frame, Counts: board.Counts, Filtered: query.Search+query.Owner+query.Label != "",
		Columns: []column{
			{board.Blocked, "blocked", "Blocked", "Nothing is waiting."},
			{board.Ready, "ready", "Ready", "Nothing to pick up."},
			{board.InProgress, "active", "In progress", "No agent is at work."},
			{board.Done, "done", "Done", "Nothing is finished yet."},
		}}
	for i := range board.Questions {
		view.Questions = append(view.Questions, questionOf(r.frame, &board.Questions[i]))
	}
	for _, column := range view.Columns {
		for _, card := range column.Cards {
			view.Owners, view.Labels = append(view.Owners, card.Owner), append(view.Labels, card.Labels...)
		}
	}
	view.Owners, view.Labels = distinct(view.Owners), distinct(view.Labels)
	r.Title = "Board"
	return view, nil
}

func distinct(names []string) []string {
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}
