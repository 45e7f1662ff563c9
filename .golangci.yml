version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - forbidigo
    - misspell
    - nilerr
    - revive
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling]
    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unused-parameter
        - name: var-naming
    forbidigo:
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: the pure packages are handed the time
    # Imports point one way, from the outer packages to events.
    depguard:
      rules:
        pure:
          files: ["**/events/*.go", "**/projections/*.go", "**/commands/*.go", "**/commands/refusal/*.go", "**/replay/*.go", "**/internal/{field,hint,phrase,query,secrets}/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/taskledger/taskledger/internal/field
            - github.com/taskledger/taskledger/internal/hint
            - github.com/taskledger/taskledger/internal/phrase
            - github.com/taskledger/taskledger/internal/secrets
          deny:
            - {pkg: os, desc: the pure packages touch no file}
            - {pkg: net, desc: the pure packages touch no network}
            - {pkg: math/rand, desc: the pure packages are handed their IDs}
            - {pkg: crypto/rand, desc: the pure packages are handed their IDs}
            - {pkg: github.com/nats-io, desc: JetStream ends in internal/storage/natslog}
            - {pkg: github.com/taskledger/taskledger/internal, desc: imports point inward}
            - {pkg: github.com/taskledger/taskledger/client, desc: imports point inward}
        events:
          files: ["**/events/*.go", "!$test"]
          deny:
            - {pkg: github.com/taskledger/taskledger, desc: events is the innermost package}
        projections:
          files: ["**/projections/*.go", "!$test"]
          deny:
            - {pkg: github.com/taskledger/taskledger/commands, desc: imports point inward}
            - {pkg: github.com/taskledger/taskledger/replay, desc: imports point inward}
        commands:
          files: ["**/commands/*.go", "!$test"]
          deny:
            - {pkg: github.com/taskledger/taskledger/replay, desc: imports point inward}
        # Nothing below the interfaces knows of one.
        below-ui:
          files: ["**/client/*.go", "**/internal/{api,local,importers}/*.go", "**/internal/{server,storage,transport,system}/**", "!$test"]
          list-mode: lax
          allow: [github.com/taskledger/taskledger/internal/ui/render]
          deny:
            - {pkg: github.com/taskledger/taskledger/internal/ui, desc: imports point inward}
            - {pkg: github.com/taskledger/taskledger/internal/fleet, desc: imports point inward}
        storage:
          files: ["**/internal/{storage,system}/**", "!$test"]
          deny:
            - {pkg: github.com/taskledger/taskledger/internal/server, desc: imports point inward}
            - {pkg: github.com/taskledger/taskledger/internal/transport, desc: imports point inward}
            - {pkg: github.com/taskledger/taskledger/client, desc: imports point inward}
        server:
          files: ["**/internal/{server,transport}/**", "!$test"]
          deny:
            - {pkg: github.com/taskledger/taskledger/client, desc: the server needs no client}
        surfaces:
          files: ["**/internal/ui/{mcp,hooks,brief,web,render}/*.go", "**/internal/fleet/**", "**/internal/importers/*.go", "!$test"]
          deny:
            - {pkg: github.com/taskledger/taskledger/internal/server/engine, desc: a surface goes through the client}
            - {pkg: github.com/taskledger/taskledger/internal/storage, desc: a surface goes through the client}
            - {pkg: github.com/taskledger/taskledger/internal/ui/cli, desc: no surface runs another}
        # The client links dispatch and the transports, so the same holds for them. To answer queries
        # with no server, it reads the files through server/readonly, which links no NATS server.
        client:
          files: ["**/client/*.go", "**/internal/{api,server/dispatch}/*.go", "**/internal/transport/**", "!$test"]
          deny:
            - {pkg: github.com/taskledger/taskledger/internal/server/engine, desc: a client does not link the server}
            - {pkg: github.com/taskledger/taskledger/internal/server/live, desc: a client does not link the server}
            - {pkg: github.com/taskledger/taskledger/internal/storage, desc: a client does not link the server}
            - {pkg: github.com/nats-io/nats-server, desc: a client does not link the server}
        product:
          files: ["!$test", "!**/internal/testkit/**", "!**/cmd/taskledger-*/**"]
          deny:
            - {pkg: github.com/taskledger/taskledger/internal/testkit, desc: test rigs stay out of the product}
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: ^(events|projections|commands|replay|internal/query)/
      - linters: [forbidigo]
        path: _test\.go$
      - linters: [revive]
        text: "exported method .*\\.Type should have comment"
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/taskledger/taskledger]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
