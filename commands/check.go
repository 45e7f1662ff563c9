package commands

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/taskledger/taskledger/events"
)

// DefaultPriority is in the middle of 0, which is first, to LastPriority.
const (
	DefaultPriority = 2
	LastPriority    = 4
)

// CleanName checks the name of a ledger or list, and folds its case.
func CleanName(kind, name string) (string, error) {
	bad := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	}
	if name == "" || len(name) > 64 || strings.ContainsFunc(name, bad) {
		return "", Invalid.Errorf("%.80q is not a %s name", name, kind).
			WithHint("Use 1 to 64 of the letters a-z, digits, _ and -.")
	}
	return strings.ToLower(name), nil
}

// CleanAgent checks an agent's name, and trims it.
func CleanAgent(name string) (string, error) {
	var c checker
	name = c.required("agent name", c.line("agent name", name, events.MaxName))
	if strings.EqualFold(name, events.WriterName) {
		c.fail(Invalid.Errorf("the name %s is kept for what the ledger does by itself", events.WriterName).
			WithHint("Choose another agent name."))
	}
	return name, c.err
}

const lineBreaks = "\n\r\v\f\u0085\u2028\u2029"

// checker cleans the fields of a request, and keeps the first fault.
type checker struct{ err error }

func (c *checker) fail(err error) { c.err = cmp.Or(c.err, err) }

func (c *checker) line(field, text string, limit int) string {
	text = strings.TrimSpace(text)
	if n := utf8.RuneCountInString(text); n > limit {
		c.fail(TooLarge.Errorf("the %s has %d characters, and the limit is %d", field, n, limit).
			WithHint("Shorten it, and put the details in the description."))
	}
	if strings.ContainsAny(text, lineBreaks) {
		c.fail(Invalid.Errorf("the %s has a line break", field).
			WithHint("Keep it to one line, and put the details in the description."))
	}
	return text
}

func (c *checker) required(field, text string) string {
	if strings.TrimSpace(text) == "" {
		c.fail(Invalid.Errorf("the %s is blank", field).WithHint("Give it some text."))
	}
	return text
}

func (c *checker) subject(text string) string {
	return c.required("subject", c.line("subject", text, events.MaxSubject))
}

func (c *checker) text(field, text string) string {
	if len(text) > events.MaxText {
		c.fail(TooLarge.Errorf("the %s has %d bytes, and the limit is 128 KiB", field, len(text)).
			WithHint("Keep long text in a file, and give its path instead."))
	}
	return text
}

func (c *checker) priority(priority int) int {
	if priority < 0 || priority > LastPriority {
		c.fail(Invalid.Errorf("the priority %d is out of range", priority).WithHint("Use 0 (first) to 4 (last)."))
	}
	return priority
}

// labels trims labels and drops repeats.
func (c *checker) labels(labels []string) []string {
	var clean []string
	for _, label := range labels {
		label = c.required("label", c.line("label", label, events.MaxName))
		if !slices.Contains(clean, label) {
			clean = append(clean, label)
		}
		if len(clean) > events.MaxLabels {
			c.fail(TooLarge.Errorf("the limit is %d labels on a task", events.MaxLabels).
				WithHint("Keep the rest in metadata."))
			break
		}
	}
	return clean
}

// metadata compacts each value, so that an event stays on one line and equal
// values compare equal.
func (c *checker) metadata(metadata events.Metadata) events.Metadata {
	if len(metadata) == 0 {
		return nil
	}
	clean := make(events.Metadata, len(metadata))
	for key, value := range metadata {
		var compact bytes.Buffer
		if events.IsNull(value) {
			compact.WriteString("null")
		} else if err := json.Compact(&compact, value); err != nil {
			c.fail(Invalid.Errorf("the metadata under %.80q is not JSON: %v", key, err).
				WithHint("Quote it as a string."))
			return nil
		}
		if events.NestsDeeper(compact.Bytes(), events.MaxMetadataDepth-1) {
			c.fail(TooLarge.Errorf("the metadata under %.80q is too deep: the limit is %d levels",
				key, events.MaxMetadataDepth).WithHint("Flatten it."))
		}
		clean[key] = compact.Bytes()
	}
	return clean
}

// metadataSize checks all that a task would hold.
func (c *checker) metadataSize(metadata events.Metadata) {
	if len(metadata) == 0 {
		return
	}
	if text, _ := events.Marshal(metadata); len(text) > events.MaxMetadata {
		c.fail(TooLarge.Errorf("the task's metadata would have %d bytes, and the limit is 64 KiB", len(text)).
			WithHint("Put long text in the description or a note."))
	}
}
