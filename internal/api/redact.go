package api

import "github.com/taskledger/taskledger/commands"

// Redaction asks for a text to be replaced with [redacted] in every event.
type Redaction struct {
	Text string `json:"text,omitempty"`
	// Detect, in place of Text, replaces every credential of a well-known shape.
	Detect bool   `json:"detect,omitempty"`
	DryRun bool   `json:"dryRun,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Redacted is what a redaction did, or would do.
type Redacted struct {
	// Events counts those in which text was replaced, and Seqs gives the first hundred.
	Events int      `json:"events"`
	Seqs   []uint64 `json:"seqs,omitempty"`
	// Digests counts the other events that were replaced, to remove a digest of the text.
	Digests int `json:"digests,omitempty"`
	// Files held the text too: logs, runs' output, backups, and what damage left.
	Files []string `json:"files,omitempty"`
	Left  []Left   `json:"left,omitempty"`
}

// Left says that the text stays in a field that is a name, an ID or a label.
type Left struct {
	Field string `json:"field"`
	// Events counts those that have it there, and First is the seq of the first.
	Events int    `json:"events"`
	First  uint64 `json:"first"`
}

// ErrSwitching turns a request away while a redaction puts the new stream in place. Nothing has
// happened, and the request can be sent again.
var ErrSwitching = &commands.Error{
	Code: commands.Unavailable, Message: "a redaction is putting its files in place", Hint: "Try again shortly.",
}
