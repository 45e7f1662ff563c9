package query

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

const (
	// briefTasks bounds each group of a briefing.
	briefTasks = 12
	// briefText bounds, in characters, each long text in it.
	briefText = 1000
)

// Brief asks what an agent with no memory needs to carry on. Its cost depends on
// the number of tasks under way and of open questions, and not on the size of the list.
type Brief struct {
	// Alias is another name of the caller's, such as its MCP connection's.
	Alias string `json:"alias,omitempty"`
	// Claim is the token of the worker's claim under which the caller runs. That task
	// is then here, wherever it lies, and no other is offered.
	Claim uint64 `json:"claim,omitempty"`
}

// BriefResult is the state of a list as seen from one worktree.
type BriefResult struct {
	List string `json:"list"`
	// Version is the seq of the list's last event, or zero if it has none.
	Version uint64             `json:"version"`
	Counts  projections.Counts `json:"counts"`
	// Here holds the interrupted and running tasks whose work lies in the
	// caller's worktree, and Elsewhere the other ones.
	Here      Group `json:"here"`
	Elsewhere Group `json:"elsewhere"`
	// Ready is in ready order, and leaves out the interrupted tasks.
	Ready Group `json:"ready"`
	// Questions wait for a person's answer, and Held has the other tasks that are on hold.
	Questions Group `json:"questions"`
	Held      Group `json:"held"`
	// Suggest gives a command line the flags that lead to this list. The client sets it.
	Suggest func(line string) string `json:"-"`
	// Backup tells of the backup of a ledger that is gone. The caller's machine sets it.
	Backup string `json:"-"`
	// Unread counts the messages that wait for the caller, and Newest is the start
	// of the last of them.
	Unread int                  `json:"unread"`
	Newest *projections.Message `json:"newest,omitempty"`
}

// Group is the first few tasks of a kind, and the number of all.
type Group struct {
	Tasks []Glance `json:"tasks"`
	Total int      `json:"total"`
}

// Glance is a task with the start of its description and of its last note.
type Glance struct {
	projections.Row
	Description string            `json:"description,omitempty"`
	LastNote    *projections.Note `json:"lastNote,omitempty"`
	// Holder is set where an owner's name does not say whose a task in progress is.
	Holder Holder `json:"holder,omitempty"`
	// Process is that of the MCP connection which holds it.
	Process *events.Process `json:"process,omitempty"`
}

// Answer implements replay.Query.
func (q Brief) Answer(_ context.Context, v replay.View) (BriefResult, error) {
	list := v.List()
	b := BriefResult{List: list.Name, Version: list.Changed, Counts: list.Counts()}
	b.Ready.Total = b.Counts.Ready
	names := slices.Compact([]string{v.Agent, cmp.Or(q.Alias, v.Agent)})
	// The caller's own tasks come first, so that a crowd cannot push them out.
	for _, own := range []bool{true, false} {
		for _, tasks := range []iter.Seq[*projections.Task]{
			list.Interrupted(), list.WithStatus(projections.InProgress),
		} {
			for task := range tasks {
				given := q.Claim != 0 && task.Token == q.Claim
				if own != (given || q.Claim == 0 && slices.Contains(names, task.Owner)) {
					continue
				}
				group := &b.Elsewhere
				var holder Holder
				if given || isHere(v, task, own) {
					group, holder = &b.Here, q.holderOf(task)
				}
				group.add(v, list, task, holder)
				group.Total++
				if task.Ready(v.Now) {
					b.Ready.Total--
				}
			}
		}
	}
	if q.Claim != 0 {
		b.Ready.Total = 0
	}
	for task := range list.Ready() {
		if q.Claim != 0 || !task.Interrupted && !b.Ready.add(v, list, task, "") {
			break
		}
	}
	b.addHeld(v, list)
	for _, name := range names {
		b.countMail(v.State.Mail.Unread(name))
	}
	return b, nil
}

// RewriteCommands keeps the way to the caller's list, for the commands of the brief's text.
func (b *BriefResult) RewriteCommands(rewrite func(string) string) { b.Suggest = rewrite }

func (b *BriefResult) addHeld(v replay.View, list *projections.List) {
	questions := projections.Filter{Label: commands.QuestionLabel, Status: projections.Pending}
	b.Held.Total = list.CountHeld()
	for task := range list.Select(questions, 0, v.Now) {
		b.Questions.add(v, list, task, "")
		b.Questions.Total++
		if task.Held {
			b.Held.Total--
		}
	}
	for task := range list.OnHold() {
		if !commands.IsQuestion(task) && !b.Held.add(v, list, task, "") {
			break
		}
	}
}

func (b *BriefResult) countMail(unread iter.Seq[*projections.Message]) {
	for message := range unread {
		b.Unread++
		if b.Newest == nil || message.ID > b.Newest.ID {
			b.Newest = message
		}
	}
	if b.Newest != nil {
		b.Newest = new(*b.Newest)
		b.Newest.Text = phrase.Clip(b.Newest.Text, briefText)
	}
}

// isHere goes by where a task's work lies or, if that is unknown, by its owner.
func isHere(v replay.View, task *projections.Task, own bool) bool {
	origin := task.LeftAt
	if task.Claim != nil {
		origin = task.Claim.Origin
	}
	if origin == nil || v.Origin == nil {
		return own
	}
	return origin.Host == v.Origin.Host && origin.Worktree == v.Origin.Worktree
}

// add reports whether the group had room.
func (g *Group) add(v replay.View, list *projections.List, task *projections.Task, holder Holder) bool {
	if len(g.Tasks) == briefTasks {
		return false
	}
	glance := Glance{
		Row:         list.Row(task, v.Clock),
		Description: phrase.Clip(task.Description, briefText),
		Holder:      holder,
	}
	if holder == AConnection {
		glance.Process = task.Claim.Process
	}
	if note, ok := task.LastNote(); ok {
		note.Text = phrase.Clip(note.Text, briefText)
		glance.LastNote = &note
	}
	g.Tasks = append(g.Tasks, glance)
	return true
}
