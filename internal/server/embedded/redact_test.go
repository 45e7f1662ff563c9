package embedded_test

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/replay"
)

const secret = "hunter2-of-staging"

func (l *ledger) leak() {
	testbed.Must(l.client.Create(l.Context(), commands.Create{Subject: "Use " + secret}))(l)
}

func (l *ledger) redact() client.Redacted {
	l.Helper()
	return testbed.Must(l.client.Redact(l.Context(), client.Redaction{Text: secret}))(l)
}

// clean checks that no file in the folder has the secret.
func (l *ledger) clean() {
	l.Helper()
	l.check(filepath.WalkDir(l.dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secret)) {
				l.Errorf("%s has the secret", path)
			}
		}
		return nil
	}))
}

// busy has agents call work until stop, which gives the number of calls.
func busy(t *testing.T, agents int, work func(agent int) error) (stop func() int) {
	var all sync.WaitGroup
	var stopped atomic.Bool
	var calls atomic.Int64
	for agent := range agents {
		all.Go(func() {
			for !stopped.Load() {
				if err := work(agent); err != nil {
					t.Errorf("an agent got %v", err)
					return
				}
				calls.Add(1)
			}
		})
	}
	stop = func() int {
		stopped.Store(true)
		all.Wait()
		return int(calls.Load())
	}
	t.Cleanup(func() { stop() })
	return stop
}

func TestAgentsAndWatchersGoOnThroughRedactions(t *testing.T) {
	t.Parallel()
	l := newLedger(t)
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	defer cancel()
	l.leak()
	claimed := testbed.JSON[struct{ Claim uint64 }](l, l.dir, "claim", "1", "--lease", "10m")
	testbed.JSON[struct{}](l, l.dir, "create", "Elsewhere", "--ledger", "other")
	pid := testbed.JSON[struct{ PID int }](l, l.dir, "status").PID
	watched := make(chan uint64)
	go func() {
		var seen uint64
		for record, err := range l.client.Watch(ctx, client.Watch{From: 1}) {
			if err != nil || record.Seq != seen+1 {
				t.Errorf("after %d the watcher got %d, %v", seen, record.Seq, err)
			}
			if seen++; record.Type == events.TaskCompleted {
				break
			}
		}
		watched <- seen
	}()
	stop := busy(t, 4, func(int) error {
		_, err := l.client.Create(ctx, commands.Create{Subject: "Meanwhile"})
		for _, failed := range l.client.History(ctx, replay.History{}) {
			err = errors.Join(err, failed)
		}
		return err
	})
	for range 3 {
		if got := l.redact(); got.Events != 1 {
			t.Errorf("redacted %+v", got)
		}
		l.leak()
	}
	l.redact()
	created := stop()
	testbed.JSON[struct{}](l, l.dir, "complete", "1", "--claim", fmt.Sprint(claimed.Claim))
	testbed.JSON[struct{}](l, l.dir, "note", "1", "still here", "--ledger", "other")
	verified := l.verify()
	if want := uint64(created + 4 + 4 + 2); verified.Events != want || <-watched != want ||
		len(verified.Redacted) != 4 || verified.Rebuilt {
		t.Errorf("after %d creations: %+v", created, verified)
	}
	if now := testbed.JSON[struct{ PID int }](l, l.dir, "status").PID; now != pid {
		t.Errorf("the server was %d, and is %d", pid, now)
	}
	l.clean()
}

// The moves of a redaction are done by hand, up to each step, from the files before and after one.
func TestARedactionCutOffAtAnyStepIsFinishedOrForgotten(t *testing.T) {
	t.Parallel()
	before, after := newLedger(t), testbed.Dir(t)
	before.leak()
	before.create(2, 3, 0)
	before.stop()
	before.check(os.CopyFS(after, os.DirFS(before.dir)))
	ledgerIn(t, after).redact()
	ledgerIn(t, after).stop()
	for done := range 8 {
		t.Run(fmt.Sprint(done), func(t *testing.T) {
			t.Parallel()
			l := newLedger(t)
			old := l.folder.Path("redacting", "main")
			built := filepath.Join(old, "new")
			l.check(os.CopyFS(l.dir, os.DirFS(before.dir)))
			l.check(os.CopyFS(l.folder.Path("repairing", "new"), os.DirFS(after)))
			in := func(folder, path string) string { return strings.Replace(path, l.dir, folder, 1) }
			headFile, snapshot := l.folder.HeadFile("main"), l.folder.Snapshot("main")
			for _, move := range [][2]string{
				{l.folder.Path("repairing"), old},
				{l.stream(), in(old, l.stream())},
				{snapshot, in(old, snapshot)},
				{headFile, in(old, headFile)},
				{in(built, l.stream()), l.stream()},
				{in(built, snapshot), snapshot},
				{in(built, headFile), headFile},
			}[:done] {
				l.check(errors.Join(os.MkdirAll(filepath.Dir(move[1]), 0o700), os.Rename(move[0], move[1])))
			}
			if unfinished := l.folder.HasUnfinishedRepair("main"); unfinished != (done > 0 && done < 7) {
				t.Errorf("a reader of the files takes it for unfinished: %v", unfinished)
			}
			if again := l.redact(); (again.Events == 1) != (done == 0) {
				t.Errorf("the second redaction gave %+v", again)
			}
			if got := l.subjects(); l.verify().Events != 4 ||
				!slices.Equal(got, []string{"Use [redacted]", "Task 2.", "Task 3."}) {
				t.Errorf("the ledger has %q", got)
			}
			l.clean()
		})
	}
}

