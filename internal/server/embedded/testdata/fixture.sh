# Makes the ledger of the format fixtures, with an event of every type. It leaves
# no lease and no schedule, so that opening the ledger later appends nothing.
set -eu
export TASKLEDGER_AGENT=ann

# A repair, with a stand-in and a reserved ID.
taskledger create "Design the schema" --description "Tables: <users> & \"größen\" 😀" --label db --meta size=1.50
taskledger create "Never to be seen again"
taskledger shutdown
LC_ALL=C sed -i 's/Never to be/Nover to be/' "$TASKLEDGER_DIR"/store/jetstream/*/streams/*/msgs/1.blk
taskledger repair

echo '[{"key":"api","subject":"Build the API","blockedBy":["1"],"requires":"true"},
       {"key":"docs","subject":"Document it","parent":"api","priority":3}]' | taskledger plan -
taskledger create "Tidy up" --list chores --owner bob
taskledger update 4 --active-form "Documenting it" --add-label docs --add-blocked-by 1 --hold
taskledger update 4 --remove-blocked-by 1 --unhold
taskledger claim 1 --lease 1h
taskledger heartbeat 1
taskledger note 1 "Half done."
taskledger release 1
taskledger complete 1 --result "Three tables."
taskledger redo 1
taskledger delete 5
taskledger complete 4
taskledger claim 3
taskledger run --task 3 -- true
taskledger complete 3
taskledger run --background -- sleep 60
taskledger stop run_002
taskledger work --list chores --agent bob --until-done -- true

# A worker with git: an outage, a model that only looks, and work that lands.
export GIT_AUTHOR_NAME=ann GIT_AUTHOR_EMAIL=ann@example.com GIT_COMMITTER_NAME=ann GIT_COMMITTER_EMAIL=ann@example.com
git init -q -b main repo
cat > agent.sh <<'END'
case $(cat) in
*'"attempt":1'*) exit 75 ;;
*'"attempt":2'*) {
  echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"host","version":"1"}}}'
  echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
  echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"TaskList","arguments":{}}}'
  until taskledger history --type joined | grep -q .; do sleep 1; done
} | taskledger mcp ;;
*) echo done > file.txt && taskledger complete 1 --result "It is in file.txt." ;;
esac
END
(
  cd repo
  git commit -q --allow-empty -m "Start"
  export TASKLEDGER_LIST=landed
  taskledger create "Add a file" --requires "test -s file.txt"
  taskledger work --land --prepare true --check true --run-requires --backoff 10ms --until-done -- sh -c "$(cat ../agent.sh)"
)

taskledger ask "Which database?" --option PostgreSQL --option SQLite
taskledger answer 6 PostgreSQL
taskledger send bob "The schema changed."
taskledger inbox --agent bob

echo '{"id":"bd-1","title":"Imported","status":"closed","issue_type":"task","priority":1,"created_at":"2026-12-01T10:00:00Z"}' > issues.jsonl
taskledger import issues.jsonl --list imported
sed -i 's/"closed"/"open"/' issues.jsonl
taskledger import issues.jsonl --list imported

taskledger schedule add "@every 1s" "Check the deploy" --list timed
until taskledger history --list timed --type schedule.skipped | grep -q .; do sleep 1; done
taskledger schedule delete 2 --list timed

taskledger create Twice --list twice
taskledger create Twice --list twice --agent bob
taskledger incidents --dismiss "$(taskledger incidents --list twice --json | sed 's/.*"seq":\([0-9]*\).*/\1/')"

taskledger create "Still in progress"
taskledger claim 7 --agent bob
taskledger create "Still blocked" --blocked-by 7
