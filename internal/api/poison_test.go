package api_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/storage/rewrite"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

var seeds = flag.Uint64("seeds", 16, "how many random ledgers to try")

// subject is a ledger in memory that gets random requests for every operation in the table.
type subject struct {
	t      *testing.T
	random *rand.Rand
	ledger *replay.Ledger
	sense  replay.Sense
	log    []events.Record
	now    events.Time
}

func newSubject(t *testing.T, seed uint64) *subject {
	s := &subject{t: t, random: rand.New(rand.NewPCG(seed, 1))}
	s.ledger, s.now = replay.New(s), events.TimeOf(time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC))
	return s
}

func eachSeed(t *testing.T, test func(*subject)) {
	for seed := range *seeds {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) { test(newSubject(t, seed)) })
	}
}

func (s *subject) Read(_ context.Context, seqs []uint64) iter.Seq2[events.Record, error] {
	return func(yield func(events.Record, error) bool) {
		for _, seq := range seqs {
			if !yield(s.log[seq-1], nil) {
				return
			}
		}
	}
}

func (s *subject) store(record events.Record) error {
	s.log = append(s.log, record)
	s.sense.Apply(s.ledger, &record)
	return nil
}

// use sends n requests. Any may be refused, but none may panic or give what cannot be sent.
func (s *subject) use(n int) {
	handlers := api.Handlers()
	writes := slices.DeleteFunc(api.Handlers(), func(op *api.Handler) bool { return op.Command == nil })
	handlers = slices.Concat(handlers, writes, writes,
		slices.Repeat([]*api.Handler{api.Claim.Handler, api.Stop.Handler}, 8))
	for range n {
		s.now = s.now.Add(pick(s.random, []time.Duration{0, time.Second, time.Second, time.Hour, -time.Hour}))
		env := commands.Env{Now: s.now, List: "default", Actor: pick(s.random, []string{"ann", "ann", "bob"})}
		env.Zone, env.Session = time.LoadLocation, pick(s.random, []string{"", "", "", "one"})
		if env.User = pick(s.random, []string{"", "", "ann", "eve"}); env.User != "" {
			env.Role = commands.RoleAgent
		}
		made := arguments{Rand: s.random}
		list := s.ledger.State.List(env.List)
		claimed := slices.Collect(list.WithStatus(projections.InProgress))
		if len(claimed) > 0 && s.random.IntN(3) > 0 {
			made.task = pick(s.random, claimed)
		}
		made.run = list.Run(list.LastRun)
		op := pick(s.random, handlers)
		if list.LastTask == 0 {
			op = pick(s.random, []*api.Handler{api.Import.Handler, api.Plan.Handler})
		} else if made.task != nil && made.task.Submission != nil && s.random.IntN(2) == 0 {
			op = api.Save.Handler // few tasks get this far
		}
		s.request(op, made.value(op.Request, ""), env)
		if s.random.IntN(10) == 0 {
			s.upkeep()
		}
	}
}

func (s *subject) request(op *api.Handler, args string, env commands.Env) {
	defer func() {
		if cause := recover(); cause != nil {
			s.t.Logf("%s %s", op.Name, args)
			panic(cause)
		}
	}()
	var result any
	var err error
	clock := projections.Clock{Now: s.now}
	switch {
	case op.Query != nil:
		view := replay.View{Ledger: s.ledger, Clock: clock, ListName: env.List, Agent: env.Actor}
		result, err = op.Query(s.t.Context(), view, []byte(args))
	case op.Command != nil:
		decoded, undecodable := op.Command([]byte(args))
		if undecodable != nil {
			return
		}
		records, refusal := s.decide(decoded.Command, env)
		if refusal != nil {
			return
		}
		state := s.ledger.State
		result, err = decoded.Reply(commands.Outcome{
			State: state, List: state.List(env.List), Events: records, Clock: clock,
		})
	}
	if _, unsendable := events.Marshal(result); err == nil && unsendable != nil {
		s.t.Fatalf("the reply to %s %s cannot be encoded: %v", op.Name, args, unsendable)
	}
}

func (s *subject) decide(command commands.Command, env commands.Env) ([]events.Record, error) {
	decision, err := commands.Decide(command, s.ledger.State, env)
	if env.Role != "" {
		s.checkConfined(command, decision, env.User)
	}
	first := len(s.log)
	for i, e := range decision.Events {
		e.Command, e.Last = strconv.Itoa(first), i == len(decision.Events)-1
		record, err := events.Seal(e, s.ledger.Head)
		if err != nil {
			s.t.Fatalf("the rules accept %+v, but its event does not read back: %v", command, err)
		}
		_ = s.store(record)
	}
	return s.log[first:], err
}

// checkConfined checks that an agent's token has left alone the claims and runs of others.
func (s *subject) checkConfined(command commands.Command, decision commands.Decision, user string) {
	if _, imports := command.(commands.Import); imports {
		return // it ends only the claims that its source made
	}
	list := s.ledger.State.List("default")
	for task := range list.WithStatus(projections.InProgress) {
		if task.Claim.User == user || task.Claim.Handed() && task.Claim.Owner != task.Claim.Actor {
			continue
		}
		ends := func(e events.Event) bool { return e.Task == task.ID && slices.Contains(endings, e.Type) }
		if slices.ContainsFunc(decision.Events, ends) || slices.Contains(decision.Renewed, task.Token) {
			s.t.Fatalf("%s acts on a claim of %q with %#v", user, task.Claim.User, command)
		}
	}
	for run := range list.Running() {
		ends := func(e events.Event) bool {
			ended, _ := e.Data.(*events.Ended)
			stopped, _ := e.Data.(*events.StopRequested)
			return ended != nil && ended.Run == run.ID || stopped != nil && stopped.Run == run.ID
		}
		touched := slices.ContainsFunc(decision.Events, ends) || slices.Contains(decision.Renewed, run.Token)
		if run.User != user && touched {
			s.t.Fatalf("%s acts on a run of %q with %#v", user, run.User, command)
		}
	}
}

