version: "2"

run:
  build-tags: [gms_pure_go, slow]
  tests: true

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [millrace]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: none
  enable:
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - gosec
    - govet
    - ineffassign
    - misspell
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unused
    - usestdlibvars

  exclusions:
    presets: [std-error-handling] # Close, Flush and printing
    rules:
      # Tests run programs, write files and hold passwords that they made up themselves.
      - path: (^tests/|_test\.go$)
        linters: [gosec]

  settings:
    gosec:
      excludes:
        - G104 # unchecked errors: errcheck's job
        - G115 # every integer conversion
        - G304 # every file opened by a variable name
        - G404 # math/rand, used for jitter
    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports point one way: cmd → wire → procs → engine → catalog. Anyone may import engine/change.
    depguard:
      rules:
        wire:
          files: ["${config-path}/wire/**"]
          deny:
            - { pkg: millrace/cmd, desc: imports point from cmd to wire }
        procs:
          files: ["${config-path}/procs/**"]
          deny:
            - { pkg: millrace/cmd, desc: imports point from cmd to procs }
            - { pkg: millrace/wire, desc: imports point from wire to procs }
        engine:
          files: ["${config-path}/engine/**"]
          deny:
            - { pkg: millrace/cmd, desc: imports point from cmd to engine }
            - { pkg: millrace/wire, desc: imports point from wire to engine }
            - { pkg: millrace/procs, desc: imports point from procs to engine }
        catalog:
          files: ["${config-path}/catalog/**", "!$test"]
          list-mode: lax
          allow: [millrace/catalog, millrace/engine/change$]
          deny:
            - { pkg: millrace/, desc: the catalog imports only engine/change }
        vocabulary:
          files: ["${config-path}/engine/change/**", "!$test"]
          deny:
            - { pkg: millrace/, desc: engine/change is a leaf }
        pgproto3:
          files: ["$all", "!${config-path}/wire/postgres/**"]
          deny:
            - { pkg: github.com/jackc/pgproto3, desc: only wire/postgres speaks pgproto3/v2 }
        prometheus:
          files: ["$all", "!$test", "!${config-path}/wire/monitor/**"]
          deny:
            - { pkg: github.com/prometheus, desc: only wire/monitor has metrics; it reads the engine's state }
        replicate:
          files: ["${config-path}/engine/replicate/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: &no-driver engine/replicate knows no database driver }
            - { pkg: github.com/jackc, desc: *no-driver }
            - { pkg: github.com/go-sql-driver, desc: *no-driver }
            - { pkg: github.com/go-mysql-org, desc: *no-driver }
            - { pkg: github.com/dolthub, desc: *no-driver }
            - { pkg: github.com/twmb, desc: *no-driver }
            - { pkg: millrace/engine/datastore/, desc: *no-driver }
        product:
          files: ["$all", "!$test", "!${config-path}/tests/**"]
          deny:
            - { pkg: millrace/tests, desc: the product does not import its tests }
        rig:
          files: ["${config-path}/tests/rig/**", "!$test"]
          deny:
            - { pkg: millrace/, desc: "the rig stands outside the product, so that any package's tests can use it" }
            - { pkg: github.com/dolthub, desc: the rig has to compile quickly }
