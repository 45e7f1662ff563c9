package mcp_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/internal/testkit/testbed"
	"github.com/taskledger/taskledger/replay"
)

func git(t *testing.T, folder string, args ...string) string {
	t.Helper()
	cmd := exec.Command(testbed.Need(t, "git"), args...)
	cmd.Dir, cmd.Env = folder, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_AUTHOR_NAME=ann",
		"GIT_COMMITTER_NAME=ann", "GIT_AUTHOR_EMAIL=ann@example.com", "GIT_COMMITTER_EMAIL=ann@example.com")
	return string(testbed.Must(cmd.Output())(t))
}

// inTemporaryWorktree connects a host that works in a second worktree of the ledger's repository.
func inTemporaryWorktree(t *testing.T, dir string) (h *host, worktree string) {
	worktree = filepath.Join(t.TempDir(), "temporary")
	git(t, filepath.Dir(dir), "init", "--quiet")
	git(t, filepath.Dir(dir), "commit", "--quiet", "--allow-empty", "--message", "Start")
	git(t, filepath.Dir(dir), "worktree", "add", "--quiet", "--detach", worktree)
	cmd := testbed.Command(t, dir, "mcp")
	cmd.Dir = worktree
	h = connectTo(t, "claude-code", cmd)
	h.ok("TaskCreate", `{"subject":"Write the parser"}`)
	return h, worktree
}

func write(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestWorkThatVanishedWithATemporaryWorktreeComesBack(t *testing.T) {
	dir, lead := ledger(t)
	h, worktree := inTemporaryWorktree(t, dir)
	h.ok("TaskClaim", `{}`)
	write(t, filepath.Join(worktree, "parser.go"), "half\n")
	h.ok("TaskUpdate", `{"taskId":"1","note":"Half done"}`)
	noted := get(t, lead, "1")
	testbed.Eventually(t, "the note has its checkpoint", func() bool {
		_, err := client.Query(t.Context(), lead, replay.LastCheckpoint{ID: "1"})
		return err == nil
	})
	if now := get(t, lead, "1"); now.Version != noted.Version || now.UpdatedAt != noted.UpdatedAt {
		t.Fatalf("a checkpoint moved the version from %d to %d", noted.Version, now.Version)
	}
	write(t, filepath.Join(worktree, "parser.go"), "whole\n")
	h.ok("TaskUpdate", `{"taskId":"1","status":"completed"}`)
	_ = h.Close()

	main := filepath.Dir(dir)
	git(t, main, "worktree", "remove", "--force", worktree)
	git(t, main, "gc", "--quiet", "--prune=now")
	open := func() []replay.Incident {
		return testbed.JSON[replay.Findings](t, dir, "incidents", "--open").Incidents
	}
	if found := open(); len(found) != 1 || found[0].Kind != replay.WorkLost {
		t.Fatalf("the incidents are %+v", found)
	}
	recovered := testbed.JSON[struct{ Branch string }](t, dir, "recover", "1")
	has(t, git(t, main, "show", recovered.Branch+":parser.go"), "whole")
	if found := open(); len(found) > 0 {
		t.Fatalf("after recover, the incidents are %+v", found)
	}
}

func TestAFailingCheckpointIsToldOnceAndFailsNoCall(t *testing.T) {
	dir, _ := ledger(t)
	h, _ := inTemporaryWorktree(t, dir)
	write(t, filepath.Join(filepath.Dir(dir), ".git", "refs", "taskledger"), "")
	const told = "A checkpoint of task_001 failed"
	answers := h.ok("TaskClaim", `{}`)
	testbed.Eventually(t, "the model is told", func() bool {
		answers += h.ok("TaskUpdate", `{"taskId":"1","note":"More"}`)
		return strings.Contains(answers, told)
	})
	answers += h.ok("TaskUpdate", `{"taskId":"1","status":"completed"}`)
	if strings.Count(answers, told) != 1 {
		t.Fatal(answers)
	}
}
