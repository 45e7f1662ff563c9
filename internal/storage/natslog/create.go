package natslog

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/taskledger/taskledger/commands"
)

// ClusterReplicas is how many replicas a stream gets on a cluster by default.
const ClusterReplicas = 3

// leastMaxBytes is the smallest max_bytes worth asking for.
const leastMaxBytes = 16 << 10

// newStream is a stream that has to be created.
type newStream struct {
	config jetstream.StreamConfig
	// probe is a subject on which no stream may answer yet.
	probe string
	// An account may require max_bytes, which NATS then reserves. The stream asks for
	// at most maxBytes, and at most one part in share of what the account has left.
	maxBytes, share int64
}

// create makes the stream in a way that the system allows.
func (n newStream) create(ctx context.Context, js jetstream.JetStream) (jetstream.Stream, error) {
	if err := checkUnheard(ctx, js, n.config.Name, n.probe); err != nil {
		return nil, err
	}
	config := n.config
	config.Replicas = cmp.Or(config.Replicas, ClusterReplicas)
	for {
		stream, err := js.CreateStream(ctx, config)
		refusal, refused := errors.AsType[*jetstream.APIError](err)
		if !refused {
			return stream, err
		}
		switch code := refusal.ErrorCode; {
		case code == errCodeNotClustered && n.config.Replicas == 0:
			config.Replicas = 1
		case code == errCodeMaxBytesRequired && config.MaxBytes == 0:
			if config.MaxBytes, err = n.reservation(ctx, js, config.Replicas); err != nil {
				return nil, err
			}
		case lacksStorage(refusal) && config.MaxBytes > leastMaxBytes:
			config.MaxBytes /= 4 // the servers have less than the account may use
		default:
			// Another process may have made it just now, with subjects or a size of its own.
			if stream, err := js.Stream(ctx, config.Name); err == nil {
				return stream, nil
			}
			return nil, explainCreate(config.Name, refusal)
		}
	}
}

func (n newStream) reservation(ctx context.Context, js jetstream.JetStream, replicas int) (int64, error) {
	account, err := js.AccountInfo(ctx)
	if err != nil {
		return 0, err
	}
	size := n.maxBytes
	tier, quota := tierOf(account, replicas)
	if quota.Size >= 0 {
		size = min(size, (quota.Size-max(quota.Used, int64(tier.ReservedStore)))/n.share)
	}
	size = max(size, leastMaxBytes)
	if tier.Limits.StoreMaxStreamBytes > 0 {
		size = min(size, tier.Limits.StoreMaxStreamBytes)
	}
	return size, nil
}

func explainCreate(name string, refusal *jetstream.APIError) error {
	switch code := refusal.ErrorCode; {
	case code == errCodeNotClustered:
		return commands.Invalid.Errorf("this JetStream is on one server, and cannot keep several replicas").
			WithHint("Leave out --replicas.")
	case lacksStorage(refusal), refusal.Code == http.StatusBadRequest && code != errCodeNoPeers &&
		code != jetstream.JSErrCodeStreamNameInUse:
		return commands.Invalid.Errorf("NATS will not make the stream %s: %s", name, refusal.Description).
			WithHint("Have that limit or setting changed. A system needs one stream for each ledger, and one more.")
	}
	return refusal // a cluster may still be forming
}
