package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// historySize is how many events one TaskHistory call looks at.
const historySize = 40

func taskParam(required bool, about string) param {
	return param{name: "taskId", kind: aString, required: required, aliases: []string{"id", "task"}, about: about}
}

func statusParam(about string) param {
	return param{
		name:  "status",
		kind:  aString,
		oneOf: []string{"pending", "in_progress", "completed", "deleted"},
		about: about,
	}
}

func (c *connection) readingTools() []tool {
	more := param{name: "cursor", kind: aString, about: "From the last line of an answer that had more"}
	return []tool{
		{
			name:     "TaskGet",
			readOnly: true,
			run:      typed(c.get),
			params:   []param{taskParam(true, `Such as "task_003" or "3"`), more},
			about: "Read one task in full, with its notes and result. Do so before you rewrite it, since others " +
				"may have " +
				`changed it, and before you resume it, since its notes say how far the work got.`,
		},
		{
			name: "TaskList", readOnly: true, run: typed(c.list),
			params: []param{
				statusParam(""),
				{name: "ready", kind: aBoolean, about: "Only tasks that can be started now, best first"},
				{name: "blocked", kind: aBoolean, about: "Only pending tasks that cannot"},
				{name: "owner", kind: aString},
				{name: "label", kind: aString},
				{name: "parent", kind: aString, about: "Only this task's children"},
				{
					name:    "search",
					kind:    aString,
					aliases: []string{"query"},
					about:   "Text in the subject or description",
				},
				{name: "limit", kind: aNumber},
				more,
			},
			about: "List the tasks: interrupted, in progress, pending, completed. " +
				"Call it when you begin, after a compaction, and whenever you have lost track.\n\n" +
				"An interrupted task is half done: if it is kept for you, resume it first. Otherwise take the first " +
				"ready one, by priority and ID. A task under another name, or that someone else has, is not yours.",
		},
		{
			name:     "TaskHistory",
			readOnly: true,
			run:      typed(c.history),
			params:   []param{taskParam(false, "Leave out for the whole list"), more},
			about: `Show who did what and when, to one task or to the whole list; the latest events, oldest first. ` +
				`Use it to learn why a task changed, vanished or came back, and what earlier attempts did.`,
		},
	}
}

// cursor is a number that a model only hands back.
type cursor uint64

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *cursor) UnmarshalText(given []byte) error {
	n, err := strconv.ParseUint(cmp.Or(string(given), "0"), 10, 63)
	*c = cursor(n)
	if err != nil {
		return fmt.Errorf("%.40q is not a cursor: copy it from the last line of the answer before", given)
	}
	return nil
}

type taskArgs struct {
	ID     projections.Ref `json:"taskId"`
	Cursor cursor          `json:"cursor"`
}

func (c *connection) get(ctx context.Context, args taskArgs) (string, error) {
	task, err := c.ledger.Get(ctx, replay.Get{ID: args.ID})
	if err != nil {
		return "", err
	}
	// A later page may be of a newer text than the model has read the start of.
	if args.Cursor == 0 {
		c.shown.both(task.ID, task.Subject, task.Description)
	}
	return part(task.ID, whole(&task), int(args.Cursor), maxBody), nil
}

type listArgs struct {
	projections.Filter
	Limit  int    `json:"limit"`
	Cursor cursor `json:"cursor"`
}

func (c *connection) list(ctx context.Context, args listArgs) (string, error) {
	page, err := client.Query(ctx, c.ledger, query.Agenda{Filter: args.Filter, After: query.Place(args.Cursor)})
	if err != nil {
		return "", err
	}
	head := fmt.Sprintf("%s. You are %s.\n", render.Progress(page.Counts), render.Cut(c.ledger.Options().Agent, 100))
	if c.worker != nil {
		head = fmt.Sprintf("%s. Your only task is %s.\n", render.Progress(page.Counts), c.worker.Task)
	}
	switch {
	case len(page.Items) == 0 && page.Counts.Total == 0:
		return "No tasks. Add some with TaskCreate or TaskPlan.", nil
	case len(page.Items) == 0:
		return head + "No task matches.", nil
	}
	remarks, err := c.holderRemarks(ctx, page.Counts)
	if err != nil {
		return "", err
	}
	lines := make([]string, min(len(page.Items), cmp.Or(args.Limit, len(page.Items))))
	for i := range lines {
		lines[i] = render.Entry(&page.Items[i].Row, maxSubject) + remarks[page.Items[i].Claim]
	}
	body, n := fit(lines)
	for _, item := range page.Items[:n] {
		c.shown.subject(item.ID, item.Subject)
	}
	if page.More || n < len(page.Items) {
		body += fmt.Sprintf("\nMore: call TaskList with the same filters and cursor \"%d\".", page.Items[n-1].Place)
	}
	return head + body, nil
}

func (c *connection) history(ctx context.Context, args taskArgs) (string, error) {
	// One event beyond a page tells whether there are earlier ones.
	query := replay.History{ID: args.ID, Last: historySize + 1}
	if args.Cursor != 0 {
		query.Until = &replay.Point{Seq: uint64(args.Cursor)}
	}
	var lines []string
	var seqs []uint64
	for record, err := range c.ledger.History(ctx, query) {
		if err != nil {
			return "", err
		}
		line := fmt.Sprintf(
			"%d %s %s %s",
			record.Seq,
			render.Time(record.When()),
			record.Who(),
			replay.Describe(&record.Event),
		)
		lines, seqs = append(lines, render.Cut(render.Line(line), 500)), append(seqs, record.Seq)
	}
	slices.Reverse(lines)
	_, n := fit(lines[:min(len(lines), historySize)])
	slices.Reverse(lines)
	body, _ := fit(lines[len(lines)-n:])
	if n < len(lines) {
		body += fmt.Sprintf("\nEarlier events: call TaskHistory again with cursor \"%d\".", seqs[len(seqs)-n-1])
	}
	return cmp.Or(body, "Nothing has happened yet."), nil
}
