package commands

import (
	"strings"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/secrets"
)

// redactedDigest stands in a mark for the digest of a value from which a secret was taken.
const redactedDigest = 0xffffffff

// ImportDigests is for a redaction. It collects the values that lose a secret, and removes their
// digests from the marks of imports.
type ImportDigests map[uint32]bool

// Add notes a value as it was before the redaction.
func (d ImportDigests) Add(value string) { d[digest(value)] = true }

// RemoveFrom changes an event's marks, and reports whether any had such a digest.
func (d ImportDigests) RemoveFrom(marked *events.Marked) (removed bool) {
	for key, value := range marked.Marks {
		if len(d) == 0 || !isTaskKey(key) {
			continue
		}
		m := readMark(string(value))
		for field, said := range m.fields {
			if d[said] {
				m.fields[field], removed = redactedDigest, true
				marked.Marks[key] = []byte(m.encode())
			}
		}
	}
	return removed
}

func isTaskKey(key string) bool {
	kind, _, _ := strings.Cut(key, " ")
	return kind != "source" && kind != "version" && kind != "call"
}

func (m *mark) redacted(field string) bool { return m.fields[digest(field)] == redactedDigest }

// keepRedacted is takes for a redacted field. The source may still have the secret, so neither
// its value nor the digest of that is taken, until both sides agree.
func (m *merger) keepRedacted(field, ledger, source string) {
	if ledger == source {
		m.record(field, source)
	} else if !redactedFrom(ledger, source) {
		m.warn("its %.80s was redacted here, and differs at the source; the ledger's stays", field)
	}
}

// redactedFrom reports whether a redaction of original could have left kept.
func redactedFrom(kept, original string) bool {
	first, kept, redacted := strings.Cut(kept, secrets.Redacted)
	rest, fits := strings.CutPrefix(original, first)
	if !redacted {
		return false
	}
	parts := strings.Split(kept, secrets.Redacted)
	for i := 0; fits && i < len(parts)-1; i++ {
		_, rest, fits = strings.Cut(rest, parts[i])
	}
	return fits && strings.HasSuffix(rest, parts[len(parts)-1])
}
