package process

import "os"

// marked is never true: Windows has no supported way to read another process's
// environment.
func (process) marked(tree) bool { return false }

// askToEnd kills: a process on another console cannot be asked.
func askToEnd(p *os.Process) error { return p.Kill() }

func groupLives(int) bool { return false }
