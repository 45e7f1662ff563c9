package events

import "fmt"

// IncidentDismissed is the type of Dismissed.
var IncidentDismissed = define[Dismissed]("incident.dismissed")

// Dismissed settles incidents by the actor's word. The event is about no task, so
// that it raises no task's version.
type Dismissed struct {
	// Seq is the event that shows the incidents.
	Seq       uint64        `json:"seq"`
	Incidents []IncidentRef `json:"incidents"`
}

// IncidentRef tells apart the incidents that one event shows.
type IncidentRef struct {
	Kind string `json:"kind"`
	Task TaskID `json:"task,omitempty"`
}

func (*Dismissed) Type() Type { return IncidentDismissed }

func (d *Dismissed) String() string {
	if len(d.Incidents) == 1 {
		return fmt.Sprintf("dismissed the incident %s of event %d", d.Incidents[0].Kind, d.Seq)
	}
	return fmt.Sprintf("dismissed %d incidents of event %d", len(d.Incidents), d.Seq)
}
