package events

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/segmentio/encoding/json"
)

// ErrNewerFormat reports an event that only a later version can read.
var ErrNewerFormat = errors.New("written by a newer taskledger")

var constructors = map[Type]func() Data{}

// define names an event type and tells the decoder which struct it carries.
func define[T any, P interface {
	*T
	Data
}](name Type) Type {
	constructors[name] = func() Data { return P(new(T)) }
	return name
}

// Types lists every event type, sorted.
func Types() []Type { return slices.Sorted(maps.Keys(constructors)) }

// Marshal is the project's JSON encoder: one line, map keys sorted, and text
// left readable rather than escaped for HTML.
func Marshal(value any) ([]byte, error) {
	return json.Append(make([]byte, 0, 512), value, json.SortMapKeys)
}

// Decode reads an event from its stored bytes, and keeps no reference to them.
// An event of a later format gives ErrNewerFormat.
func Decode(raw []byte) (Event, error) {
	if NestsDeeper(raw, MaxDepth) {
		return Event{}, fmt.Errorf("not an event: it nests more than %d deep", MaxDepth)
	}
	var stored struct {
		Envelope
		Data json.RawMessage `json:"data"`
	}
	rest, err := json.Parse(raw, &stored, json.DontCopyRawMessage|json.DontMatchCaseInsensitiveStructFields)
	construct := constructors[stored.Type]
	switch {
	case stored.Format > Format:
		return Event{}, fmt.Errorf("format %d was %w", stored.Format, ErrNewerFormat)
	case err != nil:
		return Event{}, fmt.Errorf("not an event: %w", err)
	case len(rest) > 0 || stored.Format < 1 || stored.Seq == 0 || stored.Type == "":
		return Event{}, errors.New("not an event: it needs v, seq and type, in one JSON object")
	case construct == nil:
		return Event{}, fmt.Errorf("the type %q is unknown", stored.Type)
	}
	data := construct()
	if err := json.Unmarshal(stored.Data, data); err != nil {
		return Event{}, fmt.Errorf("unreadable data of %s: %w", stored.Type, err)
	}
	return Event{Envelope: stored.Envelope, Data: data}, nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *Event) UnmarshalJSON(raw []byte) (err error) {
	*e, err = Decode(raw)
	return err
}