func TestARedactionSurvivesSIGKILL(t *testing.T) {
	for _, sign := range []string{"repairing", "repairing/new/main.head", "redacting", "redacting/main/main.head"} {
		t.Run(sign, func(t *testing.T) {
			t.Parallel()
			l := newLedger(t)
			l.leak()
			stop := busy(t, 2, func(int) error {
				_, err := l.client.Create(t.Context(), commands.Create{Subject: "Meanwhile"})
				return err
			})
			ended := make(chan error, 1)
			go func() {
				_, err := l.client.Redact(t.Context(), client.Redaction{Text: secret})
				ended <- err
			}()
			for len(ended) == 0 {
				if _, err := os.Stat(l.folder.Path(sign)); err == nil {
					break
				}
				time.Sleep(50 * time.Microsecond) // a step gives no signal, and is short
			}
			testbed.Kill(l.dir)
			l.check(<-ended) // the client asks the next server
			created, verified := stop(), l.verify()
			if verified.Events != uint64(created+2) || len(verified.Redacted) != 1 {
				t.Errorf("after %d creations: %+v", created, verified)
			}
			l.clean()
		})
	}
}

func TestARedactionReachesWhatDamageLeft(t *testing.T) {
	t.Parallel()
	l := newLedger(t)
	l.leak()
	l.create(2, 3, 0)
	l.stop()
	l.flip(l.block(1), "Task 2.")
	kept := local.Folder(l.repair().Kept)
	torn := filepath.Join(l.folder.Store(), "unfinished", "TASKLEDGER_main-20270101T000000.000Z", "1.blk.from-9")
	l.check(os.MkdirAll(filepath.Dir(torn), 0o700))
	for _, path := range []string{torn, l.folder.Log(), l.folder.Snapshot("main") + ".new"} {
		l.check(os.WriteFile(path, []byte("Use "+secret), 0o600))
	}
	if got := l.redact(); got.Events != 1 || !slices.Contains(got.Files, torn) {
		t.Errorf("redacted %+v", got)
	}
	l.clean()
	if !bytes.Contains(l.read(strings.Replace(l.block(1), l.dir, string(kept), 1)), []byte("Task 3.")) {
		t.Error("the damaged files are not kept")
	}
	// Now the event that vouches for the replacement is lost.
	l.stop()
	l.flip(l.block(1), "ledger.redacted\",")
	l.repair()
	if verified := l.verify(); !slices.Equal(verified.Redacted, []uint64{1}) {
		t.Errorf("after a second repair: %+v", verified)
	}
}

// team is a server with --listen.
type team struct {
	*ledger
	url string
}

func (m team) request(token, method, path, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(m.Context(), method, m.url+"/v1/main/"+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	return (&http.Client{Timeout: testbed.Patience}).Do(request)
}

func (m team) post(token, operation, args string) (string, error) {
	response, err := m.request(token, http.MethodPost, operation, `{"args":`+args+`}`)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), errors.Join(err, response.Body.Close())
}

// stream opens the events from the first. Each call of until gives them up to a line that has a text.
func (m team) stream(token string) (until func(text string) string) {
	response := testbed.Must(m.request(token, http.MethodGet, "events?from=1", ""))(m)
	m.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func(text string) string {
		var read strings.Builder
		for lines.Scan() {
			if read.Write(lines.Bytes()); strings.Contains(lines.Text(), text) {
				return read.String()
			}
		}
		m.Fatalf("the stream ended before %s: %v", text, lines.Err())
		return ""
	}
}

