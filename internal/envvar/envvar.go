// Package envvar names the environment variables that taskledger reads and sets.
package envvar

import (
	"os"
	"strconv"
	"strings"
)

// Name is the name of a variable.
type Name string

// Prefix begins each of them.
const Prefix = "TASKLEDGER_"

// These stand for the global flags of the same names.
const (
	Dir      Name = Prefix + "DIR"
	NATS     Name = Prefix + "NATS"
	URL      Name = Prefix + "URL"
	Insecure Name = Prefix + "INSECURE"
	Creds    Name = Prefix + "CREDS"
	TLSCA    Name = Prefix + "TLS_CA"
	TLSCert  Name = Prefix + "TLS_CERT"
	TLSKey   Name = Prefix + "TLS_KEY"
	TLSFirst Name = Prefix + "TLS_FIRST"
	Domain   Name = Prefix + "DOMAIN"
	Ledger   Name = Prefix + "LEDGER"
	List     Name = Prefix + "LIST"
	Agent    Name = Prefix + "AGENT"
	JSON     Name = Prefix + "JSON"
	Timeout  Name = Prefix + "TIMEOUT"
)

// A worker sets these for its command.
const (
	Task  Name = Prefix + "TASK"
	Claim Name = Prefix + "CLAIM"
	// ClaimDir is the folder of the ledger in which the claim's token has its meaning.
	ClaimDir        Name = Prefix + "CLAIM_DIR"
	Branch          Name = Prefix + "BRANCH"
	BlockerBranches Name = Prefix + "BLOCKER_BRANCHES"
	Repo            Name = Prefix + "REPO"
	// Host names the agent host that the worker runs, if it runs one.
	Host Name = Prefix + "HOST"
)

const (
	// Token signs in at URL, and is sent nowhere else. It has no flag, since others can read a command line.
	Token Name = Prefix + "TOKEN"
	// Idle is how long a background server stays with no client and no lease.
	Idle Name = Prefix + "IDLE"
	// Backup names the folder for automatic backups, or is "off".
	Backup Name = Prefix + "BACKUP"
	// Checkpoints is "off" to have workers and MCP connections make none.
	Checkpoints Name = Prefix + "CHECKPOINTS"
	// WorkDir tells an MCP server its project, for a host that starts it elsewhere.
	WorkDir Name = Prefix + "WORKDIR"
	// TreePrefix begins the name of the variable that marks a run's processes.
	TreePrefix = Prefix + "TREE_"
)

// Flags lists the variables that stand for global flags.
func Flags() []Name {
	return []Name{
		Dir, URL, Insecure, NATS, Creds, TLSCA, TLSCert, TLSKey, TLSFirst, Domain, Ledger, List, Agent, JSON, Timeout,
	}
}

// Held lists the variables that lead a process to its worker's ledger and claim.
func Held() []Name {
	return []Name{
		Task, Claim, ClaimDir, Agent, Dir, Ledger, List, Host, Checkpoints,
		URL, Token, Insecure, NATS, Creds, TLSCA, TLSCert, TLSKey, TLSFirst, Domain,
	}
}

// Get gives the variable's value, or "".
func (n Name) Get() string { return os.Getenv(string(n)) }

// IsTrue reports whether the variable is set to true or 1.
func (n Name) IsTrue() bool {
	truth, _ := strconv.ParseBool(n.Get())
	return truth
}

// Is gives the entry of an environment that sets the variable.
func (n Name) Is(value string) string { return string(n) + "=" + value }

// Flag gives the name of the flag that the variable stands for.
func (n Name) Flag() string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(string(n), Prefix)), "_", "-")
}
