package main

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
)

// place is somewhere that the CLI is called from.
type place struct {
	*testing.T
	dir string
	// enter is a command line that runs the words after it there.
	enter []string
	// forbid is a seccomp filter, if the place has one.
	forbid []unix.SockFilter
}

// unshared is a place in new namespaces, in which a shell line has run with the ledger's folder as $0.
func unshared(t *testing.T, dir, flags, prepare string) place {
	enter := []string{"unshare", flags, "sh", "-c", prepare + ` && exec "$@"`, dir}
	if exec.Command(enter[0], append(enter[1:], "true")...).Run() != nil {
		t.Skip("cannot make namespaces")
	}
	return place{T: t, dir: dir, enter: enter}
}

const readOnly = `mount --bind "$0" "$0" && mount -o remount,bind,ro "$0"`

// forbidding fails a system call with EPERM if its first argument is at most limit.
func forbidding(call, limit uint32) []unix.SockFilter {
	const load, equal, above = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, unix.BPF_JEQ, unix.BPF_JGT
	const number, firstArgument = 0, 16
	return []unix.SockFilter{
		{Code: load, K: number},
		{Code: unix.BPF_JMP | equal, K: call, Jf: 3},
		{Code: load, K: firstArgument},
		{Code: unix.BPF_JMP | above, K: limit, Jt: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
}

func (p place) call(args ...string) (string, error) {
	cmd := testbed.Command(p, p.dir, args...)
	if p.enter != nil {
		cmd.Path, cmd.Args = testbed.Need(p, p.enter[0]), append(p.enter[:len(p.enter):len(p.enter)], cmd.Args...)
	}
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	done := make(chan error)
	go func() {
		if p.forbid != nil {
			runtime.LockOSThread() // the thread ends with the goroutine, and its filter with it
			filter := unix.SockFprog{Len: uint16(len(p.forbid)), Filter: &p.forbid[0]}
			_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // without it, the next call fails
			_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER,
				uintptr(unsafe.Pointer(&filter)))
			if errno != 0 {
				done <- errno
				return
			}
		}
		done <- cmd.Run()
	}()
	err := <-done
	return out.String(), err
}

func (p place) says(want string, args ...string) {
	p.Helper()
	if out, err := p.call(args...); err != nil || !strings.Contains(out, want) {
		p.Fatalf("%v should say %q, and gave %v:\n%s", args, want, err, out)
	}
}

// refuses also checks that the call did not wait for its timeout.
func (p place) refuses(want string, args ...string) {
	p.Helper()
	out, err := p.call(args...)
	exit, _ := errors.AsType[*exec.ExitError](err)
	if exit == nil || exit.ExitCode() != 4 || !strings.Contains(out, want) || strings.Contains(out, "gave up") {
		p.Fatalf("%v should be refused with %q, and gave %v:\n%s", args, want, err, out)
	}
}

func TestCallersInOtherNetworksShareAServer(t *testing.T) {
	t.Parallel()
	// The path is too long for a socket's address.
	dir := testbed.Dir(t) + strings.Repeat("-long", 25)
	host, apart := place{T: t, dir: dir}, unshared(t, dir, "-rn", "true")
	apart.says("task_001", "create", "One")
	host.says("task_002", "create", "Two")
	host.says("running at unix://", "status")
	host.says("stopped", "shutdown")

	host.says("task_003", "create", "Three")
	apart.says("task_004", "create", "Four")
	// A container has the folder under another path, and PIDs of its own.
	mounted := t.TempDir()
	container := unshared(t, dir, "-rnmpf", `mount --bind "$0" `+mounted+` && mount -t tmpfs none "$0"`)
	container.says("task_005", "create", "Five", "--dir", mounted)
	container.says(`"running":true,"url":"unix://`, "status", "--json", "--dir", mounted)
	host.says("running at nats://127.0.0.1:", "status")
}

func TestACopyUnderTheSamePathIsAnotherLedger(t *testing.T) {
	t.Parallel()
	dir, copied := testbed.Dir(t), testbed.Dir(t)
	host := place{T: t, dir: dir}
	host.says("task_001", "create", "One")
	testbed.Must(exec.Command("cp", "-R", dir, copied).Output())(t)
	unshared(t, dir, "-rm", `mount --bind `+copied+` "$0"`).says("task_002", "create", "In the copy")
	host.says("task_002", "create", "Two")
}

func TestASandboxWithoutConnectionsReadsTheFiles(t *testing.T) {
	t.Parallel()
	dir := testbed.Dir(t)
	host := place{T: t, dir: dir}
	host.says("task_001", "create", "One")
	sandbox := unshared(t, dir, "-rnm", readOnly)
	sandbox.forbid = forbidding(unix.SYS_CONNECT, 1<<20)

	sandbox.says("One", "list")
	host.says("task_002", "create", "Two")
	sandbox.says("Two", "get", "2")
	sandbox.says(testbed.Must(host.call("export"))(t), "export")
	sandbox.says("OK: 2 events", "verify")
	sandbox.says(`"running":true`, "status", "--json")
	sandbox.says("cannot be reached", "status")
	for _, args := range [][]string{{"create", "Three"}, {"watch"}, {"shutdown"}} {
		sandbox.refuses("MCP", args...)
	}

	host.says("stopped", "shutdown")
	sandbox.says("Two", "list")
	sandbox.says("read-only", "status")
	if out, err := sandbox.call("doctor"); err == nil || !strings.Contains(out, "read-only") {
		t.Errorf("doctor gave %v:\n%s", err, out)
	}
	sandbox.refuses("read-only", "create", "Three")
	host.says("task_003", "create", "Three")
}

func TestAServerThatOthersCannotReachDoesNotStay(t *testing.T) {
	t.Parallel()
	dir := testbed.Dir(t)
	host := place{T: t, dir: dir}
	noSockets := place{T: t, dir: dir, forbid: forbidding(unix.SYS_SOCKET, unix.AF_MAX)}
	noSockets.refuses("cannot listen", "create", "Nothing")
	noSockets.says("No tasks", "list")

	loopbackOnly := place{T: t, dir: dir, forbid: forbidding(unix.SYS_SOCKET, unix.AF_UNIX)}
	loopbackOnly.says("task_001", "create", "One")
	loopbackOnly.says("task_001", "claim", "--lease", "1h")
	testbed.Eventually(t, "the server has left", func() bool {
		_, err := os.Stat(filepath.Join(dir, "server.json"))
		return err != nil
	})

	host.says("task_002", "create", "Two")
	cutOff := unshared(t, dir, "-rn", "true")
	cutOff.forbid = loopbackOnly.forbid
	cutOff.refuses("cannot be reached", "create", "Three")
}

func TestRootLeavesALedgerToItsOwner(t *testing.T) {
	t.Parallel()
	const owner = 54321
	home := testbed.Must(os.MkdirTemp("", "taskledger-owner"))(t)
	t.Cleanup(func() {
		testbed.Sweep(home, t.Errorf)
		_ = os.RemoveAll(home)
	})
	if os.Chown(home, owner, owner) != nil {
		t.Skip("needs root")
	}
	dir := filepath.Join(home, "ledger")
	root := place{T: t, dir: dir, enter: []string{"env", "ROOTS_SECRET=1"}}
	root.says("task_001", "create", "One")
	root.says("hello", "run", "--", "echo", "hello")
	server := "/proc/" + strconv.Itoa(testbed.JSON[client.Status](t, dir, "status").PID)
	if environment, _ := os.ReadFile(server + "/environ"); bytes.Contains(environment, []byte("ROOTS_SECRET")) {
		t.Error("the owner's server has root's environment")
	}
	root.says("stopped", "shutdown")
	root.refuses("sudo -u", "serve")
	root.refuses("sudo -u", "repair")
	root.says("One", "list")
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Sys().(*syscall.Stat_t).Uid != owner {
			t.Errorf("%s is not the owner's", path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}

	// In a user namespace of its own, root has no rights to the folder.
	stranger := unshared(t, dir, "-r", "true")
	stranger.enter = append([]string{"env", "-C", "/"}, stranger.enter...)
	for _, verb := range []string{"list", "status", "shutdown"} {
		stranger.refuses("belongs to", verb)
	}
}

func TestACrashingServerIsNotRestartedInALoop(t *testing.T) {
	t.Parallel()
	dir, scratch := testbed.Dir(t), t.TempDir()
	host := place{T: t, dir: dir}
	host.says("task_001", "create", "One")
	host.says("stopped", "shutdown")
	crasher, starts := filepath.Join(scratch, "crasher"), filepath.Join(scratch, "starts")
	script := "#!/bin/sh\necho >>" + starts + "\necho 'fatal error: out of cheese' >&2\nexit 2\n"
	// Written by this process, it could be open in a child that another test is starting.
	write := exec.Command("sh", "-c", `cat >"$0" && chmod +x "$0"`, crasher)
	write.Stdin = strings.NewReader(script)
	testbed.Must(write.Output())(t)

	c := testbed.Must(client.Open(client.Options{Dir: dir, Binary: crasher}))(t)
	defer c.Close()
	_, err := c.Create(t.Context(), commands.Create{Subject: "Two"})
	if failure := commands.AsError(err); !strings.Contains(failure.Message, "out of cheese") ||
		!strings.Contains(failure.Hint, filepath.Join(dir, "server.log")) {
		t.Errorf("got %+v", failure)
	}
	host.says("One", "list")
	if n := len(testbed.Must(os.ReadFile(starts))(t)); n != 3 {
		t.Errorf("the server was started %d times", n)
	}
}