var endings = []events.Type{
	events.TaskReleased, events.TaskCompleted, events.TaskDeleted, events.TaskSubmitted, events.TaskSaved,
}

// upkeep does what a writer does by itself.
func (s *subject) upkeep() {
	env := commands.Env{Now: s.now, List: "default", Actor: events.WriterName, Zone: time.LoadLocation}
	state := s.ledger.State
	s.ledger = s.ledger.Fork()
	for _, due := range []iter.Seq2[string, commands.Command]{
		commands.Due(state, s.now), commands.AfterSetback(state, s.now),
	} {
		for _, command := range due {
			if _, err := s.decide(command, env); err != nil {
				s.t.Fatalf("the writer's own %T fails: %v", command, err)
			}
		}
	}
	for lease := range state.List(env.List).Leases() {
		_, _ = s.decide(commands.Expiry(lease, 0), env)
		break
	}
}

func export(log []events.Record) *bytes.Reader {
	var text bytes.Buffer
	var head events.Head
	for _, record := range log {
		fmt.Fprintf(&text, "%s\n", record.Raw)
		head = record.Head()
	}
	fmt.Fprintf(&text, `{"head":"%s"}`, head)
	return bytes.NewReader(text.Bytes())
}

func (s *subject) encode(ledger *replay.Ledger) []byte {
	var encoded bytes.Buffer
	if err := ledger.Encode(gob.NewEncoder(&encoded)); err != nil {
		s.t.Fatal(err)
	}
	return encoded.Bytes()
}

// checkExport checks that the ledger's export opens, as the same ledger.
func (s *subject) checkExport() {
	opened, err := replay.Open(export(s.log))
	if err != nil {
		s.t.Fatal(err)
	}
	if !bytes.Equal(s.encode(opened), s.encode(s.ledger)) {
		s.t.Fatal("the export gives another state")
	}
	list := s.ledger.State.List("default").At(s.now)
	queued := slices.Collect(list.Ready())
	for task := range list.Tasks() {
		inQueue := slices.ContainsFunc(queued, func(q *projections.Task) bool { return q.ID == task.ID })
		if inQueue != task.Ready(s.now) {
			s.t.Fatalf("the ready queue is wrong about %s", task.ID)
		}
	}
}

func TestNoRequestPoisonsALedger(t *testing.T) {
	t.Parallel()
	unseen := slices.DeleteFunc(events.Types(), func(kind events.Type) bool {
		return strings.HasPrefix(string(kind), "ledger.")
	})
	test := func(s *subject) {
		s.use(1500)
		s.checkExport()
		for _, record := range s.log {
			unseen = slices.DeleteFunc(unseen, func(kind events.Type) bool { return kind == record.Type })
		}
	}
	eachSeed(t, test)
	// Some types are rare, and each new operation changes what the seeds draw.
	for seed := *seeds; len(unseen) > 0 && seed < *seeds+100; seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) { test(newSubject(t, seed)) })
	}
	if len(unseen) > 0 {
		t.Errorf("no request gave an event of the types %s, so the test does not cover them", unseen)
	}
}

func TestARepairedLedgerWorksWhateverWasLost(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(s *subject) {
		s.use(600)
		stored, acknowledged := s.log, s.ledger.Head
		s.log, s.ledger = nil, replay.New(s)
		stored = slices.DeleteFunc(stored, func(events.Record) bool { return s.random.IntN(4) == 0 })
		source := rewrite.Source{Acknowledged: acknowledged, Read: func(visit func(events.Record) error) (err error) {
			for _, record := range stored {
				err = errors.Join(err, visit(record))
			}
			return err
		}}
		newID := func() string { return strconv.Itoa(s.random.Int()) }
		if _, err := rewrite.Rebuild(source, rewrite.Env{Actor: "ann", Now: s.now, NewID: newID}, s.store); err != nil {
			s.t.Fatal(err)
		}
		s.use(600)
		s.checkExport()
	})
}

// A forger can also add a repair, which excuses any order. The ledger must then still answer.
func TestAShuffledHistoryIsRefusedAndHarmless(t *testing.T) {
	t.Parallel()
	eachSeed(t, func(s *subject) {
		s.use(600)
		stored := s.log
		s.log, s.ledger = nil, replay.New(s)
		for i, from := range s.random.Perm(len(stored)) {
			e := stored[from].Event
			e.Time, e.Last = stored[i].Time, true
			record, _ := events.Seal(e, s.ledger.Head)
			_ = s.store(record)
		}
		_, err := replay.Open(export(s.log))
		if _, damaged := errors.AsType[*events.Damage](err); !damaged {
			s.t.Fatalf("opening it gave %v", err)
		}
		s.use(600)
	})
}
