package cluster

import (
	"context"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/internal/storage/natslog"
	"github.com/taskledger/taskledger/internal/system/wait"
)

// A clustered server that passes its max_file_store drops out of every election. Once most
// have, nothing is answered and no stream can be removed. So the writer stops short of that.

const (
	// A node is full once less is left than serverReserve, or than a tenth of a small store.
	serverReserve = 128 << 20
	// The nodes are asked often while any has less than ampleRoom left.
	ampleRoom           = 4 << 30
	askOften, askSeldom = time.Second, time.Minute
)

func (n node) room() natslog.Room {
	room := natslog.Room{
		Limit: natslog.ServerLimit, Used: n.JetStream.Stats.Storage, Size: n.JetStream.Config.MaxStorage,
	}
	if n.JetStream.Meta.Size > 1 {
		room.Size -= min(room.Size/10, serverReserve)
	}
	return room
}

func (n node) full() bool { return n.room().Size > 0 && n.room().Used >= n.room().Size }

// leastRoom gives the bytes that every node has left, or 0 if none has answered.
func (all nodes) leastRoom() (least int64) {
	for i, n := range all {
		if left := n.room().Size - n.room().Used; i == 0 || left < least {
			least = left
		}
	}
	return least
}

// mostlyFull reports whether most of the nodes that hold a stream are full.
func (all nodes) mostlyFull(stream *jetstream.ClusterInfo) bool {
	full := 0
	for _, n := range all {
		holds := n.Name == stream.Leader ||
			slices.ContainsFunc(stream.Replicas, func(peer *jetstream.PeerInfo) bool { return peer.Name == n.Name })
		if holds && n.full() {
			full++
		}
	}
	return 2*full > len(stream.Replicas)+1
}

// watchServers notes the nodes' room until ctx ends. On a cluster, it has commands refused
// while the stream's nodes are full.
func (m *member) watchServers(ctx context.Context, domain string) {
	var pause time.Duration
	for ; ctx.Err() == nil; _ = wait.Sleep(ctx, pause) {
		all := askNodes(ctx, m.conn, m.options, domain)
		m.serverRoom.Store(all.leastRoom())
		pause = askSeldom
		if all.leastRoom() < ampleRoom {
			pause = askOften
		}
		if all.size() == 1 || !slices.ContainsFunc(all, node.full) {
			m.leader.serversFull.Store(false)
			continue
		}
		stream, err := m.js.Stream(ctx, natslog.StreamName(m.options.Ledger))
		// Without an answer, full nodes are the likely cause.
		full := err != nil || stream.CachedInfo().Cluster != nil && all.mostlyFull(stream.CachedInfo().Cluster)
		if was := m.leader.serversFull.Swap(full); full && !was {
			m.log.Warn("NATS is at "+natslog.ServerLimit.Name, "hint", natslog.ServerLimit.Remedy)
		}
	}
}
