package process

import (
	"os/exec"
	"path/filepath"
	"syscall"
)

// lookPath also finds the sh of Git for Windows, whose installer puts only git on PATH.
func lookPath(name string) (string, error) {
	path, err := exec.LookPath(name)
	if git, noGit := exec.LookPath("git"); err != nil && name == "sh" && noGit == nil {
		if sh, noSh := exec.LookPath(filepath.Join(filepath.Dir(git), "..", "bin", "sh.exe")); noSh == nil {
			return sh, nil
		}
	}
	return path, err
}

// keepShellLine hands cmd its line as it was written. Go would put a backslash before each quote,
// which cmd does not understand. With /S, cmd takes off the outer quotes and no others.
func keepShellLine(cmd *exec.Cmd) {
	if len(cmd.Args) != 3 || cmd.Args[0] != "cmd" || cmd.Args[1] != "/C" {
		return
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.CmdLine = `cmd /S /C "` + cmd.Args[2] + `"`
}
