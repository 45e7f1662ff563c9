package embedded_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/testkit/storetest"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
)

type repaired struct {
	Repaired bool
	Lost     []events.Span
	Kept     string
}

func (l *ledger) repair() repaired { return testbed.JSON[repaired](l, l.dir, "repair") }

func (l *ledger) block(n int) string { return l.stream("msgs", fmt.Sprint(n, ".blk")) }

// Each harm is done to a ledger of so many tasks, and returns the first bad seq
// and the last that is lost.
var harms = map[string]struct {
	tasks, size int
	do          func(*ledger) (first, last int)
}{
	"a flipped bit": {6, 0, func(l *ledger) (int, int) {
		l.flip(l.block(1), "Task 3.")
		return 3, 3
	}},
	"a flipped bit in the last event": {6, 0, func(l *ledger) (int, int) {
		l.flip(l.block(1), "Task 6.")
		return 6, 6
	}},
	"a cut tail": {6, 0, func(l *ledger) (int, int) {
		l.check(os.Truncate(l.block(1), int64(bytes.Index(l.read(l.block(1)), []byte("Task 4.")))))
		return 4, 6
	}},
	"a missing block": {70, events.MaxText, func(l *ledger) (int, int) {
		lost := bytes.Count(l.read(l.block(1)), []byte(`"seq":`))
		l.check(os.Remove(l.block(1)))
		return 1, lost
	}},
	"a missing stream": {6, 0, func(l *ledger) (int, int) {
		l.check(os.RemoveAll(l.stream()))
		return 1, 6
	}},
	"bad settings": {6, 0, func(l *ledger) (int, int) {
		l.flip(l.stream("meta.inf"), "TASKLEDGER")
		return 1, 0
	}},
}

func TestDamageIsNamedAndRepaired(t *testing.T) {
	for name, harm := range harms {
		for when, end := range map[string]func(*ledger){
			"after a stop": (*ledger).stop, "after a crash": (*ledger).crash, "while running": func(*ledger) {},
		} {
			t.Run(name+" "+when, func(t *testing.T) {
				t.Parallel()
				l := newLedger(t)
				l.create(1, harm.tasks, harm.size)
				want := l.subjects()
				end(l)
				first, last := harm.do(l)
				block, _ := os.ReadFile(l.block(1))
				l.damagedAt(first)
				l.stop()
				l.damagedAt(first)

				result, lost := l.repair(), []events.Span{{First: uint64(first), Last: uint64(last)}}
				if last < first {
					lost = nil
				}
				if !slices.Equal(result.Lost, lost) {
					t.Errorf("lost %v, not %v", result.Lost, lost)
				}
				if kept, _ := os.ReadFile(
					strings.Replace(l.block(1), l.dir, result.Kept, 1),
				); !bytes.Equal(
					kept,
					block,
				) {
					t.Error("the damaged block was not kept as it was")
				}
				if got := l.subjects(); !slices.Equal(got, slices.Delete(want, first-1, last)) {
					t.Errorf("salvaged %q", got)
				}
				if id := l.nextID(); id != harm.tasks+1 {
					t.Errorf("the next ID is %d", id)
				}
				if l.repair().Repaired {
					t.Error("the repaired ledger is not sound")
				}
			})
		}
	}
}

func TestDamageToOneLedgerLeavesTheOthers(t *testing.T) {
	t.Parallel()
	l := newLedger(t)
	l.create(1, 2, 0)
	testbed.JSON[any](t, l.dir, "create", "Elsewhere", "--ledger", "other")
	l.crash()
	l.flip(l.block(1), "Task 1.")
	testbed.JSON[any](t, l.dir, "complete", "1", "--ledger", "other")
	l.repair()
	if got := testbed.JSON[struct{ Status string }](
		t,
		l.dir,
		"get",
		"1",
		"--ledger",
		"other",
	); got.Status != "completed" {
		t.Errorf("the other ledger's task is %s", got.Status)
	}
}

func TestATornWriteIsNoDamage(t *testing.T) {
	t.Parallel()
	l := newLedger(t)
	l.create(1, 2, 0)
	headFile := l.read(l.folder.HeadFile("main"))
	l.create(3, 3, 0)
	l.crash()
	l.check(os.WriteFile(l.folder.HeadFile("main"), headFile, 0o600))
	l.check(os.Truncate(l.block(1), int64(len(l.read(l.block(1)))-20)))
	if id := l.nextID(); id != 3 || l.verify().Events != 3 {
		t.Errorf("the next ID is %d", id)
	}
}

func TestAForeignMessageStopsNothing(t *testing.T) {
	t.Parallel()
	l := newLedger(t)
	for i, end := range []func(){l.stop, l.crash} {
		l.create(i+1, i+1, 0)
		end()
		js, stop, err := storetest.Serve(l.folder.Store())
		l.check(err)
		_, err = js.Publish(t.Context(), "taskledger.main.log.default.task.created", []byte("hello"))
		stop()
		l.check(err)
	}
	if id := l.nextID(); id != 3 || l.repair().Repaired {
		t.Errorf("the next ID is %d", id)
	}
	if out := testbed.Must(
		testbed.Command(t, l.dir, "verify").Output(),
	)(
		t,
	); !bytes.Contains(
		out,
		[]byte("2 messages from strangers"),
	) {
		t.Errorf("verify says %s", out)
	}
}