func TestAnAdminRedactsOnATeamsServer(t *testing.T) {
	t.Parallel()
	m, tokens := team{ledger: newLedger(t)}, map[string]string{}
	for _, role := range []string{"admin", "agent", "auditor"} {
		tokens[role] = testbed.JSON[struct{ Token string }](m, m.dir, "token", "create", role, "--role", role).Token
	}
	serve := testbed.Command(t, m.dir, "serve", "--listen", "127.0.0.1:0", "--json")
	out := testbed.Must(serve.StdoutPipe())(t)
	m.check(serve.Start())
	t.Cleanup(func() { _ = serve.Wait() })
	var served struct{ URL string }
	m.check(json.NewDecoder(out).Decode(&served))
	m.url = strings.TrimSuffix(served.URL, "/")

	agent, until := tokens["agent"], m.stream(tokens["auditor"])
	testbed.Must(m.post(agent, "create", `{"subject":"Use `+secret+`"}`))(t)
	testbed.Must(m.post(agent, "start_run", `{"command":["env"]}`))(t)
	tail := testbed.Must(json.Marshal(map[string]any{"run": "run_001", "data": []byte("KEY=" + secret)}))(t)
	testbed.Must(m.post(agent, "share_tail", string(tail)))(t)
	until(secret)
	for _, role := range []string{"agent", "auditor"} {
		_, err := m.post(tokens[role], "redact", `{"text":"`+secret+`"}`)
		if !strings.HasPrefix(fmt.Sprint(err), "403") {
			t.Errorf("an %s got %v", role, err)
		}
	}
	stop := busy(t, 4, func(int) error {
		_, err := m.post(agent, "create", `{"subject":"Meanwhile"}`)
		return err
	})
	reply := testbed.Must(m.post(tokens["admin"], "redact", `{"text":"`+secret+`"}`))(t)
	late := m.stream(agent)("ledger.redacted")
	if strings.Contains(late, secret) || !strings.Contains(reply, `"events":1`) {
		t.Errorf("after %s, a new stream gave %.400s", reply, late)
	}
	stop()
	testbed.Must(m.post(agent, "create", `{"subject":"The last"}`))(t)
	if rest := until("The last"); !strings.Contains(rest, `"type":"ledger.redacted","actor":"admin","user":"admin"`) {
		t.Errorf("the open stream gave %.400s", rest)
	}
	var kept struct{ Result struct{ Data []byte } }
	m.check(json.Unmarshal([]byte(testbed.Must(m.post(agent, "get_tail", `{"run":"run_001"}`))(t)), &kept))
	if !bytes.HasPrefix(kept.Result.Data, []byte("KEY=[redacted]")) {
		t.Errorf("the run's tail is %q", kept.Result.Data)
	}
	m.clean()
}

func TestARedactionReachesEveryBackup(t *testing.T) {
	t.Parallel()
	root, l := t.TempDir(), newLedger(t)
	run := func(input string, args ...string) ([]byte, error) {
		cmd := testbed.Command(t, l.dir, args...)
		cmd.Env, cmd.Stdin = append(cmd.Environ(), "TASKLEDGER_BACKUP="+root), strings.NewReader(input)
		return cmd.CombinedOutput()
	}
	must := func(input string, args ...string) string {
		out, err := run(input, args...)
		if err != nil {
			t.Fatalf("%s: %v: %s", args, err, out)
		}
		return string(out)
	}
	must("", "create", "Use "+secret)
	must("", "create", "Task 2.")
	must("", "create", "Task 3.")
	l.stop()
	l.flip(l.block(1), "Task 2.")
	must("", "repair") // the backup so far is kept apart
	must("", "note", "1", "it is "+secret)
	if out := must(secret, "redact", "-", "--dry-run"); strings.Count(out, root) != 2 {
		t.Errorf("a dry run says %s", out)
	}
	must(secret, "redact", "-")
	backups := testbed.Must(local.Backups(root))(t)
	if len(backups) != 2 {
		t.Fatalf("the backups are %+v", backups)
	}
	for _, b := range backups {
		if export := must("", "export", "--file", b.Path); strings.Contains(export, secret) ||
			!strings.Contains(export, "ledger.redacted") {
			t.Errorf("%s has %s", b.Path, export)
		}
	}
	now, earlier := must("", "export", "--file", backups[0].Path), must("", "export", "--file", backups[1].Path)
	if now != string(l.export()) || !strings.Contains(earlier, "Task 2.") {
		t.Errorf("the backups have\n%s\nand\n%s", now, earlier)
	}

	// A kill just after the switch leaves the old stream's backup.
	must("", "create", "Use another-secret")
	l.stop()
	saved := filepath.Join(t.TempDir(), "saved")
	l.check(os.CopyFS(saved, os.DirFS(backups[0].Path)))
	must("another-secret", "redact", "-")
	l.check(os.CopyFS(backups[0].Path, os.DirFS(saved)))
	if out := must("another-secret", "redact", "-"); !strings.Contains(out, backups[0].Path) ||
		strings.Contains(must("", "export", "--file", backups[0].Path), "another-secret") {
		t.Errorf("running it again says %s", out)
	}
}
