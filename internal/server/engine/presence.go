package engine

import (
	"maps"
	"sync"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/projections"
)

const (
	// connectedFor is how long a silent session counts as open. One that is
	// alive says hello more often.
	connectedFor = 45 * time.Second
	// forgetAfter keeps callers with throwaway names from filling the memory.
	forgetAfter = 24 * time.Hour
)

// Presence knows who has called lately. Reads and heartbeats are not events, so
// this lives only as long as the writer does.
type Presence struct {
	mu      sync.Mutex
	seen    map[caller]projections.Sighting
	sweepAt int
	// since is when this process last became the writer.
	since events.Time
}

type caller struct{ name, session string }

// Saw notes a call.
func (p *Presence) Saw(env commands.Env) { p.note(env, env.Session != "") }

// Left notes that the caller's session has closed.
func (p *Presence) Left(env commands.Env) { p.note(env, false) }

func (p *Presence) note(env commands.Env, connected bool) {
	if env.Actor == "" {
		return
	}
	now, key := events.TimeOf(time.Now()), caller{env.Actor, env.Session}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.seen == nil {
		p.seen = map[caller]projections.Sighting{}
	}
	if env.Origin == nil {
		env.Origin = p.seen[key].Origin
	}
	p.seen[key] = projections.Sighting{Name: env.Actor, Time: now, Origin: env.Origin, Connected: connected}
	if len(p.seen) > p.sweepAt {
		maps.DeleteFunc(p.seen, func(_ caller, s projections.Sighting) bool { return now.Sub(s.Time) > forgetAfter })
		p.sweepAt = 2 * len(p.seen)
	}
}

// listen notes that calls reach this process from now on.
func (p *Presence) listen() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.since = events.TimeOf(time.Now())
}

// Silent reports whether a session has not called for longer than one that is alive would.
func (p *Presence) Silent(name, session string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return events.TimeOf(time.Now()).Sub(max(p.since, p.seen[caller{name, session}].Time)) >= connectedFor
}

// Sightings gives one entry for each name and session.
func (p *Presence) Sightings() []projections.Sighting {
	now := events.TimeOf(time.Now())
	p.mu.Lock()
	defer p.mu.Unlock()
	sightings := make([]projections.Sighting, 0, len(p.seen))
	for _, sighting := range p.seen {
		sighting.Connected = sighting.Connected && now.Sub(sighting.Time) < connectedFor
		sightings = append(sightings, sighting)
	}
	return sightings
}