// A finished repair is taken back a step at a time, which gives each state that
// a kill can leave.
func TestAKilledRepairIsFinishedOrForgotten(t *testing.T) {
	for undone := 1; undone <= 6; undone++ {
		t.Run(fmt.Sprint(undone), func(t *testing.T) {
			t.Parallel()
			l := newLedger(t)
			l.create(1, 3, 0)
			l.stop()
			l.flip(l.block(1), "Task 2.")
			kept := local.Folder(l.repair().Kept)
			in := func(folder, path string) string { return strings.Replace(path, l.dir, folder, 1) }
			headFile, snapshot := l.folder.HeadFile("main"), l.folder.Snapshot("main")
			for _, move := range [][2]string{
				{headFile, in(kept.Path("new"), headFile)},
				{l.stream(), in(kept.Path("new"), l.stream())},
				{in(string(kept), headFile), headFile},
				{in(string(kept), snapshot), snapshot},
				{in(string(kept), l.stream()), l.stream()},
				{string(kept), l.folder.Path("repairing")},
			}[:undone] {
				l.check(errors.Join(os.MkdirAll(filepath.Dir(move[1]), 0o700), os.Rename(move[0], move[1])))
			}
			if again := l.repair().Repaired; again != (undone == 6) {
				t.Errorf("a second repair was needed: %v", again)
			}
			if got := l.subjects(); !slices.Equal(got, []string{"Task 1.", "Task 3."}) {
				t.Errorf("salvaged %q", got)
			}
		})
	}
}

// The test runs itself again in a mount namespace, on a file system of 2 MiB.
func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	disk := os.Getenv("SMALL_DISK")
	if disk == "" {
		disk = t.TempDir()
		mounted := []string{"-rm", "sh", "-c", `mount -t tmpfs -o size=2m tmpfs "$0" && exec "$@"`, disk}
		if exec.Command("unshare", append(mounted, "true")...).Run() != nil {
			t.Skip("cannot mount a small file system")
		}
		cmd := exec.CommandContext(t.Context(), "unshare", append(mounted, os.Args[0], "-test.run=^"+t.Name()+"$")...)
		cmd.Env = append(os.Environ(), "SMALL_DISK="+disk)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}

	t.Cleanup(func() { testbed.Sweep(disk, t.Errorf) })
	l, ballast := ledgerIn(t, filepath.Join(disk, "ledger")), filepath.Join(disk, "ballast")
	l.check(os.WriteFile(ballast, make([]byte, 1<<20), 0o600))
	create := func() error {
		_, err := l.client.Create(
			t.Context(),
			commands.Create{Subject: "Task", Description: strings.Repeat("x", 50_000)},
		)
		// A client that had kept trying would say so.
		if err != nil &&
			(!strings.HasPrefix(err.Error(), "unavailable: the disk is full") ||
				strings.Contains(err.Error(), "gave up")) {
			t.Fatal(err)
		}
		return err
	}
	stored := 0
	for create() == nil {
		stored++
	}
	for _, end := range []func(){func() {}, l.crash, l.stop} {
		end()
		if create() == nil || len(l.subjects()) != stored {
			t.Fatalf("a full disk must refuse commands, and show all %d tasks", stored)
		}
	}

	// With not a byte left, no server can start.
	l.stop()
	if os.WriteFile(ballast, make([]byte, 2<<20), 0o600) == nil || create() == nil {
		t.Fatal("the disk is not full")
	}
	if head, err := l.client.Export(t.Context(), io.Discard); err != nil || int(head.Seq) != stored ||
		len(l.subjects()) != stored {
		t.Fatalf("with no server, the export ends at %d of %d events: %v", head.Seq, stored, err)
	}
	l.check(os.Remove(ballast))
	if create() != nil || int(l.verify().Events) != stored+1 {
		t.Errorf("the ledger should have %d events", stored+1)
	}
}

func TestAWriteThatTheDiskRefusesLosesNothing(t *testing.T) {
	t.Parallel()
	l := newLedger(t)
	l.create(1, 1, 0)
	l.stop()
	// The server that this call starts inherits its limit on a file's size.
	cmd := testbed.Command(t, l.dir)
	cmd.Path = testbed.Need(t, "sh")
	cmd.Args = []string{
		"sh",
		"-c",
		`ulimit -f 32 && exec taskledger create Large --description "$0"`,
		strings.Repeat("x", 100_000),
	}
	if out, _ := cmd.CombinedOutput(); !bytes.Contains(out, []byte("unavailable: the disk refused a write")) {
		t.Fatalf("got %s", out)
	}
	if id := l.nextID(); id != 2 || l.verify().Events != 2 {
		t.Errorf("the next ID is %d", id)
	}
}

func TestAZeroedPageIsDamageOnlyInWhatWasAcknowledged(t *testing.T) {
	t.Parallel()
	l := newLedger(t)
	l.create(1, 2, 0)
	headFile := l.read(l.folder.HeadFile("main"))
	var plan commands.Plan
	var step commands.Step
	step.Subject = "Planned"
	for range 100 {
		plan.Tasks = append(plan.Tasks, step)
	}
	testbed.Must(l.client.Plan(t.Context(), plan))(t)
	l.stop()
	block := l.read(l.block(1))
	clear(block[8192:][:4096])
	l.check(os.WriteFile(l.block(1), block, 0o600))

	// The head file shows that the plan was acknowledged, and without that the snapshot does.
	for _, witness := range []string{l.folder.HeadFile("main"), l.folder.Snapshot("main")} {
		if _, err := l.client.Lists(t.Context()); !errors.Is(err, commands.Damaged) {
			t.Fatalf("got %v", err)
		}
		l.stop()
		if !bytes.Equal(l.read(l.block(1)), block) {
			t.Fatal("the damaged block was changed")
		}
		l.check(os.Remove(witness))
	}
	l.check(os.WriteFile(l.folder.HeadFile("main"), headFile, 0o600))
	if id := l.nextID(); id != 3 || l.verify().Events != 3 {
		t.Errorf("the next ID is %d", id)
	}
}
