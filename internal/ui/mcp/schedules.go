package mcp

import (
	"cmp"
	"context"
	"fmt"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/projections"
)

func (c *connection) scheduleTools() []tool {
	return []tool{
		{
			name: "CronCreate", run: typed(c.schedule),
			params: []param{
				{
					name:     "cron",
					kind:     aString,
					required: true,
					about:    `Five fields, such as "30 9 * * 1-5", or "@every 2h"`,
				},
				{name: "prompt", kind: aString, required: true, about: "The text of each task"},
				{
					name: "zone", kind: aString, aliases: []string{"timezone"},
					about: "Such as Europe/Berlin; default local",
				},
				{name: "recurring", kind: aBoolean, about: "false for the next tick only; default true"},
				{name: "durable", kind: aBoolean, about: "Has no effect: every schedule outlasts the session"},
			},
			about: "Have a task created from a prompt at each tick of a schedule, for any agent to claim. " +
				"A tick is skipped while the last one's task is unfinished. A recurring schedule ends after 30 days.",
		},
		{
			name: "CronList", readOnly: true, run: typed(c.schedules),
			about: "List the schedules, with their IDs and next ticks.",
		},
		{
			name:        "CronDelete",
			destructive: true,
			run:         typed(c.unschedule),
			params: []param{
				{
					name:     "id",
					kind:     aString,
					required: true,
					aliases:  []string{"jobId", "scheduleId"},
					about:    "From CronCreate or CronList",
				},
			},
			about: "End a schedule. The tasks that it has made stay.",
		},
		{
			name: "ScheduleWakeup", run: typed(c.wakeup),
			params: []param{
				{name: "delaySeconds", kind: aNumber, about: "60 to 3600"},
				{name: "prompt", kind: aString, about: "What to do then"},
				{name: "reason", kind: aString, about: "Why it has to wait"},
				{name: "stop", kind: aBoolean, about: "Instead, delete your wake-ups that you have not started"},
			},
			about: "Leave yourself a task that becomes ready after a delay, such as to look at a slow " +
				"build. It does not interrupt you or start a session: TaskClaim gives it to you once it is due.",
		},
	}
}

type cronArgs struct {
	Cron      string `json:"cron"`
	Prompt    string `json:"prompt"`
	Zone      string `json:"zone"`
	Recurring *bool  `json:"recurring"`
	Durable   bool   `json:"durable"`
}

func scheduleLine(job *projections.Schedule) string {
	ending := "once"
	if job.Recurring && job.ExpiresAt != 0 {
		ending = "recurring until " + render.Time(job.ExpiresAt)
	} else if job.Recurring {
		ending = "recurring"
	}
	line := fmt.Sprintf("%s (%s, %s; %s; next at %s) %s",
		job.ID, job.Cron, job.Zone, ending, render.Time(job.NextFireAt), job.Prompt)
	return render.Cut(render.Line(line), 400)
}

func (c *connection) schedule(ctx context.Context, args cronArgs) (string, error) {
	job, err := c.ledger.Schedule(ctx, commands.Schedule{
		Cron: args.Cron, Zone: args.Zone, Prompt: args.Prompt, Once: args.Recurring != nil && !*args.Recurring,
	})
	return "Scheduled " + scheduleLine(&job), err
}

func (c *connection) schedules(ctx context.Context, _ struct{}) (string, error) {
	jobs, err := c.ledger.Schedules(ctx)
	var lines []string
	for _, job := range jobs.Jobs {
		lines = append(lines, scheduleLine(job))
	}
	return cmp.Or(listing(lines, "taskledger schedule list"), "No schedules."), err
}

func (c *connection) unschedule(ctx context.Context, unschedule commands.Unschedule) (string, error) {
	ended, err := c.ledger.Unschedule(ctx, unschedule)
	return fmt.Sprintf("Deleted %s.", ended.ID), err
}

func (c *connection) wakeup(ctx context.Context, wakeup commands.Wakeup) (string, error) {
	woken, err := c.ledger.Wakeup(ctx, wakeup)
	if wakeup.Stop {
		return fmt.Sprintf(
			"Deleted %s.",
			cmp.Or(commands.JoinIDs(woken.Stopped, ", "), "nothing: no wake-up was waiting"),
		), err
	}
	answer := fmt.Sprintf(
		"%s becomes ready for you in %d seconds, at %s.",
		woken.Task,
		woken.ClampedDelaySeconds,
		render.Time(woken.ScheduledFor),
	)
	if woken.WasClamped {
		answer += " That is the nearest delay allowed."
	}
	return answer, err
}
