package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/taskledger/taskledger/client"
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/local"
	"github.com/taskledger/taskledger/internal/phrase"
	"github.com/taskledger/taskledger/internal/storage/backup"
	"github.com/taskledger/taskledger/internal/ui/brief"
	"github.com/taskledger/taskledger/internal/ui/render"
	"github.com/taskledger/taskledger/replay"
)

func init() { register(groupAudit, backupsVerb) }

type backupRow struct {
	Path       string      `json:"path"`
	Repository string      `json:"repository"`
	Ledger     string      `json:"ledger"`
	Head       events.Head `json:"head"`
	Time       events.Time `json:"time"`
	// Gone says that there is no longer a ledger where this one was.
	Gone    bool   `json:"gone,omitempty"`
	Problem string `json:"problem,omitempty"`
}

type backupRows struct {
	Backups []backupRow `json:"backups"`
}

func backupsVerb(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "backups",
		Short: "Show the automatic backups of your ledgers",
		Long: `Show the automatic backups of all your ledgers on this machine, newest first. Give a
path to restore, verify or --file.

A ledger in a repository's git folder is backed up to your state folder within seconds
of each change. TASKLEDGER_BACKUP names another folder, for any ledger, or is "off". A
server reads it when it starts. No backup is ever removed.`,
		Example: `  taskledger backups
  taskledger backups --json`,
		Args: takes(),
		RunE: a.withClient(func(_ context.Context, c *client.Client, _ []string) error {
			all, err := local.Backups(local.Folder(c.Options().Dir).BackupRoots(c.Options().Ledger)...)
			if err != nil {
				return commands.Unavailable.Errorf("cannot list the backups: %v", err).
					WithHint("Check that folder, and TASKLEDGER_BACKUP.")
			}
			rows := make([]backupRow, len(all))
			for i, b := range all {
				extent, err := backup.Measure(b)
				rows[i] = backupRow{
					Path: b.Path, Repository: b.Repository, Ledger: b.Ledger,
					Head: extent.Head, Time: extent.Time, Gone: b.Gone(),
				}
				// After a restore, the last event is older than the backup.
				rows[i].Time = max(rows[i].Time, b.Begun)
				if err != nil {
					rows[i].Problem = err.Error()
				}
			}
			slices.SortStableFunc(rows, func(a, b backupRow) int { return cmp.Compare(b.Time, a.Time) })
			return show(a, backupRows{rows}, nil, a.printBackups)
		}),
	}
}

func (a *app) printBackups(all backupRows) {
	for _, b := range all.Backups {
		var remarks string
		if b.Gone {
			remarks = "; the ledger is gone"
		}
		if b.Problem != "" {
			remarks += "; " + b.Problem
		}
		a.println("%s  %s of %s, %s%s", b.Time.Std().Local().Format("2006-01-02 15:04"), render.Line(b.Ledger),
			render.Line(b.Repository), phrase.Count(b.Head.Seq, "event"), a.paint(yellow, render.Line(remarks)))
		a.println("  %s", render.Line(b.Path))
	}
	if len(all.Backups) == 0 {
		a.remark("No backups. A ledger in a repository's git folder gets one with its first write.")
	}
}

// mentionBackup follows a list, or a first write, where a ledger was gone and had left a backup.
func (a *app) mentionBackup(verb string) {
	if a.leftBehind == "" || verb == "restore" {
		return
	}
	if verb == "list" || brief.LeftBehind(a.opened) == "" {
		a.remark("%s", brief.BackupNotice(a.opened, a.leftBehind))
	}
}

// addBackupFailure puts a failing backup first among what needs a person.
func addBackupFailure(c *client.Client, digest *replay.Digest, limit int) {
	folder, ok := brief.OwnFolder(c)
	state := folder.BackupState(c.Options().Ledger)
	if !ok || state.Failure == "" {
		return
	}
	digest.NeedsYouTotal++
	digest.NeedsYou = slices.Insert(digest.NeedsYou, 0, replay.Incident{
		Kind: "backup_failing", List: c.Options().List, Time: state.Since,
		Summary: "The ledger's backup is failing: " + state.Failure + ".",
		Remedy:  replay.Remedy{Advice: "See what to do", Command: c.Suggest("taskledger doctor")},
	})
	digest.NeedsYou = digest.NeedsYou[:min(len(digest.NeedsYou), limit)]
}

// wayBack says how to put the backup of the opened ledger in its place, or nothing if it has no sound one.
func (a *app) wayBack() string {
	if a.opened == nil {
		return ""
	}
	folder, ok := brief.OwnFolder(a.opened)
	ledger := a.opened.Options().Ledger
	if !ok || !folder.Has(ledger) {
		return ""
	}
	path := folder.NewestBackup(ledger)
	if path == "" {
		return ""
	}
	extent, err := backup.Measure(local.Backup{Path: path})
	if err != nil {
		return ""
	}
	return fmt.Sprintf("The ledger has a backup with %s. To go back to that, run `%s`, move %s away, and run `%s`.",
		phrase.Count(extent.Head.Seq, "event"), a.opened.Suggest("taskledger shutdown"), folder,
		a.opened.Suggest("taskledger restore "+shellquote.Join(path)))
}
