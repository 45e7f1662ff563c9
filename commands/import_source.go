package commands

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/secrets"
	"github.com/taskledger/taskledger/projections"
)

// SourceProbe describes a file that is about to be imported. Two files that
// both have a task "1" may be two versions of one list, or two lists.
type SourceProbe struct {
	// Format is the kind of file, and Place stands for its path.
	Format string `json:"format"`
	Place  string `json:"place,omitempty"`
	// Subjects holds the subjects of some of its tasks, by key.
	Subjects map[string]string `json:"subjects,omitempty"`
	// Created holds when they were made, where the format tells.
	Created map[string]events.Time `json:"created,omitempty"`
	// Distinct says that the format's keys seldom repeat between projects.
	Distinct bool `json:"distinct,omitempty"`
	// Conversation, for tool calls, stands in for all of these but Format.
	Conversation *Conversation `json:"conversation,omitempty"`
}

// Conversation tells whose tool calls these are. Either field is enough: a
// subagent's transcript has its parent's session, and a resumed one can have a
// new session but the same first call.
type Conversation struct {
	// Session and Opening are digests. Calls that are mirrored live have no Opening.
	Session string `json:"session,omitempty"`
	Opening string `json:"opening,omitempty"`
}

// Source is the source of an Import, as a list knows it.
type Source struct {
	Name string `json:"name"`
	// Version is that of the last Import that recorded anything.
	Version string `json:"version,omitempty"`
	// Open holds its unfinished tasks, by ID.
	Open []SourceTask `json:"open"`
}

// SourceTask is an unfinished task that came from a source.
type SourceTask struct {
	ID         events.TaskID `json:"id"`
	Key        string        `json:"key"`
	ExternalID string        `json:"externalId,omitempty"`
	// Claimed says that Owner, if any, holds a claim that came from the source.
	Claimed bool   `json:"claimed,omitempty"`
	Owner   string `json:"owner,omitempty"`
}

// Find returns the source that the file continues: the same conversation, the
// one at the same place, or the one whose tasks it shares. Else the source is new.
func (p SourceProbe) Find(list *projections.List) Source {
	source := Source{Name: p.continued(list)}
	source.Version = list.Mark(versionKey(source.Name))
	for key, value := range list.Marks(taskKey(source.Name, "")) {
		if task := list.Task(markedTask(value)); task != nil && task.Status.Open() {
			open := SourceTask{ID: task.ID, Key: key, ExternalID: task.ExternalID}
			if task.Status == projections.InProgress && task.Token == readMark(value).claim {
				open.Claimed, open.Owner = true, task.Owner
			}
			source.Open = append(source.Open, open)
		}
	}
	slices.SortFunc(source.Open, func(a, b SourceTask) int { return cmp.Compare(a.ID, b.ID) })
	return source
}

// fewShared is how many distinct keys must clash to show another project.
const fewShared = 3

func (p SourceProbe) continued(list *projections.List) string {
	family := p.Format + ":"
	if p.Conversation != nil {
		return family + p.Conversation.place(list, family)
	}
	name, best := family+p.Place, -1
	if list.Mark(sourceKey(name)) != "" {
		return name
	}
	for place := range list.Marks(sourceKey(family)) {
		if alike, same := p.compare(list, family+place); same && alike > best {
			name, best = family+place, alike
		}
	}
	return name
}

// place gives the conversation's place among the sources of its family. A mirror
// has none, and takes in every new conversation: its list is one list of the host's,
// which several sessions may share.
func (c Conversation) place(list *projections.List, family string) string {
	found := c.Session + "+" + c.Opening
	if c.Opening == "" || list.Mark(sourceKey(family)) != "" {
		found = ""
	}
	for place := range list.Marks(sourceKey(family)) {
		switch session, opening, _ := strings.Cut(place, "+"); {
		case opening == c.Opening && opening != "":
			return place
		case session == c.Session && session != "":
			found = place
		}
	}
	return found
}

// compare counts the tasks that a source has under the same key and subject.
// It is the file's source if they are half of the shorter of the two or, where
// keys are distinct, unless the keys that they share seem to be other tasks'.
func (p SourceProbe) compare(list *projections.List, source string) (alike int, same bool) {
	renamed, others := 0, 0
	for key, subject := range p.Subjects {
		m := readMark(list.Mark(taskKey(source, key)))
		switch task := list.Task(m.id); {
		case task == nil:
		case m.said("subject", subject), m.said("subject", secrets.Mask(subject)),
			m.redacted("subject") && redactedFrom(task.Subject, subject):
			alike++
		case cmp.Or(p.Created[key], task.CreatedAt) != task.CreatedAt:
			others++
		default:
			renamed++
		}
	}
	if p.Distinct {
		return alike, others <= alike && (alike > 0 || renamed < fewShared)
	}
	shorter := 0
	for range list.Marks(taskKey(source, "")) {
		shorter++
		if shorter >= len(p.Subjects) {
			break
		}
	}
	return alike, alike > 0 && 2*alike >= shorter
}
