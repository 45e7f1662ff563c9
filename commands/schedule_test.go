package commands_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

func at(t *testing.T, text string) (moment events.Time) {
	t.Helper()
	if err := moment.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return moment
}

// ticks follows a schedule from a time on, completing each task that it makes.
func ticks(t *testing.T, from, zone, line string, n int) (times []string) {
	s := given(t)
	s.env.Now = at(t, from)
	s.when("ann", commands.Schedule{Cron: line, Zone: zone, Prompt: "p"}).ok()
	for range n {
		s.env.Now = s.state.Schedules.Get(1).NextFireAt
		times = append(times, s.env.Now.String())
		s.when("taskledger", commands.Tick{Schedule: 1}).ok().when("ann", commands.Claim{}).ok()
		s.when("ann", commands.Complete{ID: projections.Ref(s.last.Events[0].Task.String())}).ok()
	}
	return times
}

func TestTicks(t *testing.T) {
	for _, c := range []struct{ name, from, zone, line, want string }{
		{"a skipped time comes as the clocks jump", "2027-03-13T00:00:00Z", "America/New_York", "30 2 * * *",
			"2027-03-13T07:30:00Z 2027-03-14T07:00:00Z 2027-03-15T06:30:00Z"},
		{"east of Greenwich too", "2027-03-27T00:00:00Z", "Europe/Berlin", "30 2 * * *",
			"2027-03-27T01:30:00Z 2027-03-28T01:00:00Z 2027-03-29T00:30:00Z"},
		{"a repeated time comes once", "2027-11-06T00:00:00Z", "America/New_York", "30 1 * * *",
			"2027-11-06T05:30:00Z 2027-11-07T05:30:00Z 2027-11-08T06:30:00Z"},
		{"later on the day of a change", "2027-10-30T08:00:00Z", "Europe/Berlin", "0 9 * * *",
			"2027-10-31T08:00:00Z 2027-11-01T08:00:00Z"},
		{"an hourly line follows elapsed time", "2027-11-07T04:40:00Z", "America/New_York", "30 * * * *",
			"2027-11-07T05:30:00Z 2027-11-07T06:30:00Z 2027-11-07T07:30:00Z"},
		{"7 is Sunday", "2027-01-02T10:00:00Z", "UTC", "0 9 * * 6-7", "2027-01-03T09:00:00Z 2027-01-09T09:00:00Z"},
		{"a step can reach 7", "2027-01-01T10:00:00Z", "UTC", "0 9 * * 1-7/2",
			"2027-01-03T09:00:00Z 2027-01-04T09:00:00Z 2027-01-06T09:00:00Z 2027-01-08T09:00:00Z"},
		{"or miss it", "2027-01-02T10:00:00Z", "UTC", "0 9 * * tue-sun/2", "2027-01-05T09:00:00Z"},
		{"a day field with * needs the other too", "2027-01-02T10:00:00Z", "UTC", "0 9 */2 * 1",
			"2027-01-11T09:00:00Z 2027-01-25T09:00:00Z"},
		{"otherwise either will do", "2027-01-02T10:00:00Z", "UTC", "0 9 1-31/2 * 1",
			"2027-01-03T09:00:00Z 2027-01-04T09:00:00Z"},
		{"an interval", "2027-01-02T10:00:07Z", "UTC", "@every 1d", "2027-01-03T10:00:07Z 2027-01-04T10:00:07Z"},
	} {
		want := strings.Fields(c.want)
		if got := ticks(t, c.from, c.zone, c.line, len(want)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", c.name, got, want)
		}
	}
}

func TestAScheduleOfFormat1KeepsItsDays(t *testing.T) {
	s := given(t, fact{0, &events.Scheduled{Schedule: 1, Cron: "0 9 */2 * 1", Zone: "UTC", Prompt: "p", Next: epoch}})
	s.when("taskledger", commands.Tick{Schedule: 1}).ok()
	if next := s.state.Schedules.Get(1).NextFireAt; next != at(t, "2027-01-03T09:00:00Z") {
		t.Fatalf("its next tick is at %s", next)
	}
}

