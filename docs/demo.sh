#!/bin/sh
# Three agents work through a plan in a scratch ledger, whose server is killed
# half-way. `make demo` runs this with taskledger on PATH.
set -eu

scratch=$(mktemp -d)
cd "$scratch"
unset TASKLEDGER_NATS TASKLEDGER_LEDGER TASKLEDGER_LIST TASKLEDGER_JSON
export TASKLEDGER_DIR="$scratch/ledger" TASKLEDGER_AGENT=lead TASKLEDGER_BACKUP=off
trap 'taskledger shutdown >/dev/null; rm -rf "$scratch"' EXIT

step() { printf '\n== %s\n' "$1"; }
show() { printf '$ %s\n' "$*"; "$@"; }

step "Plan the work. This first write starts the server."
show taskledger plan - <<'EOF'
[
  {"key": "schema", "subject": "Design schema", "activeForm": "Designing schema"},
  {"key": "migration", "subject": "Write migration", "blockedBy": ["schema"]},
  {"key": "api", "subject": "Implement backend API", "activeForm": "Implementing backend API", "blockedBy": ["migration"]},
  {"key": "page", "subject": "Build ProfilePage", "blockedBy": ["api"]},
  {"key": "tests", "subject": "Write tests", "blockedBy": ["api"]},
  {"key": "xml", "subject": "Add an XML endpoint", "blockedBy": ["api"]}
]
EOF

step "Agents claim what is ready. A task has one winner."
show taskledger claim --agent ann
show taskledger claim 1 --agent bob || true
show taskledger complete 1 --agent ann --result "users and profiles tables"
show taskledger complete 2 --agent bob
show taskledger claim --agent ann
show taskledger note 3 "GET is done, PUT is next" --agent ann
show taskledger delete 6
show taskledger list
taskledger list --json >before.json

step "Kill the server. The next command starts another, which replays the events."
pid=$(taskledger status --json | sed 's/.*"pid":\([0-9]*\).*/\1/')
show kill -9 "$pid"
show taskledger list
taskledger list --json | cmp - before.json
echo "The list is the same after replay."

step "The deleted task's ID stays reserved."
show taskledger create "Announce the release" --blocked-by 4,5

step "Three worker processes finish the plan, in dependency order."
show taskledger release 3 --agent ann
for agent in ann bob cy; do
  show taskledger work --until-done --agent "$agent" -- sleep 0.3 >"$agent.log" 2>&1 &
done
wait
cat ann.log bob.log cy.log
show taskledger list

step "Nothing was lost, and the hash chain holds."
show taskledger history
show taskledger why 3
show taskledger verify
