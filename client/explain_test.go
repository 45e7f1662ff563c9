package client_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// meddle gives a random command, which the rules may refuse.
func meddle(ctx context.Context, c *client.Client, random *rand.Rand) (err error) {
	some := func() projections.Ref { return projections.Ref(strconv.Itoa(1 + random.IntN(8))) }
	word := "text " + strconv.Itoa(random.IntN(100))
	switch id := some(); random.IntN(12) {
	case 0, 1:
		_, err = c.Create(ctx, commands.Create{Subject: word})
	case 2:
		_, err = c.Claim(ctx, commands.Claim{})
	case 3:
		_, err = c.Complete(ctx, commands.Complete{ID: id, Result: word, Authority: commands.Authority{Force: true}})
	case 4:
		_, err = c.Release(ctx, commands.Release{ID: id, Reason: events.ReasonFailed})
	case 5:
		_, err = c.Delete(ctx, commands.Delete{ID: id, Cascade: true})
	case 6:
		_, err = c.Note(ctx, commands.Note{ID: id, Text: word})
	case 7:
		_, err = c.Update(ctx, commands.Update{ID: id, Parent: new(some())})
	case 8:
		edit := commands.Edit{Description: &word, AddLabels: []string{word}, Held: new(random.IntN(3) == 0)}
		_, err = c.Update(ctx, commands.Update{ID: id, Edit: edit})
	case 9:
		_, err = c.Redo(ctx, id, nil)
	default:
		_, err = c.Update(ctx, commands.Update{
			ID: id, AddBlockedBy: []projections.Ref{some()}, RemoveBlockedBy: []projections.Ref{some()},
		})
	}
	return err
}

// everythingAt is the list, its graph and its first tasks in full, as JSON.
func everythingAt(t *testing.T, c *client.Client, at *replay.Point) string {
	t.Helper()
	ctx := t.Context()
	page := testbed.Must(c.List(ctx, replay.List{At: at}))(t)
	all := []any{page, testbed.Must(c.List(ctx, replay.List{At: at, Filter: projections.Filter{Ready: true}}))(t),
		testbed.Must(c.Graph(ctx, replay.Graph{At: at}))(t)}
	for id := range min(page.Counts.Total+page.Counts.Deleted, 3) {
		all = append(all, testbed.Must(c.Get(ctx, replay.Get{ID: projections.Ref(strconv.Itoa(id + 1)), At: at}))(t))
	}
	return string(testbed.Must(events.Marshal(all))(t))
}

func TestThePastIsWhatWasServedThen(t *testing.T) {
	testbed.EachTransport(t, func(t *testing.T, ledger testbed.Ledger) {
		ctx, seed := t.Context(), rand.Uint64()
		t.Log("seed", seed)
		random, ann := rand.New(rand.NewPCG(seed, 0)), ledger.Client("ann")
		agents := []*client.Client{ann, ann, testbed.Must(ann.As("bob"))(t), testbed.Must(ann.InList("other"))(t)}
		served := map[uint64]string{0: everythingAt(t, ann, nil)}
		for len(served) < 60 {
			err := meddle(ctx, agents[random.IntN(len(agents))], random)
			if errors.Is(err, commands.Unavailable) {
				t.Fatal(err)
			}
			if seq := testbed.Must(ann.Head(ctx))(t).Seq; served[seq] == "" {
				served[seq] = everythingAt(t, ann, nil)
			}
		}

		var export bytes.Buffer
		testbed.Must(ann.Export(ctx, &export))(t)
		exported := testbed.Must(replay.Open(bytes.NewReader(export.Bytes())))(t)
		offline := testbed.Must(client.Open(client.Options{Export: exported}))(t)
		ledger.Crash()
		for seq, want := range served {
			for name, c := range map[string]*client.Client{"the server": ann, "the export": offline} {
				if got := everythingAt(t, c, &replay.Point{Seq: seq}); got != want {
					t.Fatalf("at %d, %s gives\n%s\nbut it was\n%s", seq, name, got, want)
				}
			}
		}
	})
}
