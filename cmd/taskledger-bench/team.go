package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
)

func init() { suites["team"] = team }

// teamServer is a `serve --listen` on a new ledger.
type teamServer struct {
	url, dir string
	owner    *client.Client
}

func (b *bench) listen() teamServer {
	dir := b.ledger()
	server := b.command(dir, "serve", "--listen", "127.0.0.1:0", "--json")
	out := must(server.StdoutPipe())
	check(server.Start())
	b.later(func() {
		_ = server.Process.Signal(os.Interrupt) // it may have ended
		_ = server.Wait()
	})
	var served struct{ URL string }
	check(json.NewDecoder(out).Decode(&served))
	return teamServer{served.URL, dir, b.client(dir, "owner")}
}

func (s teamServer) token(ctx context.Context, name string) string {
	return string(must(s.owner.CreateToken(ctx, name, commands.RoleAgent)).Token)
}

func team(b *bench) {
	const agents = 64
	overNATS := func(b *bench) func(int) round { return b.fleet(b.listen().dir) }
	rates := b.contest(agents, (*bench).overHTTP, overNATS)
	atLeast(fmt.Sprintf("create, claim, complete by %d over HTTP", agents), rates[0], rates[1].named("NATS"), 0.7)
	eventStreams(b)
}

// overHTTP gives each agent a token and a connection of its own.
func (b *bench) overHTTP() func(agent int) round {
	server := b.listen()
	return func(agent int) round {
		token := server.token(b.ctx, "agent"+strconv.Itoa(agent))
		c := must(client.Open(client.Options{Dir: b.folder(), URL: server.url, Token: token, Timeout: 5 * time.Minute}))
		b.later(c.Close)
		return b.round(c)
	}
}

// eventStreams has a thousand streams follow a ledger, while tasks are made at 20 a second.
func eventStreams(b *bench) {
	crowd, tasks, server := b.size(1000), b.size(200), b.listen()
	ctx, stop := context.WithTimeout(b.ctx, 3*time.Minute)
	defer stop()
	request := must(http.NewRequestWithContext(ctx, http.MethodGet, server.url+"/v1/main/events?from=1", nil))
	request.Header.Set("Authorization", "Bearer "+server.token(ctx, "watcher"))
	var readers sync.WaitGroup
	arrivals := make([][]time.Time, crowd)
	for i := range crowd {
		response := must(new(http.Transport).RoundTrip(request))
		readers.Go(func() { arrivals[i] = readInOrder(response, tasks) })
	}
	made := make([]time.Time, tasks)
	pace := time.NewTicker(50 * time.Millisecond)
	defer pace.Stop()
	for i := range made {
		<-pace.C
		made[i] = must(server.owner.Create(ctx, commands.Create{Subject: roundSubject})).CreatedAt.Std()
	}
	readers.Wait()
	var heard delays
	for _, times := range arrivals {
		for i, arrived := range times {
			heard.add(arrived.Sub(made[i]))
		}
	}
	if missed := crowd*tasks - len(heard.times); missed > 0 {
		check(fmt.Errorf("the streams missed %d events", missed))
	}
	noted(fmt.Sprintf("from an event to each of %d streams; none of %d missed", crowd, len(heard.times)),
		heard.String())
}

// readInOrder tells when each of the first events arrived. It stops at a gap or a repeat.
func readInOrder(response *http.Response, count int) (arrivals []time.Time) {
	defer func() { _ = response.Body.Close() }()
	for lines := bufio.NewScanner(response.Body); len(arrivals) < count && lines.Scan(); {
		id, isID := strings.CutPrefix(lines.Text(), "id: ")
		if !isID {
			continue
		}
		if id != strconv.Itoa(len(arrivals)+1) {
			break
		}
		arrivals = append(arrivals, time.Now())
	}
	return arrivals
}
