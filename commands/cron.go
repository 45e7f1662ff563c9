package commands

import (
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/taskledger/taskledger/events"
)

// minEvery keeps a schedule from flooding its ledger.
const minEvery = time.Second

const cronHint = "Give five fields (minute, hour, day of month, month, day of week), " +
	"such as `30 9 * * 1-5`, or `@every 90m`."

var cronFields = []string{"minute", "hour", "day of month", "month", "day of week"}

// timetable gives a schedule's ticks.
type timetable struct {
	every time.Duration
	spec  cron.Schedule
	zone  *time.Location
	// hourly says that the hour field begins with *. Such a line follows elapsed
	// time through a change of the clocks, as in cron(8).
	hourly bool
}

// needsBothDays applies the rule of cron(8): either day field is enough, unless one begins with *.
// The library applies it too, but not to a * with a step.
func needsBothDays(line string) bool {
	fields := strings.Fields(line)
	return len(fields) == len(cronFields) && (strings.HasPrefix(fields[2], "*/") || strings.HasPrefix(fields[4], "*/"))
}

// starBit is how the library marks a field that began with *.
const starBit = 1 << 63

func (d *Draft) timetable(line, zone string, bothDays bool) (t timetable, err error) {
	t.zone, err = d.Zone(zone)
	if err != nil || zone == "Local" {
		return t, Invalid.Errorf("the zone %.80q is unknown", zone).
			WithHint("Use an IANA name, such as Europe/Berlin or UTC.")
	}
	fields := strings.Fields(line)
	switch {
	case len(fields) == 2 && fields[0] == "@every":
		t.every, err = events.ParseDuration(fields[1])
		if err != nil || t.every < minEvery {
			return t, Invalid.Errorf("the interval %.80q is not a duration of at least %s", fields[1], minEvery).
				WithHint(cronHint)
		}
		return t, nil
	case len(fields) == 1 && strings.HasPrefix(fields[0], "@"):
		t.hourly = fields[0] == "@hourly"
	case len(fields) != len(cronFields):
		return t, Invalid.Errorf("%.80q has %d fields, not 5", line, len(fields)).WithHint(cronHint)
	default:
		t.hourly, fields[4] = strings.HasPrefix(fields[1], "*"), sundayAsZero(fields[4])
		// The library does not say which field it refused, so each is tried alone.
		for i, field := range fields {
			alone := strings.Fields("* * * * *")
			alone[i] = field
			if _, err := cron.ParseStandard(strings.Join(alone, " ")); err != nil {
				return t, Invalid.Errorf("the %s field %.80q is wrong: %.200v", cronFields[i], field, err).
					WithHint(cronHint)
			}
		}
	}
	t.spec, err = cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return t, Invalid.Errorf("%.200v", err).WithHint(cronHint)
	}
	if spec, ok := t.spec.(*cron.SpecSchedule); ok && bothDays {
		spec.Dom |= starBit
	}
	return t, nil
}

var dayNumbers = strings.NewReplacer(
	"sun", "0", "mon", "1", "tue", "2", "wed", "3", "thu", "4", "fri", "5", "sat", "6",
)

// sundayAsZero rewrites the Sunday that ends a week, which cron takes and the library does not.
func sundayAsZero(field string) string {
	items := strings.Split(field, ",")
	for i, item := range items {
		days, stepText, stepped := strings.Cut(dayNumbers.Replace(strings.ToLower(item)), "/")
		firstText, lastText, _ := strings.Cut(days, "-")
		if !stepped {
			stepText = "1"
		}
		first, firstErr := strconv.ParseUint(firstText, 10, 3)
		step, stepErr := strconv.ParseUint(stepText, 10, 8)
		toSunday := days == "7" || lastText == "7" || lastText == "0" && first > 0
		if firstErr != nil || stepErr != nil || step == 0 || !toSunday {
			continue
		}
		var each []string
		for day := first; day <= 7; day += step {
			each = append(each, strconv.FormatUint(day%7, 10))
		}
		items[i] = strings.Join(each, ",")
	}
	return strings.Join(items, ",")
}

// next gives the first tick after now, or zero if there is none. An interval
// keeps in step with the tick before.
func (t timetable) next(before, now events.Time) events.Time {
	switch {
	case t.every > 0:
		return before.Add((now.Sub(before)/t.every + 1) * t.every)
	case t.hourly:
		return events.TimeOf(t.spec.Next(now.Std().In(t.zone)))
	}
	// A fixed time of day is reckoned on the wall clock, so that it comes once
	// on a day that repeats it, and still comes on a day that skips it.
	_, offset := now.Std().In(t.zone).Zone()
	start := now.Std().Add(time.Duration(offset) * time.Second)
	for wall := t.spec.Next(start); !wall.IsZero(); wall = t.spec.Next(wall) {
		if tick := events.TimeOf(firstReached(wall, t.zone)); tick > now {
			return tick
		}
	}
	return 0
}

// firstReached gives the first instant at which the clocks of a zone show wall,
// which is written as UTC, or have jumped past it.
func firstReached(wall time.Time, zone *time.Location) time.Time {
	dayBefore := wall.Add(-24 * time.Hour).In(zone)
	_, offset := dayBefore.Zone()
	_, change := dayBefore.ZoneBounds()
	instant := wall.Add(-time.Duration(offset) * time.Second)
	if change.IsZero() || instant.Before(change) {
		return instant
	}
	_, offset = change.Zone()
	instant = wall.Add(-time.Duration(offset) * time.Second)
	if instant.Before(change) {
		return change
	}
	return instant
}
