// Package metrics serves a writer's health and its Prometheus metrics. It
// writes their text itself: Prometheus's client would slow every CLI call.
package metrics

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/server/cluster"
	"github.com/taskledger/taskledger/internal/server/engine"
	"github.com/taskledger/taskledger/internal/server/live"
)

// Monitor watches one process.
type Monitor struct {
	// URL is where it listens.
	URL     string
	server  *http.Server
	ledgers func() []string

	mu         sync.Mutex
	served     *live.Ledgers
	role       cluster.Role
	operations map[string]*operation
}

// Listen serves /healthz and /metrics for the ledgers that are named.
func Listen(address string, ledgers func() []string) (*Monitor, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, commands.Invalid.Errorf("cannot serve metrics: %v", err).
			WithHint("Give a free address, such as 127.0.0.1:9464.")
	}
	m := &Monitor{
		URL: "http://" + listener.Addr().String(), ledgers: ledgers, role: cluster.Detached,
		operations: map[string]*operation{},
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", m.serveHealth)
	routes.HandleFunc("GET /metrics", m.serveMetrics)
	m.server = &http.Server{
		Handler: routes, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute,
		IdleTimeout: 5 * time.Minute,
	}
	go func() { _ = m.server.Serve(listener) }() // it ends with Close
	return m, nil
}

// Close stops listening.
func (m *Monitor) Close() { _ = m.server.Close() }

// Attach has the monitor count the requests for a process's ledgers.
func (m *Monitor) Attach(served *live.Ledgers) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.served, served.Dispatcher.Observe = served, m.observe
}

// SetRole notes what the process does now.
func (m *Monitor) SetRole(role cluster.Role) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.role = role
}

// state returns the role, the open ledgers, and why any is unfit for use.
func (m *Monitor) state() (role cluster.Role, engines map[string]*engine.Engine, unfit error) {
	m.mu.Lock()
	role, served := m.role, m.served
	m.mu.Unlock()
	if served == nil {
		return role, nil, nil
	}
	engines = map[string]*engine.Engine{}
	for _, name := range m.ledgers() {
		writer, err := served.Engine(name)
		if writer != nil {
			engines[name], err = writer, writer.Err()
		}
		if err != nil {
			unfit = errors.Join(unfit, fmt.Errorf("%s: %w", name, err))
		}
	}
	return role, engines, unfit
}

func (m *Monitor) serveHealth(w http.ResponseWriter, _ *http.Request) {
	role, _, unfit := m.state()
	health := struct {
		OK    bool         `json:"ok"`
		Role  cluster.Role `json:"role"`
		Error string       `json:"error,omitempty"`
	}{OK: unfit == nil && (role == cluster.Writer || role == cluster.Standby || role == cluster.Full), Role: role}
	w.Header().Set("Content-Type", "application/json")
	if !health.OK {
		health.Error = cmp.Or(unfit, errors.New("out of touch with the ledger")).Error()
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	body, _ := events.Marshal(health) // it is only strings
	_, _ = w.Write(append(body, '\n'))
}

func sorted[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