func TestABadScheduleNamesTheFieldAtFault(t *testing.T) {
	for line, fault := range map[string]string{
		"61 * * * *": "minute field", "0 24 * * *": "hour field", "0 0 0 * *": "day of month field",
		"0 0 1 13 *":     "month field",
		"0 0 * * funday": "day of week field", "* * * *": "4 fields", "TZ=UTC * * * *": "minute field",
		"0 0 30 2 *": "never",
		"@every 1ms": "interval", "@every soon": "interval", "@sometimes": "@sometimes", "": "0 fields",
	} {
		given(t).when("ann", commands.Schedule{Cron: line, Prompt: "p"}).refused(commands.Invalid, fault)
	}
	given(t).
		when("ann", commands.Schedule{Cron: "@daily", Zone: "Mars/Base", Prompt: "p"}).
		refused(commands.Invalid, "zone")
}

func FuzzCron(f *testing.F) {
	for _, line := range []string{"*/5 9-17 1,15 jan-mar mon-7", "@every 1d2h", "@hourly", "CRON_TZ=x"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		s := given(t).when("ann", commands.Schedule{Cron: line, Zone: "Europe/Berlin", Prompt: "p"})
		if s.err == nil && s.state.Schedules.Get(1).NextFireAt <= epoch {
			t.Fatalf("%q begins in the past", line)
		}
	})
}

func types(s *spec) (names string) {
	for _, e := range s.ok().last.Events {
		names += string(e.Type) + " "
	}
	return strings.TrimSpace(names)
}

func TestATickMakesOneTaskUnlessTheLastIsUnfinished(t *testing.T) {
	s := given(t).when("ann", commands.Schedule{Cron: "@every 1h", Prompt: "Triage"}).ok()
	for _, step := range []struct {
		wait    time.Duration
		command commands.Command
		want    string
	}{
		{59 * time.Minute, commands.Tick{Schedule: 1}, ""},
		{time.Minute, commands.Tick{Schedule: 1}, "task.created schedule.fired"},
		{0, commands.Tick{Schedule: 1}, ""},
		{time.Hour, commands.Tick{Schedule: 1}, "schedule.skipped"},
		{0, commands.Complete{ID: "1"}, "task.claimed task.completed"},
		{50 * time.Hour, commands.Tick{Schedule: 1}, "task.created schedule.fired"},
		{0, commands.Tick{Schedule: 1}, ""},
		{0, commands.Delete{ID: "2"}, "task.deleted"},
		{31 * 24 * time.Hour, commands.Tick{Schedule: 1}, "task.created schedule.fired schedule.ended"},
		{time.Hour, commands.Tick{Schedule: 1}, ""},
	} {
		if got := types(s.after(step.wait).when("ann", step.command)); got != step.want {
			t.Fatalf("at %s, %T gave %q, want %q", s.env.Now, step.command, got, step.want)
		}
	}
}

func TestASchedulesEnd(t *testing.T) {
	s := given(t).
		when("ann", commands.Schedule{Cron: "@hourly", Prompt: "once", Once: true}).ok().
		when("ann", commands.Schedule{Cron: "@hourly", Prompt: "for ever", Expires: &commands.When{}}).ok().
		after(400 * 24 * time.Hour)
	if got := types(
		s.when("ann", commands.Tick{Schedule: 1}),
	) + ", " + types(
		s.when("ann", commands.Tick{Schedule: 2}),
	); got !=
		"task.created schedule.fired schedule.ended, task.created schedule.fired" {
		t.Fatal(got)
	}
	s.when("bob", commands.Unschedule{ID: "sched_002"}).
		then(fact{0, &events.Unscheduled{Schedule: 2, Reason: "deleted"}}).
		when("bob", commands.Unschedule{ID: "2"}).
		then().
		when("bob", commands.Unschedule{ID: "3"}).
		refused(commands.NotFound)
}

func TestAWakeupIsATaskForTheCallerAfterAClampedDelay(t *testing.T) {
	for asked, want := range map[int]int{-1: 60, 59: 60, 600: 600, 9999: 3600} {
		wakeup := commands.Wakeup{DelaySeconds: asked, Prompt: "Check CI"}
		s := given(t).when("ann", wakeup).ok()
		if woken, _ := wakeup.Reply(
			s.outcome(),
		); woken.ClampedDelaySeconds != want ||
			woken.WasClamped != (asked != want) {
			t.Fatalf("%d s gave %+v", asked, woken)
		}
		s.after(time.Duration(want-1)*time.Second).when("ann", commands.Claim{}).refused(commands.NoneReady).
			after(time.Second).when("bob", commands.Claim{}).refused(commands.NoneReady).
			when("ann", commands.Claim{}).then(claimed(1, "ann")).
			when("ann", wakeup).ok().
			when("ann", commands.Wakeup{Stop: true}).then(deleted(2))
	}
}
