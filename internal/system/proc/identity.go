package proc

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/taskledger/taskledger/events"
)

// space stands for all that gives a PID its meaning here. It is empty if that is unknown.
var space = sync.OnceValue(func() string {
	host, err := os.Hostname()
	system := systemID()
	if err != nil || system == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(host + "\n" + system))
	return hex.EncodeToString(sum[:8])
})

// Space names all that gives a PID its meaning here. Another container or machine has another.
func Space() string { return space() }

// Self names this process so that another can tell later whether it has died. It is
// nil where the system tells too little for that.
func Self() *events.Process {
	self, alive := Lookup(os.Getpid())
	if !alive || space() == "" {
		return nil
	}
	return &events.Process{Space: space(), PID: self.PID, Born: strconv.FormatUint(self.Born, 10)}
}

// Dead reports whether a process has provably ended. One that cannot be seen from
// here, such as on another machine or in another container, has not.
func Dead(p events.Process) bool {
	if !visible(p) {
		return false
	}
	now, alive := Lookup(p.PID)
	if now.Born == 0 {
		return absent(p.PID) // a system may hide other users' processes
	}
	return !alive || strconv.FormatUint(now.Born, 10) != p.Born
}

func visible(p events.Process) bool { return p.PID > 0 && space() != "" && p.Space == space() }

// Unrelated reports whether a live MCP server was started by a program that this
// process does not descend from. A host's hooks and shells do descend from it.
func Unrelated(server events.Process) bool {
	if !visible(server) {
		return false
	}
	theirs := lineage(server.PID)
	// A launcher between a host and its server passes its own input on.
	host := slices.IndexFunc(theirs, func(pid int) bool { return pid != server.PID && !sameInput(pid, server.PID) })
	return host >= 0 && !slices.Contains(lineage(os.Getpid()), theirs[host])
}

// lineage gives a process and its ancestors, nearest first.
func lineage(pid int) (pids []int) {
	for pid > 0 && !slices.Contains(pids, pid) {
		p, _ := Lookup(pid) // one that has gone has no parent
		pids, pid = append(pids, pid), p.Parent
	}
	return pids
}

// sameInput is false on a system that has no /proc.
func sameInput(a, b int) bool {
	first, err1 := os.Stat("/proc/" + strconv.Itoa(a) + "/fd/0")
	second, err2 := os.Stat("/proc/" + strconv.Itoa(b) + "/fd/0")
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}
