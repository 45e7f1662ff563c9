package projections

import (
	"iter"
	"slices"
	"strings"

	"github.com/taskledger/taskledger/events"
)

// Mark returns what imports last recorded under key, or "".
func (l *List) Mark(key string) string {
	value, _ := l.marks.Get(key)
	return value
}

// Marks yields the marks whose keys have a prefix, by key and without it.
func (l *List) Marks(prefix string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		l.marks.Ascend(prefix, func(key, value string) bool {
			rest, within := strings.CutPrefix(key, prefix)
			return within && yield(rest, value)
		})
	}
}

func (l *List) applyMarked(marked *events.Marked) {
	for key, value := range marked.Marks {
		if len(value) == 0 {
			l.marks.Delete(key)
		} else {
			l.marks.Set(key, string(value))
		}
	}
	l.setArriving(marked.Arriving, true)
	l.setArriving(marked.Arrived, false)
}

func (l *List) setArriving(ids []events.TaskID, arriving bool) {
	for _, id := range ids {
		if current := l.Task(id); current != nil {
			task := *current
			task.Arriving = arriving
			l.put(&task)
		}
	}
}

// Unended is the tasks from First to Last that one command has made.
type Unended struct {
	Command     string
	First, Last events.TaskID
}

// followCommand keeps Unended up. Forks share the slice, so it is never changed in place.
func (l *List) followCommand(e *events.Event) {
	last := len(l.Unended) - 1
	begun := last >= 0 && l.Unended[last].Command == e.Command
	switch {
	case e.Last && begun:
		l.Unended = slices.Clip(l.Unended[:last])
	case e.Last || e.Command == "" || e.Type != events.TaskCreated:
	case begun:
		l.Unended = append(l.Unended[:last:last], Unended{e.Command, l.Unended[last].First, e.Task})
	default:
		l.Unended = append(slices.Clip(l.Unended), Unended{e.Command, e.Task, e.Task})
	}
}

// Strays yields the tasks of the commands whose end a repair has lost. An import says
// only at its end where its tasks came from.
func (l *List) Strays() iter.Seq[*Task] {
	return func(yield func(*Task) bool) {
		for _, made := range l.Unended {
			for task := range l.tasksAfter(made.First - 1) {
				if task.ID > made.Last {
					break
				}
				if !yield(task) {
					return
				}
			}
		}
	}
}
