package client

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/thlib/go-timezone-local/tzlocal"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// Schedule has a task made at each tick. The default zone is this machine's.
func (c *Client) Schedule(ctx context.Context, schedule commands.Schedule) (_ projections.Schedule, err error) {
	if schedule.Zone == "" {
		schedule.Zone, err = localZone()
		if err != nil && !strings.Contains(schedule.Cron, "@every") {
			return projections.Schedule{}, err
		}
	}
	return call(ctx, c, api.Schedule, schedule)
}

// Unschedule ends a schedule.
func (c *Client) Unschedule(ctx context.Context, unschedule commands.Unschedule) (commands.Unscheduled, error) {
	return call(ctx, c, api.Unschedule, unschedule)
}

// Schedules returns the list's schedules.
func (c *Client) Schedules(ctx context.Context) (replay.Jobs, error) {
	return call(ctx, c, api.Schedules, replay.Schedules{})
}

// Wakeup makes a task for the caller that becomes ready after a delay.
func (c *Client) Wakeup(ctx context.Context, wakeup commands.Wakeup) (commands.Woken, error) {
	return call(ctx, c, api.Wakeup, wakeup)
}

// localZone finds the name of this machine's zone, which Go knows only as "Local".
func localZone() (string, error) {
	name, set := os.LookupEnv("TZ")
	if !set {
		name, _ = tzlocal.LocalTZ()
	}
	if _, inDatabase, ok := strings.Cut(name, "zoneinfo/"); ok {
		name = inDatabase
	}
	name = strings.TrimPrefix(name, ":")
	if name != "" && !strings.HasPrefix(name, "/") {
		return name, nil
	}
	now := time.Now()
	if _, changes := now.ZoneBounds(); changes.IsZero() && now.Format("-0700") == "+0000" {
		return "UTC", nil
	}
	return "", commands.Invalid.Errorf("this machine's time zone has no name that can be recorded").
		WithHint("Give the schedule a zone, or set TZ to one, such as Europe/Berlin.")
}
