package api

import (
	"github.com/taskledger/taskledger/commands"
	"github.com/taskledger/taskledger/events"
	"github.com/taskledger/taskledger/internal/access"
	"github.com/taskledger/taskledger/internal/query"
	"github.com/taskledger/taskledger/projections"
	"github.com/taskledger/taskledger/replay"
)

// The operations on tasks.
var (
	Create    = command[commands.Create, projections.View]("create")
	Plan      = command[commands.Plan, commands.Planned]("plan")
	Update    = command[commands.Update, commands.Updated]("update")
	Claim     = command[commands.Claim, commands.Claimed]("claim")
	Heartbeat = command[commands.Heartbeat, projections.View]("heartbeat")
	Complete  = command[commands.Complete, commands.Done]("complete")
	Release   = command[commands.Release, projections.View]("release")
	Delete    = command[commands.Delete, projections.View]("delete")
	Note      = command[commands.Note, projections.View]("note")
	Redo      = command[commands.Redo, projections.View]("redo")

	Get     = read[replay.Get, projections.View]("get")
	List    = read[replay.List, replay.Page]("list")
	Lists   = read[replay.Lists, replay.Summaries]("lists")
	Graph   = read[replay.Graph, replay.Diagram]("graph")
	History = read[replay.History, replay.Events]("history")
)

// The operations that tell an agent where it stands.
var (
	Brief  = read[query.Brief, query.BriefResult]("brief")
	Agenda = read[query.Agenda, query.AgendaResult]("agenda")

	Namesakes = read[query.Namesakes, query.NamesakesResult]("namesakes")
)

// The operations that explain what happened.
var (
	Why       = read[replay.Why, replay.Story]("why")
	Incidents = read[replay.Incidents, replay.Findings]("incidents")
	Report    = read[replay.Report, replay.Digest]("report")
	Diff      = read[replay.Diff, replay.Changes]("diff")

	Dismiss = command[commands.Dismiss, events.Record]("dismiss")
)

// The queries behind the dashboard.
var (
	Board         = read[query.Board, query.BoardResult]("board")
	Neighbourhood = read[query.Neighbourhood, query.NeighbourhoodResult]("neighbourhood")
	Neighbours    = read[query.Neighbours, query.NeighboursResult]("neighbours")
	Timeline      = read[query.Timeline, query.TimelineResult]("timeline")
	Locate        = read[query.Locate, query.LocateResult]("locate")
)

// The operations on runs.
var (
	StartRun = command[commands.StartRun, *projections.Run]("start_run")
	RenewRun = command[commands.RenewRun, commands.Renewal]("renew_run")
	EndRun   = command[commands.EndRun, *projections.Run]("end_run")
	Stop     = command[commands.Stop, commands.Stopped]("stop")

	GetRun = read[replay.GetRun, *projections.Run]("get_run")
	Runs   = read[replay.Runs, replay.RunPage]("runs")

	// ShareTail and GetTail are provided by a running writer. They carry the end of a
	// run's output to other machines, through the writer's memory.
	ShareTail = define[Tail, struct{}](&Handler{Name: "share_tail"})
	GetTail   = define[Tail, Tail](&Handler{Name: "get_tail"})
)

// The operations of a worker.
var (
	Join   = command[commands.Join, projections.View]("join")
	Settle = command[commands.Settle, commands.Settled]("settle")
	Save   = command[commands.Save, projections.View]("save")
	Accept = command[commands.Accept, commands.Done]("accept")
	Reject = command[commands.Reject, commands.Settled]("reject")

	Outlook    = read[query.Outlook, query.OutlookResult]("outlook")
	Groundwork = read[query.Groundwork, query.GroundworkResult]("groundwork")
)

// The operations on checkpoints.
var (
	Checkpoint = command[commands.Checkpoint, struct{}]("checkpoint")

	LastCheckpoint   = read[replay.LastCheckpoint, replay.Checkpoint]("last_checkpoint")
	Traces           = read[replay.Traces, replay.Trail]("traces")
	SpentCheckpoints = read[replay.SpentCheckpoints, replay.SpentRefs]("spent_checkpoints")
)

// The operations by which agents and people work together.
var (
	Agents = read[replay.Agents, replay.Roster]("agents")
	Hello  = read[query.Hello, struct{}]("hello")

	Send  = command[commands.Send, commands.Sent]("send")
	Inbox = inbox(command[commands.Inbox, commands.Messages]("inbox"))
	Peek  = inbox(read[query.Peek, commands.Messages]("peek"))

	Ask    = command[commands.Ask, projections.View]("ask")
	Answer = command[commands.Answer, commands.Done]("answer")

	Schedule   = command[commands.Schedule, projections.Schedule]("schedule")
	Unschedule = command[commands.Unschedule, commands.Unscheduled]("unschedule")
	Schedules  = read[replay.Schedules, replay.Jobs]("schedules")
	Wakeup     = command[commands.Wakeup, commands.Woken]("wakeup")
)

// The operations of an import.
var (
	Import     = command[commands.Import, commands.Imported]("import")
	FindSource = read[query.FindSource, commands.Source]("source")
)

// The operations for audits and backups.
var (
	// Verify is answered by its query on an export. A running writer adds a full replay.
	Verify = read[replay.Verify, replay.Verified]("verify")
	// Restore is provided by a running writer.
	Restore = define[RestorePart, RestorePlace](&Handler{Name: "restore", Writes: true, Admin: true})
	// Redact is provided by the server of a folder.
	Redact = define[Redaction, Redacted](&Handler{Name: "redact", Writes: true, Admin: true})
)

// The operations on access tokens, which a running writer provides.
var (
	CreateToken = define[NewToken, IssuedToken](&Handler{Name: "token_create", Writes: true, Admin: true})
	RevokeToken = define[TokenName, TokenList](&Handler{Name: "token_revoke", Writes: true, Admin: true})
	ListTokens  = define[struct{}, TokenList](&Handler{Name: "token_list", Admin: true})
	Whoami      = define[struct{}, access.Token](&Handler{Name: "whoami"})
)

// The operations on the writer itself, which it provides.
var (
	Status = define[struct{}, Writer](&Handler{Name: "status"})
	// Checkup asks about the writer's NATS system, which agents cannot see.
	Checkup = read[CheckSystem, []Check]("checkup")
)
