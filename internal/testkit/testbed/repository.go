package testbed

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

// MakeRepository is the shell script that makes such a repository in the folder repo.
const MakeRepository = `
	mkdir -p "$HOME" repo && cd repo
	git config --global user.name ann
	git config --global user.email ann@example.com
	git config --global init.defaultBranch main
	git config --global protocol.file.allow always
	git init --quiet
	echo start >README && git add --all && git commit --quiet --message Start`

// InRepository sets a script up in $WORK/repo, a repository on the branch main whose one
// commit has a README and the script's files below repo/.
func InRepository(env *testscript.Env) error {
	cmd := exec.Command("sh", "-ec", MakeRepository)
	cmd.Dir, cmd.Env, cmd.Stderr, env.Cd = env.WorkDir, env.Vars, os.Stderr, filepath.Join(env.WorkDir, "repo")
	return cmd.Run()
}
