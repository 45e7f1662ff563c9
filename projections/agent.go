package projections

import (
	"iter"

	"github.com/taskledger/taskledger/events"
)

// Agent is a name that has appeared in events.
type Agent struct {
	Name     string
	LastSeen events.Time
	Origin   *events.Origin // of its latest claim
	Holding  int            // tasks in progress, in all lists
	// Acted says that it has been an event's actor, and User is that of the first such event.
	Acted bool
	User  string
}

// Sighting is what a writer knows of a caller beyond events.
type Sighting struct {
	Name   string
	Time   events.Time
	Origin *events.Origin
	// Connected says that an MCP connection of that name is open.
	Connected bool
}

// Agent returns what events say of a name. Its Name is empty if they say nothing.
func (s *State) Agent(name string) Agent {
	agent, _ := s.agents.Get(name)
	return agent
}

// Agents yields the agents by name.
func (s *State) Agents() iter.Seq[Agent] {
	return func(yield func(Agent) bool) {
		s.agents.Scan(func(_ string, agent Agent) bool { return yield(agent) })
	}
}

// applyAgents follows who acts and who holds what. The event's task, if it has
// one, is given as it was before and after.
func (s *State) applyAgents(e *events.Event, before, after *Task) {
	change := func(name string, edit func(*Agent)) {
		if name != "" && name != events.WriterName {
			agent := s.Agent(name)
			agent.Name = name
			edit(&agent)
			s.agents.Set(name, agent)
		}
	}
	change(e.Actor, func(a *Agent) {
		a.LastSeen = e.StoredAt()
		if !a.Acted {
			a.Acted, a.User = true, e.User
		}
	})
	var was, is *Claim
	if before != nil {
		was = before.Claim
	}
	if after != nil {
		is = after.Claim
	}
	if was == is && (is == nil || before.Owner == after.Owner) {
		return
	}
	if is != nil {
		change(after.Owner, func(a *Agent) {
			a.Holding, a.LastSeen, a.Origin = a.Holding+1, max(a.LastSeen, e.When()), is.Origin
		})
	}
	if was != nil {
		change(before.Owner, func(a *Agent) { a.Holding-- })
		s.checkIdle(before.Owner)
	}
}
