version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    forbidigo:
      forbid:
        - {pattern: ^time\.LoadLocation$, msg: "it reads the host's rules; use domain.LoadZone or domain.StoredZone"}
    gocognit:
      min-complexity: 22
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point inward. Tests may wire the whole product.
      rules:
        domain:
          files: ["**/domain/**", "!$test"]
          deny:
            - {pkg: autopilot/cmd, desc: the domain depends on no other layer}
            - {pkg: autopilot/db, desc: the domain depends on no other layer}
            - {pkg: autopilot/handlers, desc: the domain depends on no other layer}
            - {pkg: autopilot/views, desc: the domain depends on no other layer}
            - {pkg: net/http, desc: the domain knows no HTTP}
            - {pkg: github.com/labstack, desc: the domain knows no HTTP}
            - {pkg: database/sql, desc: the domain knows no SQL}
            - {pkg: github.com/jmoiron, desc: the domain knows no SQL}
            - {pkg: github.com/a-h/templ, desc: the domain knows no HTML}
        db:
          files: ["**/db/**", "!$test"]
          deny:
            - {pkg: autopilot/cmd, desc: stores depend on the domain alone}
            - {pkg: autopilot/handlers, desc: stores depend on the domain alone}
            - {pkg: autopilot/views, desc: stores depend on the domain alone}
        views:
          files: ["**/views/**", "!$test"]
          deny:
            - {pkg: autopilot/cmd, desc: views depend on the domain alone}
            - {pkg: autopilot/db, desc: views depend on the domain alone}
            - {pkg: autopilot/handlers, desc: views depend on the domain alone}
        handlers:
          files: ["**/handlers/**", "!$test"]
          deny:
            - {pkg: autopilot/cmd, desc: handlers are wired by cmd}
            - {pkg: autopilot/db, desc: handlers reach storage through the domain}
  exclusions:
    # The first spares a comment on methods that an interface already explains; the second, unchecked Close and Print.
    presets: [comments, std-error-handling]
    rules:
      - {linters: [forbidigo], path: '_test\.go$|^domain/zone\.go$'}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [autopilot]
