package commands

import (
	"errors"
	"fmt"

	"github.com/taskledger/taskledger/events"
)

// When is a time, or a delay counted by the writer's clock. Its text is RFC 3339
// or a duration. The zero When, "", means no time.
type When struct {
	At    events.Time
	After events.Duration
}

func (w When) resolve(now events.Time) events.Time {
	if w.After != 0 {
		return now.Add(w.After.Std())
	}
	return w.At
}

// MarshalText implements encoding.TextMarshaler.
func (w When) MarshalText() ([]byte, error) {
	if w.After != 0 {
		return w.After.MarshalText()
	}
	return w.At.MarshalText()
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (w *When) UnmarshalText(text []byte) error {
	*w = When{}
	err := w.At.UnmarshalText(text)
	if errors.Is(err, events.ErrTimeRange) {
		return err
	}
	if err != nil && w.After.UnmarshalText(text) != nil {
		return fmt.Errorf("%q is neither a time like 2027-01-02T10:00:00Z nor a delay like 2h, of up to 100 years",
			string(text))
	}
	return nil
}
