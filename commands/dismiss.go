package commands

import (
	"github.com/taskledger/taskledger/commands/refusal"
	"github.com/taskledger/taskledger/events"
)

// Dismiss settles incidents that need no mending. The caller names them, since
// some come from its own clock or repository, which the rules cannot see.
type Dismiss struct {
	// Seq is the event that shows them.
	Seq       uint64               `json:"seq"`
	Incidents []events.IncidentRef `json:"incidents"`
}

// Decide implements Command.
func (c Dismiss) Decide(d *Draft) error {
	if c.Seq == 0 || c.Seq > d.State().Seq || len(c.Incidents) == 0 {
		return ErrNoIncident(c.Seq)
	}
	for _, incident := range c.Incidents {
		if _, err := CleanName("kind", incident.Kind); err != nil {
			return err
		}
	}
	if err := d.checkMayDismiss(); err != nil {
		return err
	}
	d.Emit(0, &events.Dismissed{Seq: c.Seq, Incidents: c.Incidents})
	return nil
}

// checkMayDismiss keeps a worker's model from hiding what a person should see.
func (d *Draft) checkMayDismiss() error {
	if !d.isWorkersModel() {
		return nil
	}
	return NotOwner.Errorf("an agent that a worker started cannot dismiss an incident").
		WithHint("Leave it for a person. If it needs no mending, say so in a note.")
}

// Reply gives the event.
func (Dismiss) Reply(o Outcome) (events.Record, error) { return o.Events[0], nil }

// ErrNoIncident says that an event shows none of the incidents that were asked for.
func ErrNoIncident(seq uint64) error {
	return NotFound.Errorf("event %d shows no such incident", seq).WithFacts(refusal.Facts{Kind: refusal.NoIncident})
}
