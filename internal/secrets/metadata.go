package secrets

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/taskledger/taskledger/events"
)

// MaskMetadata gives metadata with Redacted in the place of each credential.
func MaskMetadata(metadata events.Metadata) events.Metadata {
	w := walker{visit: func(_ Field, text string) string { return Mask(text) }}
	w.metadata(&metadata)
	return metadata
}

// metadata takes each key, string and number as free text, at any depth.
func (w *walker) metadata(metadata *events.Metadata) {
	if len(*metadata) == 0 {
		return
	}
	replaced := make(events.Metadata, len(*metadata))
	for _, key := range slices.Sorted(maps.Keys(*metadata)) {
		stem := w.replace("metadata", key)
		name := stem
		// Two keys that become one would lose a value.
		for n := 2; name != key && (replaced[name] != nil || (*metadata)[name] != nil); n++ {
			name = stem + " " + strconv.Itoa(max(n, len(replaced)+1))
		}
		replaced[name] = w.value((*metadata)[key])
	}
	*metadata = replaced
}

// value replaces the texts in a JSON value, and keeps every other byte as it was written.
// A number that changes becomes a string.
func (w *walker) value(raw json.RawMessage) json.RawMessage {
	var out []byte
	copied := 0
	for at := 0; at < len(raw); {
		text, n := literal(raw[at:])
		if replaced := w.replace("metadata", text); replaced != text {
			quoted, _ := events.Marshal(replaced) // a string always encodes
			out, copied = append(append(out, raw[copied:at]...), quoted...), at+n
		}
		at += n
	}
	if out == nil {
		return raw
	}
	return append(out, raw[copied:]...)
}

// literal reads the string or number that JSON begins with, and gives its length. It passes over
// one byte of anything else.
func literal(raw []byte) (text string, n int) {
	switch {
	case raw[0] == '"':
		for n = 1; n < len(raw) && raw[n] != '"'; n++ {
			if raw[n] == '\\' {
				n++
			}
		}
		n = min(n+1, len(raw))
		_ = json.Unmarshal(raw[:n], &text) // what is not JSON cannot be stored
		return text, n
	case raw[0] == '-', digit.has(raw[0]):
		n = len(raw) - len(bytes.TrimLeft(raw, "0123456789+-.eE"))
		return string(raw[:n]), n
	}
	return "", 1
}
