package secrets

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/taskledger/taskledger/events"
)

// ReplaceInMetadata gives metadata as Walk would leave it.
func ReplaceInMetadata(metadata events.Metadata, replace func(string) string) events.Metadata {
	w := walker{visit: func(_ Field, text string) string { return replace(text) }}
	w.metadata(&metadata)
	return metadata
}

// ReplaceInJSON does the same for any JSON text.
func ReplaceInJSON(raw []byte, replace func(string) string) []byte {
	w := walker{visit: func(_ Field, text string) string { return replace(text) }}
	return w.value(raw)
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
		if n < len(raw) && bytes.IndexByte(raw[:n], '\\') < 0 {
			return string(raw[1:n]), n + 1
		}
		n = min(n+1, len(raw))
		var unescaped string
		_ = json.Unmarshal(raw[:n], &unescaped) // what is not JSON cannot be stored
		return unescaped, n
	case raw[0] == '-', digit.has(raw[0]):
		n = len(raw) - len(bytes.TrimLeft(raw, "0123456789+-.eE"))
		return string(raw[:n]), n
	}
	return "", 1
}
