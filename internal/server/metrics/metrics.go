package metrics

import (
	"bytes"
	"fmt"
	"net/http"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/server/cluster"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/projections"
)

// bounds are the latency buckets, in seconds.
var bounds = [...]float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}

// operation sums up the requests of one operation.
type operation struct {
	codes   map[string]uint64
	within  [len(bounds)]uint64
	count   uint64
	seconds float64
}

func (m *Monitor) observe(name string) func(error) {
	began := time.Now()
	return func(err error) {
		code, took := "ok", time.Since(began).Seconds()
		if err != nil {
			code = string(commands.AsError(err).Code)
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		op := m.operations[name]
		if op == nil {
			op = &operation{codes: map[string]uint64{}}
			m.operations[name] = op
		}
		op.codes[code]++
		op.count++
		op.seconds += took
		for i := len(bounds) - 1; i >= 0 && took <= bounds[i]; i-- {
			op.within[i]++
		}
	}
}

// page is Prometheus's text format. Its labels are names of ledgers, lists,
// operations and codes, none of which needs escaping.
type page struct {
	bytes.Buffer
	family string
}

func (p *page) begin(name, kind, help string) {
	p.family = "taskledger_" + name
	_, _ = fmt.Fprintf(p, "# HELP %s %s\n# TYPE %s %s\n", p.family, help, p.family, kind)
}

func (p *page) sample(format string, args ...any) {
	_, _ = fmt.Fprintf(p, p.family+format+"\n", args...)
}

func (m *Monitor) serveMetrics(w http.ResponseWriter, _ *http.Request) {
	role, engines, _ := m.state()
	var p page
	p.begin("role", "gauge", "1 for what this process does now.")
	roles := []cluster.Role{cluster.Writer, cluster.Standby, cluster.Full, cluster.Detached, cluster.Damaged}
	for _, each := range roles {
		p.sample("{role=%q} %d", each, map[cluster.Role]int{role: 1}[each])
	}
	m.requests(&p)
	p.ledgers(engines)
	w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	_, _ = p.WriteTo(w)
}

func (m *Monitor) requests(p *page) {
	m.mu.Lock()
	defer m.mu.Unlock()
	p.begin("requests_total", "counter", "Commands and queries answered, by operation and by ok or error code.")
	for _, name := range sorted(m.operations) {
		for _, code := range sorted(m.operations[name].codes) {
			p.sample("{operation=%q,code=%q} %d", name, code, m.operations[name].codes[code])
		}
	}
	p.begin("request_duration_seconds", "histogram", "Time from a request to its answer, with a claim's wait.")
	for _, name := range sorted(m.operations) {
		op := m.operations[name]
		for i, bound := range bounds {
			p.sample(`_bucket{operation=%q,le="%g"} %d`, name, bound, op.within[i])
		}
		p.sample(`_bucket{operation=%q,le="+Inf"} %d`, name, op.count)
		p.sample("_sum{operation=%q} %g", name, op.seconds)
		p.sample("_count{operation=%q} %d", name, op.count)
	}
}

func (p *page) ledgers(engines map[string]*engine.Engine) {
	perLedger := func(name, kind, help string, value func(*engine.Engine) uint64) {
		p.begin(name, kind, help)
		for _, ledger := range sorted(engines) {
			p.sample("{ledger=%q} %d", ledger, value(engines[ledger]))
		}
	}
	perLedger("events_total", "counter", "The last seq that this process has seen.",
		func(e *engine.Engine) uint64 { return e.Ledger().Head.Seq })
	perLedger("queued_commands", "gauge", "Commands that wait their turn.",
		func(e *engine.Engine) uint64 { return uint64(e.Queued()) })
	perLedger("lease_expiries_total", "counter", "Leases that this process has found run out.",
		(*engine.Engine).Expiries)

	now := events.TimeOf(time.Now())
	perList := func(name, help string, value func(projections.Counts) int) {
		p.begin(name, "gauge", help)
		for _, ledger := range sorted(engines) {
			for list := range engines[ledger].Ledger().State.Lists() {
				p.sample("{ledger=%q,list=%q} %d", ledger, list.Name, value(list.At(now).Counts()))
			}
		}
	}
	perList("ready_tasks", "Tasks that can be claimed.", func(c projections.Counts) int { return c.Ready })
	perList("running_tasks", "Tasks in progress.", func(c projections.Counts) int { return c.InProgress })
}
