package dispatch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/replay"
)

// stub is a ledger that answers every request with err, and stores nothing.
type stub struct {
	err       error
	submitted []Command
}

func (*stub) Err() error           { return nil }
func (*stub) Saw(commands.Env)     {}
func (*stub) Tokens() access.Table { return nil }

func (s *stub) View(context.Context) (replay.View, error) {
	return replay.View{Ledger: replay.Empty()}, s.err
}

func (s *stub) Submit(command Command) {
	s.submitted = append(s.submitted, command)
	command.Done(nil, s.err)
}

func (s *stub) dispatcher() *Dispatcher {
	return New(func(string, bool) (Ledger, error) { return s, nil })
}

func do(d *Dispatcher, operation, body string) api.Reply[any] {
	request := Request{Ledger: "main", Operation: operation, Body: []byte(body)}
	return d.Do(context.Background(), request, func(_, _ uint64) {})
}

func attempt(n int) string {
	return fmt.Sprintf(`{"id":"0198c0de-0000-7000-8000-000000000001","agent":"ann","attempt":%d}`, n)
}

func wantError(t *testing.T, reply api.Reply[any], code commands.Code, final bool) {
	t.Helper()
	if reply.Error == nil || reply.Error.Code != code || reply.Final != final {
		t.Fatalf("got %v, final %t; want %s, final %t", reply.Error, reply.Final, code, final)
	}
}

func TestOnlyAnErrorThatMayPassIsRetried(t *testing.T) {
	full := errors.New("the disk is full")
	for _, c := range []struct {
		err   error
		code  commands.Code
		final bool
	}{
		{errors.New("unknown"), commands.Unavailable, true},
		{Retryable(full), commands.Unavailable, true},
		{Retryable(events.ErrNewerFormat), commands.Unavailable, true},
		{fmt.Errorf("append: %w", Retryable(errors.New("no leader"))), commands.Unavailable, false},
		{context.DeadlineExceeded, commands.Unavailable, false},
		{commands.Unavailable.Errorf("overloaded"), commands.Unavailable, false},
		{Retryable(&events.Damage{Seq: 1}), commands.Damaged, false},
		{commands.Blocked.Errorf("blocked"), commands.Blocked, false},
	} {
		t.Run(c.err.Error(), func(t *testing.T) {
			d := (&stub{err: c.err}).dispatcher()
			d.Lasting = func(err error) bool { return errors.Is(err, full) }
			wantError(t, do(d, "claim", attempt(0)), c.code, c.final)
			wantError(t, do(d, "lists", ""), c.code, c.final)
		})
	}
}

func TestAnInvalidRequestReachesNoLedger(t *testing.T) {
	ledger := new(stub)
	for _, c := range []struct{ operation, body string }{
		{"unheard_of", attempt(0)},
		{"claim", "{\"agent\":\"\xff\"}"},
		{"claim", `{}`},
		{"claim", `{"agent":"taskledger"}`},
		{"create", `{"agent":"ann","args":{"subject":"x","notBefore":"9999-12-31T23:59:59-05:00"}}`},
		{"claim", `{"agent":"ann","id":"1"}`},
		{"claim", `{"agent":"ann","args":{"misspelt":1}}`},
	} {
		wantError(t, do(ledger.dispatcher(), c.operation, c.body), commands.Invalid, false)
	}
	if len(ledger.submitted) > 0 {
		t.Fatalf("submitted %+v", ledger.submitted)
	}
}

func TestADeepOrWideRequestIsRefusedUnparsed(t *testing.T) {
	for _, args := range []string{
		strings.Repeat("[", 1_000_000), `{"tasks":[{}` + strings.Repeat(",{}", 300_000) + "]}",
	} {
		wantError(t, do(new(stub).dispatcher(), "plan", `{"agent":"ann","args":`+args+"}"), commands.TooLarge, false)
	}
}

func TestTheCallerIsAuthorisedBeforeALedgerIsMade(t *testing.T) {
	ledger, found := new(stub), 0
	d := New(func(string, bool) (Ledger, error) {
		found++
		return ledger, nil
	})
	request := Request{Ledger: "main", Operation: "claim", Body: []byte(attempt(0))}
	request.Caller = Caller{Err: commands.Unauthorized.Errorf("who?")}
	wantError(t, d.Do(t.Context(), request, nil), commands.Unauthorized, false)
	request.Caller = Caller{User: "bob"}
	d.Do(t.Context(), request, nil)
	if found != 1 || ledger.submitted[0].Env.User != "bob" {
		t.Fatalf("the ledger was found %d times, and given %+v", found, ledger.submitted)
	}
}

func TestAPanicFailsOnlyItsOwnRequest(t *testing.T) {
	d := new(stub).dispatcher()
	Provide(d, api.Status, func(context.Context, Scope, struct{}) (api.Writer, error) { panic("in a query") })
	reply := do(d, "status", "")
	wantError(t, reply, commands.Unavailable, true)
	if !strings.Contains(reply.Error.Message, "in a query") || len(d.queries) != 0 {
		t.Fatalf("got %v, with %d queries still counted", reply.Error, len(d.queries))
	}

	broken := &api.Handler{Name: "broken", Command: func([]byte) (api.Decoded, error) { panic("in decoding") }}
	d.command(broken, accepted{}, nil, func(result any, err error) { reply = d.reply(result, err) })
	wantError(t, reply, commands.Unavailable, true)
	if !strings.Contains(reply.Error.Message, "in decoding") {
		t.Fatal(reply.Error)
	}
}

func TestALateAttemptIsTurnedAwayByTheNextWriterToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ledger := &stub{err: commands.NoneReady.Errorf("none")}
		first, saved, replied := ledger.dispatcher(), make(chan error), make(chan api.Reply[any], 1)
		first.Retries.Save = func() error { return <-saved }
		go func() { replied <- do(first, "claim", attempt(1)) }()
		synctest.Wait()
		if len(replied) > 0 {
			t.Fatal("the refusal was sent before it was saved")
		}
		next := ledger.dispatcher()
		next.Retries.Adopt(first.Retries.Unlogged(time.Now()), time.Now())
		saved <- nil
		wantError(t, <-replied, commands.NoneReady, false)
		for _, d := range []*Dispatcher{first, next} {
			wantError(t, do(d, "claim", attempt(0)), commands.Unavailable, false)
		}
		if len(ledger.submitted) != 1 {
			t.Fatalf("%d attempts reached the ledger", len(ledger.submitted))
		}

		// A refusal that could not be saved is no promise, so its caller has to ask again.
		first.Retries.Save = func() error { return errors.New("deposed") }
		wantError(t, do(first, "claim", attempt(2)), commands.Unavailable, false)
	})
}
