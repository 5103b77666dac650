version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable: [depguard]
  settings:
    depguard:
      # Imports point one way: internal <- futex, event <- root <- critical <- thread.
      rules:
        internal:
          list-mode: lax
          files: ["${base-path}/internal/**", "!${base-path}/internal/testkit/**", "!$test"]
          deny:
            - { pkg: "github.com/threadcritical/threadcritical$", desc: "internal lies below every public package" }
            - { pkg: "github.com/threadcritical/threadcritical/futex", desc: "internal lies below every public package" }
            - { pkg: "github.com/threadcritical/threadcritical/event", desc: "internal lies below every public package" }
            - { pkg: "github.com/threadcritical/threadcritical/critical", desc: "internal lies below every public package" }
            - { pkg: "github.com/threadcritical/threadcritical/thread", desc: "internal lies below every public package" }
            - { pkg: "github.com/threadcritical/threadcritical/stress", desc: "internal lies below every public package" }
        futex-and-event:
          list-mode: lax
          files: ["${base-path}/futex/**", "${base-path}/event/**", "!$test"]
          deny:
            - { pkg: "github.com/threadcritical/threadcritical$", desc: "futex and event lie below the locks" }
            - { pkg: "github.com/threadcritical/threadcritical/critical", desc: "futex and event lie below the locks" }
            - { pkg: "github.com/threadcritical/threadcritical/thread", desc: "futex and event lie below the locks" }
            - { pkg: "github.com/threadcritical/threadcritical/stress", desc: "futex and event lie below the locks" }
        root:
          list-mode: lax
          files: ["${base-path}/*.go", "!$test"]
          deny:
            - { pkg: "github.com/threadcritical/threadcritical/critical", desc: "the root lies below critical" }
            - { pkg: "github.com/threadcritical/threadcritical/thread", desc: "the root lies below critical" }
            - { pkg: "github.com/threadcritical/threadcritical/stress", desc: "the root lies below critical" }
        critical:
          list-mode: lax
          files: ["${base-path}/critical/**", "!$test"]
          deny:
            - { pkg: "github.com/threadcritical/threadcritical/thread", desc: "critical lies below thread" }
            - { pkg: "github.com/threadcritical/threadcritical/stress", desc: "critical lies below thread" }
        thread:
          list-mode: lax
          files: ["${base-path}/thread/**", "!$test"]
          deny:
            - { pkg: "github.com/threadcritical/threadcritical/stress", desc: "only tests and the command use the harness" }
        stress:
          list-mode: lax
          files: ["${base-path}/stress/**", "!${base-path}/stress/internal/testlocks/**", "!$test"]
          deny:
            - { pkg: "github.com/threadcritical/threadcritical$", desc: "the harness imports none of the locks" }
            - { pkg: "github.com/threadcritical/threadcritical/futex", desc: "the harness imports none of the locks" }
            - { pkg: "github.com/threadcritical/threadcritical/event", desc: "the harness imports none of the locks" }
            - { pkg: "github.com/threadcritical/threadcritical/critical", desc: "the harness imports none of the locks" }
            - { pkg: "github.com/threadcritical/threadcritical/thread", desc: "the harness imports none of the locks" }
            - { pkg: "github.com/threadcritical/threadcritical/internal/wait", desc: "the harness imports none of the locks" }
        test-helpers:
          list-mode: lax
          files: ["$all", "!${base-path}/internal/testkit/**", "!${base-path}/cmd/**", "!${base-path}/bench/**", "!$test"]
          deny:
            - { pkg: "github.com/threadcritical/threadcritical/internal/testkit", desc: "these are for tests" }

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
