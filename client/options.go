package client

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/envvar"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/replay"
)

// DefaultTimeout is how long a call is retried.
const DefaultTimeout = 30 * time.Second

// Options say which ledger to use, and as whom. The zero value is the ledger that
// the CLI would use: empty options are read from the same TASKLEDGER_* variables.
// TASKLEDGER_DIR, TASKLEDGER_URL and TASKLEDGER_NATS count only if none of Dir, URL and NATS is given.
type Options struct {
	// Dir is the ledger's folder. The default is found from WorkDir.
	Dir string
	// WorkDir is where the caller works. The default is the current folder.
	WorkDir string
	// URL is that of a team's server, and Token signs in there. The defaults are what
	// `taskledger connect` has saved. TASKLEDGER_TOKEN is used only for TASKLEDGER_URL.
	URL, Token string
	// Insecure allows an http:// URL on another machine.
	Insecure bool
	// NATS is the URL of an external NATS system, to use in place of the
	// folder's own server. Creds is a credentials file for it. The default is
	// what `taskledger connect` has saved in the folder.
	NATS, Creds string
	// TLSCA is the file of an authority to trust in place of the system's.
	// TLSCert and TLSKey are the files of a client certificate.
	TLSCA, TLSCert, TLSKey string
	// TLSFirst is for a NATS system with `tls { handshake_first: true }`.
	TLSFirst bool
	// Domain is the JetStream domain that holds the ledger, if that is not the one
	// of the server at NATS. Only `serve` and `doctor` need it.
	Domain string
	// Export answers queries in place of any server, with "now" as the time of
	// its last event. See replay.Open.
	Export *replay.Ledger
	// ExportFile is the path of Export, for the commands that answers suggest.
	ExportFile string

	Ledger string // default "main", or the token's
	List   string // default "default"
	Agent  string // default: the OS user, or the token's name
	// Session marks the calls of one MCP connection.
	Session string
	// Held is a claim that another process made and renews for this one. The
	// default is that of the `taskledger work` that started this process.
	Held Held
	// AllowSecrets stores text as it is given. By default, what has the shape of a well-known
	// credential is stored as [redacted]: see WithMasked.
	AllowSecrets bool
	// Timeout bounds how long a call goes without an answer.
	Timeout time.Duration
	// Binary is the program that is started as the folder's server. The default
	// is taskledger on PATH.
	Binary string
	// TakeOver says that Binary is of this program's version, so that it
	// replaces a running server of an older one.
	TakeOver bool
}

// Held names a claim. The zero Held is none.
type Held struct {
	Ledger, List string
	Task         events.TaskID
	Claim        uint64
}

// withEnv fills the empty options from the environment. A program that ignored
// it would start a private ledger beside the one that its user has chosen.
func (o Options) withEnv() Options {
	fill := func(option *string, name envvar.Name) { *option = cmp.Or(*option, name.Get()) }
	if o.Dir == "" && o.URL == "" && o.NATS == "" {
		fill(&o.URL, envvar.URL)
		fill(&o.Dir, envvar.Dir)
		fill(&o.NATS, envvar.NATS)
	}
	fill(&o.Creds, envvar.Creds)
	fill(&o.TLSCA, envvar.TLSCA)
	fill(&o.TLSCert, envvar.TLSCert)
	fill(&o.TLSKey, envvar.TLSKey)
	o.TLSFirst, o.Insecure = o.TLSFirst || envvar.TLSFirst.IsTrue(), o.Insecure || envvar.Insecure.IsTrue()
	fill(&o.Domain, envvar.Domain)
	fill(&o.Ledger, envvar.Ledger)
	fill(&o.List, envvar.List)
	fill(&o.Agent, envvar.Agent)
	return o
}

// Remote is an external NATS system, and the files with which to sign in to it.
type Remote struct {
	URL, Creds, TLSCA, TLSCert, TLSKey string
	TLSFirst                           bool
	Domain                             string
}

// Remote gathers the options about an external NATS system. Its URL is empty if they name none.
func (o Options) Remote() Remote {
	return Remote{
		URL: o.NATS, Creds: o.Creds, TLSCA: o.TLSCA, TLSCert: o.TLSCert, TLSKey: o.TLSKey,
		TLSFirst: o.TLSFirst, Domain: o.Domain,
	}
}

// workersClaim gives the claim of the `taskledger work` that started this process,
// unless the options lead to another ledger, where its token means something else.
func (o Options) workersClaim() Held {
	task, _ := events.ParseTaskID(envvar.Task.Get())
	claim, _ := strconv.ParseUint(envvar.Claim.Get(), 10, 64)
	held := Held{
		Ledger: strings.ToLower(cmp.Or(envvar.Ledger.Get(), api.DefaultLedger)),
		List:   strings.ToLower(cmp.Or(envvar.List.Get(), api.DefaultList)),
		Task:   task, Claim: claim,
	}
	dir := envvar.ClaimDir.Get()
	named := cmp.Or(envvar.NATS.Get(), local.CleanURL(envvar.URL.Get()))
	elsewhere := dir != "" && named != "" && named != cmp.Or(o.NATS, o.URL)
	if dir != "" && named == "" {
		saved, _ := local.Folder(dir).Team() // the worker has read it
		elsewhere = o.NATS != "" || o.URL != saved.URL || !local.Folder(o.Dir).Is(dir)
	}
	if task == 0 || claim == 0 || elsewhere {
		return Held{}
	}
	return held
}

// withSaved adds what `taskledger connect` has saved in the ledger's folder.
func (o Options) withSaved(dirGiven bool) (Options, error) {
	o, err := o.withTeam(dirGiven)
	if err != nil || o.URL != "" {
		return o, err
	}
	r, err := local.Folder(o.Dir).Remote(local.Remote(o.Remote()))
	o.NATS, o.Creds, o.TLSCA, o.TLSCert, o.TLSKey = r.URL, r.Creds, r.TLSCA, r.TLSCert, r.TLSKey
	o.TLSFirst, o.Domain = r.TLSFirst, r.Domain
	if err == nil && o.NATS == "" && !dirGiven {
		err = o.checkStrayToken()
	}
	return o, err
}
