package replay

import (
	"hash/fnv"
	"slices"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
)

// maxNamesakes bounds the older tasks with which a new one is compared, so that one
// agent can make any number with the same subject.
const maxNamesakes = 16

// maker is who created a task. Digests stand for the names, since every unfinished task has one.
type maker struct{ Actor, Session uint32 }

func digest(text string) uint32 {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(text)) // a hash never fails
	return hash.Sum32()
}

// nameKey sorts the tasks that have one subject and parent together, oldest first.
func nameKey(parent events.TaskID, subject string, id events.TaskID) uint64 {
	return uint64(digest(subject)+uint32(parent))<<32 | uint64(id)
}

func (k clerk) checkNamesakes(data *events.Created) {
	key, by := nameKey(data.Parent, data.Subject, k.e.Task), maker{digest(k.e.Actor), digest(k.e.Session)}
	k.makers.Set(key, by)
	if data.RedoOf != 0 || k.e.OccurredAt != 0 || repeatsByNature(data.Labels) {
		return
	}
	seen := 0
	k.makers.Ascend(key>>32<<32, func(olderKey uint64, olderBy maker) bool {
		seen++
		if olderKey == key || seen > maxNamesakes {
			return false
		}
		if olderBy == by {
			return true
		}
		older := k.list.Task(events.TaskID(olderKey))
		if older.Subject != data.Subject || older.Parent != data.Parent || repeatsByNature(older.Labels) {
			return true
		}
		k.note(Duplicate, clue{Other: older.ID})
		return false
	})
}

// repeatsByNature reports whether a task serves the agent that made it, so that
// another's with the same words is other work.
func repeatsByNature(labels []string) bool {
	return slices.Contains(labels, commands.QuestionLabel) || slices.Contains(labels, commands.WakeupLabel)
}

func (k clerk) checkRename(data *events.Updated) {
	subject, parent := k.task.Subject, k.task.Parent
	if data.Subject != nil {
		subject = *data.Subject
	}
	if data.Parent != nil {
		parent = *data.Parent
	}
	if subject == k.task.Subject && parent == k.task.Parent {
		return
	}
	if by, known := k.makers.Delete(nameKey(k.task.Parent, k.task.Subject, k.e.Task)); known {
		k.makers.Set(nameKey(parent, subject, k.e.Task), by)
	}
	k.settleIf(func(clue) bool { return true }, Duplicate)
}
