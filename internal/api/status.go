package api

import (
	"context"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/replay"
)

// Writer describes the process that writes a ledger.
type Writer struct {
	PID     int    `json:"pid"`
	Version string `json:"version"`
	Seq     uint64 `json:"seq"`
	Damage  string `json:"damage,omitempty"`
	// Ahead is how far the ledger's latest time lies ahead of the writer's clock, if that is far.
	Ahead events.Duration `json:"ahead,omitempty"`
}

// CheckSystem asks the writer of a ledger on an external NATS system what it finds there:
// versions, the sync setting, replicas and standbys.
type CheckSystem struct{}

// Answer finds nothing, since only a cluster has settings to get wrong. It provides its own answer.
func (CheckSystem) Answer(context.Context, replay.View) ([]Check, error) { return []Check{}, nil }

// Check is one thing found out about a set-up.
type Check struct {
	Name   string  `json:"name"`
	Status Verdict `json:"status"`
	Detail string  `json:"detail"`
	// Hint says what to change.
	Hint string `json:"hint,omitempty"`
}

// Verdict says how much a check matters.
type Verdict string

// A Warning is a risk. With a Problem, the ledger fails or can lose events.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning"
	Problem Verdict = "problem"
)

// Check makes a check with this verdict.
func (v Verdict) Check(name, detail, hint string) Check {
	return Check{Name: name, Status: v, Detail: detail, Hint: hint}
}
