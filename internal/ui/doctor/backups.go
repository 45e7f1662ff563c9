package doctor

import (
	"fmt"

	"github.com/taskledger/taskledger/internal/api"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/storage/backup"
)

// backup checks that of a ledger in the folder.
func (d *doctor) backup(folder local.Folder) {
	const restart = "run `taskledger shutdown`, so that the next server "
	ledger := d.client.Options().Ledger
	state := folder.BackupState(ledger)
	if state.Failure != "" {
		d.add(api.Problem, "backup", fmt.Sprintf("it has been failing since %s: %s", state.Since, state.Failure),
			"The server keeps trying. To use another folder, set TASKLEDGER_BACKUP and "+restart+"reads it.")
		return
	}
	if state.Path == "" {
		return
	}
	if _, err := backup.Measure(local.Backup{Path: state.Path}); err != nil {
		d.add(api.Problem, "backup", fmt.Sprintf("in %s, %v", state.Path, err),
			"To mend that, "+restart+"begins a new one.")
		return
	}
	d.add(api.OK, "backup", state.Path, "")
}

// orphans names the backups whose ledger is gone. That is what they are for, and so no fault.
func (d *doctor) orphans(folder local.Folder) {
	all, _ := local.Backups(folder.BackupRoots(d.client.Options().Ledger)...) // it is a fault only if one fails
	type place struct {
		folder local.Folder
		ledger string
	}
	history := map[place]string{} // of the newest backup at each
	for _, b := range all {
		at := place{b.Folder, b.Ledger}
		if _, seen := history[at]; !seen {
			history[at] = b.First
		}
		if b.Gone() || history[at] != b.First {
			d.add(api.OK, "old backup",
				fmt.Sprintf("%s, whose ledger %s is gone from %s", b.Path, b.Ledger, b.Repository),
				"Give it to `taskledger restore`, or remove it when you no longer want it.")
		}
	}
}
