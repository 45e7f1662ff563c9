package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/mod/semver"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/internal/server/dispatch"
	"github.com/taskledger/taskledger/internal/storage/natslog"
)

// leastVersion is the oldest nats-server on which the promises are tested.
const leastVersion = "2.15"

// Inspect checks that a NATS system is fit to hold a ledger. It changes nothing,
// and needs a writer's access. An error without a code is worth another try.
func Inspect(ctx context.Context, conn *nats.Conn, options Options) ([]api.Check, error) {
	found, err := inspect(ctx, conn, options)
	return found.checks, err
}

// system is what an inspection finds.
type system struct {
	checks []api.Check
	domain string
	nodes  nodes
	// streams says how to make the streams that are missing.
	streams natslog.Options
}

func inspect(ctx context.Context, conn *nats.Conn, options Options) (found system, err error) {
	if !conn.IsConnected() {
		return found, nats.ErrDisconnected
	}
	server := checkServer(conn.ConnectedServerName(), conn.ConnectedServerVersion(), conn.MaxPayload())
	if server.Status != api.OK {
		return system{checks: []api.Check{server}}, nil
	}
	js, err := options.jetStream(conn)
	if err != nil {
		return found, err
	}
	account, err := js.AccountInfo(ctx)
	if err != nil {
		err = explainJetStream(conn, options, err)
		if _, final := errors.AsType[*commands.Error](err); !final {
			domain := cmp.Or(options.Remote.Domain, conn.ConnectedDomain())
			if slices.ContainsFunc(askNodes(ctx, conn, options, domain), node.full) {
				err = fmt.Errorf("%w; NATS is at %s", err, natslog.ServerLimit.Name)
			}
		}
		return found, err
	}
	nodes := askNodes(ctx, conn, options, account.Domain)
	for _, node := range nodes {
		if check := checkServer(node.Name, node.Version, node.MaxPayload); check.Status != api.OK {
			server = check
		}
	}
	found = system{checks: []api.Check{server, checkSync(nodes, options.AssumeSync)}}
	found.domain, found.nodes = account.Domain, nodes
	// A leaf node that is in no cluster gives its own name as a cluster's.
	loneLeaf := conn.ConnectedClusterName() == conn.ConnectedServerName()
	linked := account.Domain != "" || loneLeaf || nodes.linked()
	found.streams = natslog.Options{Replicas: options.Replicas, Linked: linked}
	if !options.mayBeClustered(conn) {
		found.streams.Replicas = max(options.Replicas, 1)
	}
	for _, name := range []string{natslog.StreamName(options.Ledger), natslog.LeaderLeaseStream} {
		stream, err := js.Stream(ctx, name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			continue
		} else if err != nil {
			return system{}, fmt.Errorf("look at the stream %s: %w", name, err)
		}
		info := stream.CachedInfo()
		found.checks = append(found.checks, checkStream(info, options.Ledger, options.leastReplicas(info, nodes)))
		if name != natslog.LeaderLeaseStream {
			found.checks = append(found.checks, checkRoom(info, account, nodes)...)
		}
	}
	err = natslog.CheckAlone(ctx, js, options.Ledger, found.streams)
	if rival, ok := errors.AsType[*commands.Error](err); ok {
		found.checks, err = append(found.checks, api.Problem.Check("stream", rival.Message, rival.Hint)), nil
	}
	return found, err
}

// leastReplicas is how many replicas a stream that exists should have.
func (o Options) leastReplicas(info *jetstream.StreamInfo, all nodes) int {
	switch {
	case o.Replicas > 0:
		return o.Replicas
	case info.Cluster == nil, info.Cluster.Name == "", info.Cluster.Name == info.Cluster.Leader,
		len(all) == 1 && all.size() == 1:
		return 1
	}
	return natslog.ClusterReplicas
}

func explainJetStream(conn *nats.Conn, options Options, err error) error {
	enabled, _ := conn.ConnectedServerJetStream()
	switch {
	case errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount) ||
		errors.Is(conn.LastError(), nats.ErrPermissionViolation):
		return commands.Unauthorized.Errorf("this NATS user may not use JetStream").
			WithHint("Serve with a writer's credentials.")
	case options.elsewhere(conn):
		return fmt.Errorf("JetStream does not answer in the domain %s; check --domain and the leaf link: %w",
			options.Remote.Domain, err)
	case !enabled && conn.ConnectedClusterName() == "":
		return commands.Invalid.Errorf("the NATS server has no JetStream").
			WithHint("Add `jetstream { store_dir: FOLDER, sync_interval: always }` to its configuration, " +
				"or name the JetStream domain of another with --domain.")
	case !enabled:
		return fmt.Errorf("JetStream does not answer; on a leaf node, name the hub's domain with --domain: %w", err)
	}
	return fmt.Errorf("JetStream does not answer: %w", err)
}

