package events

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Time is an instant in microseconds since 1970. Zero means not set. Its text
// is UTC with six decimals, so that times sort as strings.
type Time int64

// The first and last instants of the years 0 to 9999, which are all that RFC 3339 can write.
const (
	minTime Time = -62167219200_000000
	maxTime Time = 253402300800_000000 - 1
)

// TimeOf converts t. The zero time.Time gives zero.
func TimeOf(t time.Time) Time {
	if t.IsZero() {
		return 0
	}
	return Time(t.UnixMicro())
}

// Std returns the instant as a time.Time in UTC.
func (t Time) Std() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Add returns the instant d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Microseconds()) }

// Sub returns the time since earlier. Like time.Time.Sub, it stops at the longest Duration.
func (t Time) Sub(earlier Time) time.Duration {
	const longest = Time(math.MaxInt64 / time.Microsecond)
	return time.Duration(min(max(t-earlier, -longest), longest)) * time.Microsecond
}

// String gives RFC 3339 to the second, for messages.
func (t Time) String() string { return t.Std().Format(time.RFC3339) }

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) {
	if t == 0 {
		return nil, nil
	}
	if t < minTime || t > maxTime {
		return nil, errOutOfRange(t.String())
	}
	// The RFC 3339 layouts take a fast path, but none has a fixed fraction. The
	// extra nanosecond keeps trailing zeros, and is cut off again.
	text := t.Std().Add(time.Nanosecond).AppendFormat(make([]byte, 0, 32), time.RFC3339Nano)
	return append(text[:len(text)-len("001Z")], 'Z'), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) error {
	var parsed time.Time
	switch {
	case len(text) == 0:
	// Format 1 can hold these, for a time that its zone's offset carried past an end.
	case bytes.HasPrefix(text, []byte("10000-01-0")):
		parsed = maxTime.Std()
	case bytes.HasPrefix(text, []byte("-0001-12-3")):
		parsed = minTime.Std()
	case parsed.UnmarshalText(text) != nil:
		return fmt.Errorf("%q is not a time like 2027-01-02T10:00:00Z", string(text))
	case TimeOf(parsed) < minTime || TimeOf(parsed) > maxTime:
		return errOutOfRange(string(text))
	}
	*t = TimeOf(parsed)
	return nil
}

// ErrTimeRange reports a time that cannot be stored.
var ErrTimeRange = errors.New("outside the years 0 to 9999 in UTC")

func errOutOfRange(text string) error { return fmt.Errorf("the time %s is %w", text, ErrTimeRange) }

// Duration is a time.Duration whose JSON form is text, such as "1m30s".
type Duration time.Duration

// ParseDuration is time.ParseDuration with days (2d, 1d12h) and without
// negative values.
func ParseDuration(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	var days float64
	var rest time.Duration
	var daysErr, restErr error
	head, tail, hasDays := strings.Cut(text, "d")
	if !hasDays {
		tail = text
	} else if days, daysErr = strconv.ParseFloat(head, 64); tail == "" {
		tail = "0"
	}
	rest, restErr = time.ParseDuration(tail)
	if valid := days >= 0 && rest >= 0 && daysErr == nil && restErr == nil; !valid {
		return 0, fmt.Errorf("%q is not a duration like 90s, 15m, 2h or 3d", text)
	}
	if days*24+rest.Hours() > MaxDuration.Hours() {
		return 0, fmt.Errorf("%q is longer than the limit of 100 years", text)
	}
	return time.Duration(days*float64(day)) + rest, nil
}

// Std returns d as a time.Duration.
func (d Duration) Std() time.Duration { return time.Duration(d) }

func (d Duration) String() string { return d.Std().String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}
