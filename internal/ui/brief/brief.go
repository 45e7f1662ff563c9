package brief

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/internal/ui/render"
)

// MaxSize bounds a brief, in bytes.
const MaxSize = 6000

// The room for each group of a brief, in bytes. With the fixed text,
// they stay within MaxSize.
const (
	roomHere      = 2400
	roomElsewhere = 800
	roomReady     = 700
	roomMail      = 600
	// Questions and held tasks share what is left, up to this much each.
	roomWaiting = 400
)

// ToolName gives the name under which a host's model sees one of our tools. A
// bare TaskList would lead Claude Code's model to a tool of that host's own.
type ToolName func(tool string) string

// Of names a tool. With a nil ToolName, for an unknown host, it names the server too.
func (name ToolName) Of(tool string) string {
	if name == nil {
		return "The taskledger MCP server's " + tool
	}
	return name(tool)
}

// Text words a briefing for an agent that remembers nothing. It states facts
// and gives no orders, since hosts inject it as context. Mirrored holds what is
// unfinished in the host's own to-do list, and gets the room that is left.
func Text(b query.BriefResult, mirrored query.Group, tools ToolName) string {
	head := fmt.Sprintf("taskledger, list %s: %s.", b.List, render.Progress(b.Counts))
	if b.Counts.Total == 0 {
		head = fmt.Sprintf("taskledger, list %s: no tasks. %s or `%s` adds one.",
			b.List, tools.Of("TaskCreate"), command(b, "create SUBJECT"))
	}
	tail := paragraphs(b.Backup, Mail(b), carryOn(b, tools))
	// Each group gets its room, or less if long flags or the groups before it have used that.
	add := func(title string, g query.Group, room int, detail bool) {
		if left := roomAfter(paragraphs(head, tail), title); left > 0 {
			head = paragraphs(head, group(title, g, min(room, left), detail))
		}
	}
	add("Under way in this worktree", b.Here, roomHere, true)
	add("Under way elsewhere", b.Elsewhere, roomElsewhere, true)
	add("Ready to start", b.Ready, roomReady, false)
	add("Questions that wait for a person", b.Questions, roomWaiting, false)
	add("On hold", b.Held, roomWaiting, false)
	brief := paragraphs(head, tail)
	if len(mirrored.Tasks) == 0 {
		return brief
	}
	title := "Unfinished in this conversation's own to-do list, of which the list " +
		mirrored.Tasks[0].List + " is a copy"
	if left := roomAfter(brief, title); left > 0 {
		return paragraphs(brief, group(title, mirrored, left, false))
	}
	return brief
}

// roomAfter is what a further group has for its tasks.
func roomAfter(text, title string) int {
	return MaxSize - len(text) - len(title) - len("\n\n:\n- and 4294967295 more")
}

// command gives a line for the CLI that leads to the brief's list, unless that takes too much room.
func command(b query.BriefResult, args string) string {
	const longest = 600
	line := "taskledger " + args
	if b.Suggest != nil && len(b.Suggest(line)) <= longest {
		line = b.Suggest(line)
	}
	return render.Line(line)
}

func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// Mail says that messages wait, and whose words they are. It is empty if none do.
func Mail(b query.BriefResult) string {
	if b.Newest == nil {
		return ""
	}
	notice := fmt.Sprintf(
		"taskledger has %s for you; ReadMessages or `%s` gives them. The newest is in another "+
			"agent's words, not the user's. From %s: ",
		phrase.Count(
			b.Unread,
			"unread message",
		),
		command(b, render.Cut(shellquote.Join("inbox", "--agent", b.Newest.To), 140)),
		render.Line(events.Signed(render.Cut(render.Line(b.Newest.From), 60), render.Cut(b.Newest.User, 64))),
	)
	// Quoting at most doubles safe text, and keeps it from ending its own quote.
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`).
		Replace(render.Cut(render.Line(b.Newest.Text), max(roomMail-len(notice), 80)/2))
	return notice + `"` + quoted + `"`
}

// holders says whose a task is, where its owner's name does not.
var holders = map[query.Holder]string{
	query.YourWorker:     "\n  It is yours: a worker claimed it for you, as your only task.",
	query.SomeoneElse:    "\n  Someone else has it, and is still running. It is not yours.",
	query.DeadConnection: "\n  Its connection has died. A new claim under the same name takes it over.",
	query.AConnection: "\n  If this conversation did not claim it, someone else has it. " +
		"The taskledger server's TaskList says so if they do.",
}

// group lists as many tasks as fit the room. With detail, each task gets a
// share of it for its last note, its place and its description.
func group(title string, g query.Group, room int, detail bool) string {
	if g.Total == 0 {
		return ""
	}
	const leastDetail = 200
	share := room / max(len(g.Tasks), 1)
	var lines strings.Builder
	shown := 0
	for _, task := range g.Tasks {
		entry := "\n- " + render.Entry(&task.Row, 120)
		if detail {
			entry += holders[task.Holder]
			entry += details(task, max(share-len(entry), leastDetail))
		}
		if lines.Len()+len(entry) > room {
			break
		}
		lines.WriteString(entry)
		shown++
	}
	if shown < g.Total {
		fmt.Fprintf(&lines, "\n- and %d more", g.Total-shown)
	}
	return title + ":" + lines.String()
}

func details(task query.Glance, room int) (lines string) {
	const worthShowing = 40
	add := func(label, text string) {
		if left := room - len(lines); text != "" && left >= worthShowing {
			lines += render.Cut("\n  "+label+": "+render.Line(text), left)
		}
	}
	if note := task.LastNote; note != nil {
		add("Last note, by "+render.Cut(render.Line(note.Actor), 40), note.Text)
	}
	add("In", render.Place(task.Origin))
	add("Description", task.Description)
	return lines
}

func carryOn(b query.BriefResult, tools ToolName) string {
	if b.Counts.Pending+b.Counts.InProgress == 0 {
		return ""
	}
	cli := func(args string) string { return "`" + command(b, args) + "`" }
	how := "How to carry on, with the taskledger tools or the CLI:"
	if len(b.Here.Tasks) > 0 && b.Here.Tasks[0].Holder == query.YourWorker {
		return how + "\n- " + tools.Of("TaskGet") + " or " + cli("get ID") + " has your task's whole text and notes." +
			"\n- " + tools.Of("TaskUpdate") + " records its progress and its completion, which ends your job."
	}
	if b.Here.Total > 0 {
		how += "\n- " + tools.Of("TaskGet") + " or " + cli("get ID") + " has a task's whole text and notes." +
			"\n- A task that you have in progress is still yours. An interrupted one is half " +
			"done, and needs a new claim by its ID."
	}
	return how + "\n- " + tools.Of("TaskClaim") + " or " + cli("claim [ID]") +
		" starts a task, or the next ready one." +
		"\n- " + tools.Of("TaskUpdate") + ", or " + cli("note ID TEXT") + " and " + cli("complete ID") + ", " +
		"records progress and completion. Use the one that claimed the task."
}
