//go:build !windows

package web_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/taskledger/taskledger/internal/testkit/testbed"
)

func TestThePagesSayWhatGitShows(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "git")
	s := newSite(t)
	sh := func(script string) {
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = filepath.Dir(s.dir)
		cmd.Env = append(os.Environ(), "TASKLEDGER_DIR="+s.dir, "GIT_CONFIG_GLOBAL="+os.DevNull)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	sh(`git init -q; git -c user.name=ann -c user.email=ann@example.com commit -q --allow-empty -m Start
		taskledger create Write; taskledger work --worktree --until-done -- touch '<b>'`)
	s.expect(s.get(s.at("/incidents")), http.StatusOK, "unlanded", "git merge --no-edit taskledger/task_001")
	sh("git worktree remove .taskledger-worktrees/task_001; git branch -D taskledger/task_001")
	s.expect(s.get(s.at("/incidents")), http.StatusOK, "work lost", "changed in &lt;b&gt; is", "recover task_001")
	s.expect(s.get(s.at("/task/1")), http.StatusOK, "The folder in which it worked is gone")
}
