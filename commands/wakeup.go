package commands

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

// WakeupLabel marks a task that an agent left for itself.
const WakeupLabel = "wakeup"

// The delay of a wake-up is clamped to these, in seconds.
const minWakeup, maxWakeup = 60, 3600

// Wakeup makes a task for the caller that becomes ready after a delay.
type Wakeup struct {
	DelaySeconds int    `json:"delaySeconds,omitempty"`
	Prompt       string `json:"prompt,omitempty"`
	Reason       string `json:"reason,omitempty"`
	// Stop instead deletes the caller's wake-ups that it has not started.
	Stop bool `json:"stop,omitempty"`
}

// Woken describes a wake-up, or the ones that were stopped.
type Woken struct {
	Task                events.TaskID   `json:"task,omitempty"`
	ScheduledFor        events.Time     `json:"scheduledFor,omitempty"`
	ClampedDelaySeconds int             `json:"clampedDelaySeconds,omitempty"`
	WasClamped          bool            `json:"wasClamped"`
	Stopped             []events.TaskID `json:"stopped,omitempty"`
}

func (c Wakeup) delay() int { return min(max(c.DelaySeconds, minWakeup), maxWakeup) }

// Decide implements Command.
func (c Wakeup) Decide(d *Draft) error {
	if c.Stop {
		for _, task := range slices.Collect(d.List().OwnedBy(d.Actor, projections.Pending)) {
			if slices.Contains(task.Labels, WakeupLabel) {
				if err := (Delete{}).remove(d, task); err != nil {
					return err
				}
			}
		}
		return nil
	}
	var check checker
	text := check.required("prompt", cmp.Or(c.Prompt, c.Reason))
	if c.Prompt != "" && strings.TrimSpace(c.Reason) != "" {
		text += "\n\nReason: " + c.Reason
	}
	create := taskFrom(check.text("prompt", text), WakeupLabel)
	create.Owner, create.NotBefore = d.Actor, &When{After: events.Duration(time.Duration(c.delay()) * time.Second)}
	if check.err != nil {
		return check.err
	}
	return create.Decide(d)
}

// Reply says when the task becomes ready.
func (c Wakeup) Reply(o Outcome) (woken Woken, err error) {
	for _, e := range o.Events {
		if created, ok := e.Data.(*events.Created); ok {
			return Woken{
				Task:                e.Task,
				ScheduledFor:        created.NotBefore,
				ClampedDelaySeconds: c.delay(),
				WasClamped:          c.delay() != c.DelaySeconds,
			}, nil
		}
		woken.Stopped = append(woken.Stopped, e.Task)
	}
	return woken, nil
}