func checkServer(name, version string, maxPayload int64) api.Check {
	switch {
	case semver.Compare(semver.MajorMinor("v"+version), "v"+leastVersion) < 0:
		return api.Problem.Check("nats", fmt.Sprintf("the NATS server %s has version %s", name, version),
			"Upgrade it to "+leastVersion+" or later.")
	case maxPayload < events.MaxRequest:
		return api.Problem.Check("nats",
			fmt.Sprintf("the NATS server %s takes messages of only %d bytes", name, maxPayload),
			"Set its `max_payload` to 1MB or more.")
	}
	return api.OK.Check("nats", "version "+version, "")
}

func checkStream(info *jetstream.StreamInfo, ledger string, replicas int) api.Check {
	name := info.Config.Name
	faults := natslog.Faults(info.Config, ledger)
	if name != natslog.LeaderLeaseStream && len(faults) > 0 {
		return api.Problem.Check("stream",
			fmt.Sprintf("the stream %s could lose events: %s", name, strings.Join(faults, "; ")),
			"Change that with `nats stream edit "+name+"`.")
	}
	kept := fmt.Sprintf("the stream %s has %s", name, phrase.Count(info.Config.Replicas, "replica"))
	if info.Config.Replicas < replicas {
		return api.Problem.Check("stream", fmt.Sprintf("%s, not %d", kept, replicas),
			fmt.Sprintf("Run `nats stream edit %s --replicas %d`, or serve with --replicas %d.",
				name, replicas, info.Config.Replicas))
	}
	if info.Cluster != nil {
		for _, peer := range info.Cluster.Replicas {
			if peer.Offline || peer.Active > doubtFor {
				return api.Warning.Check("stream", kept+", but the one on "+peer.Name+" is out of touch",
					"Bring that node back before another fails.")
			}
		}
	}
	return api.OK.Check("stream", kept, "")
}

// standbysSubject is where a ledger's standbys answer.
func standbysSubject(ledger string) string { return "taskledger." + ledger + ".standbys" }

func (m *member) answerIfStandby(msg *nats.Msg) {
	if role := m.role.Load(); role != nil && *role == Standby {
		_ = msg.Respond([]byte(m.id))
	}
}

// checkup is Inspect for a caller without a writer's access.
func (m *member) checkup(ctx context.Context, _ dispatch.Scope, _ api.CheckSystem) ([]api.Check, error) {
	checks, err := Inspect(ctx, m.conn, m.options)
	err = dispatch.Retryable(err)
	named := slices.ContainsFunc(checks, func(c api.Check) bool {
		return c.Name == roomCheck && c.Status == api.Problem
	})
	if refusal, full := errors.AsType[*commands.Error](m.leader.refusal()); full && !named {
		checks = append(checks, api.Problem.Check(roomCheck, refusal.Message, refusal.Hint))
	}
	standbys := 0
	gather(m.conn, standbysSubject(m.options.Ledger), askTimeout/4, func([]byte) bool {
		standbys++
		return true
	})
	if standbys == 0 {
		const hint = "Run another `taskledger serve` on another machine."
		return append(checks, api.Warning.Check("standbys", "no process stands by", hint)), err
	}
	return append(checks, api.OK.Check("standbys", fmt.Sprintf("%d caught up", standbys), "")), err
}

// gather hands over the replies to one request, for as long as take wants more
// and they keep coming.
func gather(conn *nats.Conn, subject string, patience time.Duration, take func([]byte) bool) {
	replies, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return
	}
	defer func() { _ = replies.Unsubscribe() }()
	if err := conn.PublishRequest(subject, replies.Subject, nil); err != nil {
		return
	}
	for wantsMore := true; wantsMore; {
		reply, err := replies.NextMsg(patience)
		if err != nil {
			return
		}
		wantsMore = take(reply.Data)
	}
}
