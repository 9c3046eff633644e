version: "2"

run:
  build-tags: [browser, corpus, older, moto]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/atoll-dev/atoll]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      # It does not see that a generic type's method serves a generic interface.
      - {linters: [unused], path: internal/reconcile/, text: '\.follow is unused'}
  settings:
    # Imports point down only: commands, the hub, features, engines, the API. Features do not import each other.
    depguard:
      rules:
        api:
          files: ["**/api/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal, desc: the public types stand alone}
        commands:
          files: ["**/internal/cli/**", "!**/internal/cli/serve/**", "!**/internal/cli/demo/**", "!**/internal/cli/restore/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/hub, desc: a command is a plain API client}
            - {pkg: github.com/atoll-dev/atoll/internal/server, desc: a command is a plain API client}
            - {pkg: github.com/atoll-dev/atoll/internal/store, desc: a command is a plain API client}
            - {pkg: github.com/atoll-dev/atoll/internal/reconcile, desc: a command is a plain API client}
        below-commands:
          files: ["**/internal/**", "!**/internal/cli/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/cli, desc: imports point down}
        below-hub:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/hub/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/hub, desc: imports point down}
        tenancy:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/hub/**", "!**/internal/tenancy/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/tenancy, desc: only the hub and the commands import a feature}
        kube:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/hub/**", "!**/internal/kube/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/kube/, desc: only the hub and the commands import a feature}
        fleet:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/hub/**", "!**/internal/fleet/**", "!**/internal/{console,view}/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/fleet, desc: only the hub and the commands import a feature}
        sharing:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/hub/**", "!**/internal/sharing/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/sharing, desc: only the hub and the commands import a feature}
        aggregation:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/hub/**", "!**/internal/aggregation/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/aggregation, desc: only the hub and the commands import a feature}
        credentials:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/hub/**", "!**/internal/credentials/**", "!**/internal/{console,view}/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/credentials, desc: only the hub and the commands import a feature}
        kubefed:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/hub/**", "!**/internal/kubefed/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/kubefed, desc: only the hub and the commands import a feature}
        backup:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/hub/**", "!**/internal/backup/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/backup, desc: only the hub and the commands import a feature}
        console:
          files: ["**/internal/**", "!**/internal/cli/**", "!**/internal/hub/**", "!**/internal/console/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/console, desc: only the hub and the commands import a feature}
        clients:
          files: ["**/internal/{console,view,issuer}/**"]
          list-mode: lax
          allow:
            - github.com/atoll-dev/atoll/internal/console
            - github.com/atoll-dev/atoll/internal/credentials/report
            - github.com/atoll-dev/atoll/internal/fleet/report
            - github.com/atoll-dev/atoll/internal/issuer
            - github.com/atoll-dev/atoll/internal/shape
            - github.com/atoll-dev/atoll/internal/view
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/, desc: the console is a plain API client}
        below-server:
          files: ["**/internal/{delivery,member,reconcile,store,egress}/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/server, desc: imports point down}
        below-delivery:
          files: ["**/internal/{member,reconcile,store,egress}/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/delivery, desc: imports point down}
        below-member:
          files: ["**/internal/{reconcile,store,egress}/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/member, desc: imports point down}
        below-reconcile:
          files: ["**/internal/{store,egress}/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/reconcile, desc: imports point down}
        below-store:
          files: ["**/internal/egress/**"]
          deny:
            - {pkg: github.com/atoll-dev/atoll/internal/store, desc: imports point down}
