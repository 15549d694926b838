version: "2"

run:
  build-tags: [interop, measure]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - lll
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - wastedassign
  settings:
    gocognit:
      min-complexity: 30
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-strings
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
    depguard:
      rules:
        core-has-no-front-end:
          files: ["**/core/**", "!$test"]
          deny:
            - { pkg: touchstone/tui, desc: imports point down }
            - { pkg: touchstone/cmd, desc: imports point down }
            - { pkg: touchstone/storage, desc: cmd hands the store to core/app }
            - { pkg: touchstone/fixtures, desc: fixtures run as child processes }
            - { pkg: github.com/charmbracelet, desc: the terminal belongs to tui }
        only-front-ends-use-app:
          files: ["**/core/**", "**/storage/**", "!$test"]
          deny:
            - { pkg: touchstone/core/app, desc: imports point down }
        parts-know-no-engine:
          files:
            - "**/core/**"
            - "!**/core/app/**"
            - "!**/core/internal/probeid/**"
            - "!**/core/internal/iris/**"
            - "!**/core/internal/guard/**"
            - "!**/core/internal/demo/**"
            - "!$test"
          deny:
            - { pkg: touchstone/core/internal/probeid, desc: imports point down }
            - { pkg: touchstone/core/internal/iris, desc: imports point down }
            - { pkg: touchstone/core/internal/guard, desc: imports point down }
        tui-only-draws:
          files: ["**/tui/**", "!$test"]
          deny:
            - { pkg: touchstone/storage, desc: go through core/app }
            - { pkg: touchstone/fixtures, desc: go through core/app }
            - { pkg: net/http, desc: the wire belongs to core }
            - { pkg: gonum.org, desc: statistics and plots belong to core }
        fixtures-know-no-engine:
          files: ["**/fixtures/**", "!**/fixtures/bench/**", "!$test"]
          deny:
            - { pkg: touchstone/core, desc: a fixture is judged like any other server }
            - { pkg: touchstone/storage, desc: a fixture is judged like any other server }
            - { pkg: touchstone/tui, desc: a fixture is judged like any other server }
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
