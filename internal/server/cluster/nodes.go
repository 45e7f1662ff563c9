package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
)

// VarzSubject asks every node for its settings. It belongs to the system
// account, which can export it to the writers' account.
const VarzSubject = "$SYS.REQ.SERVER.PING.VARZ"

// node is the part of a server's varz that matters here.
type node struct {
	ID         string `json:"server_id"`
	Name       string `json:"server_name"`
	Version    string `json:"version"`
	MaxPayload int64  `json:"max_payload"`
	Cluster    struct {
		Name string `json:"name"`
	} `json:"cluster"`
	Leaf struct {
		Port    int        `json:"port"`
		Remotes []struct{} `json:"remotes"`
	} `json:"leaf"`
	JetStream struct {
		Config *struct {
			SyncAlways bool   `json:"sync_always"`
			Domain     string `json:"domain"`
			MaxStorage int64  `json:"max_storage"`
		} `json:"config"`
		Stats struct {
			Storage int64 `json:"storage"`
		} `json:"stats"`
		Meta struct {
			Size int `json:"cluster_size"`
		} `json:"meta"`
	} `json:"jetstream"`
}

// nodes are the JetStream servers of a system that have described themselves.
type nodes []node

// with adds a node, if it is a new one of the domain.
func (all nodes) with(n node, domain string) nodes {
	if n.JetStream.Config == nil || n.JetStream.Config.Domain != domain ||
		slices.ContainsFunc(all, func(other node) bool { return other.ID == n.ID }) {
		return all
	}
	return append(all, n)
}

// linked reports whether any node is a leaf node, or takes them.
func (all nodes) linked() bool {
	return slices.ContainsFunc(all, func(n node) bool { return n.Leaf.Port != 0 || len(n.Leaf.Remotes) > 0 })
}

// size is how many JetStream nodes the system has, whether or not they have answered.
func (all nodes) size() int {
	size := max(len(all), 1)
	for _, n := range all {
		size = max(size, n.JetStream.Meta.Size)
	}
	return size
}

// askNodes asks through the system account, and then at the monitoring ports.
func askNodes(ctx context.Context, conn *nats.Conn, options Options, domain string) (all nodes) {
	gather(conn, VarzSubject, askTimeout, func(data []byte) bool {
		var reply struct{ Data node }
		if err := json.Unmarshal(data, &reply); err == nil {
			all = all.with(reply.Data, domain)
		}
		return len(all) < all.size()
	})
	monitors := options.Monitors
	if len(monitors) == 0 {
		monitors = usualMonitors(conn.Servers())
	}
	for _, monitor := range monitors {
		if len(all) == all.size() {
			break
		}
		// The port may be that of another system on the same machine.
		n, err := fetchVarz(ctx, monitor)
		sameCluster := n.Cluster.Name != "" && n.Cluster.Name == conn.ConnectedClusterName()
		if err == nil && (n.ID == conn.ConnectedServerId() || sameCluster || options.elsewhere(conn)) {
			all = all.with(n, domain)
		}
	}
	return all
}

// usualMonitors gives NATS's usual monitoring port for each server that is on
// its usual client port.
func usualMonitors(urls []string) (monitors []string) {
	servers, _ := local.Remote{URL: strings.Join(urls, ",")}.Servers()
	for _, server := range servers {
		if server.Port() == strconv.Itoa(nats.DefaultPort) {
			monitors = append(monitors, net.JoinHostPort(server.Hostname(), "8222"))
		}
	}
	return monitors
}

func fetchVarz(ctx context.Context, monitor string) (n node, err error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	if !strings.Contains(monitor, "://") {
		monitor = "http://" + monitor
	}
	url := strings.TrimSuffix(strings.TrimRight(monitor, "/"), "/varz") + "/varz"
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return n, err
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return n, err
	}
	defer func() { _ = response.Body.Close() }()
	return n, json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&n)
}

// checkSync lets a minority of nodes be silent, so that a writer can be
// restarted while a node is down.
func checkSync(all nodes, assume bool) api.Check {
	const set = "Set `sync_interval: always` in the jetstream block of every node"
	failed := api.Problem
	if assume {
		failed = api.Warning
	}
	for _, n := range all {
		if !n.JetStream.Config.SyncAlways {
			return failed.Check("sync", "the NATS server "+n.Name+" acknowledges writes before they are on disk: "+
				"its sync_interval is not always", set+", and restart them.")
		}
	}
	confirmed := fmt.Sprintf("`sync_interval: always` is confirmed on %d of %d nodes", len(all), all.size())
	switch {
	case len(all) == all.size():
		return api.OK.Check("sync", confirmed, "")
	case 2*len(all) > all.size():
		return api.Warning.Check("sync", confirmed, "The others did not answer.")
	case assume:
		return api.Warning.Check("sync", "`sync_interval: always` is assumed, not confirmed",
			"To have it confirmed, serve with each node's --nats-monitor URL.")
	}
	return api.Problem.Check("sync", "cannot confirm that NATS has `sync_interval: always`, "+
		"without which a crash loses acknowledged events",
		set+". Then serve with each node's --nats-monitor URL, or with --assume-sync.")
}
