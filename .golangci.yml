version: "2"

run:
  tests: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable: [depguard]
  settings:
    # The direction of imports. A `pkg` is a prefix of the import path, unless it ends in $.
    depguard:
      rules:
        runtime:
          files: ["**/runtime/**"]
          deny:
            - pkg: github.com/spidergen/spidergen$
              desc: the root package embeds the runtime's source for the compiler
            - pkg: github.com/spidergen/spidergen/spec
              desc: the runtime must not import the compiler
            - pkg: github.com/spidergen/spidergen/gen$
              desc: the runtime must not import the compiler
            - pkg: github.com/spidergen/spidergen/cmd
              desc: the runtime must not import the spidergen command
        stages:
          files: ["**/runtime/internal/**", "!$test"]
          deny:
            - pkg: github.com/spidergen/spidergen/runtime/engine
              desc: engine constructs the stages, so a stage must not import it
            - pkg: github.com/spidergen/spidergen/runtime/cli
              desc: cli runs the engine, so a stage must not import it
        redis:
          files:
            - "!$test"
            - "!**/runtime/redis/**"
            - "!**/runtime/internal/redisurl/**"
            - "!**/runtime/internal/scheduler/frontier/redis/**"
            - "!**/runtime/internal/state/redisstate/**"
            - "!**/runtime/internal/testutil/**"
            - "!**/runtime/tool/queueadmin/**"
          deny:
            - pkg: github.com/redis/go-redis
              desc: a crawler must link Redis only through runtime/redis
            - pkg: github.com/spidergen/spidergen/runtime/internal/redisurl
              desc: it links go-redis
            - pkg: github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/redis
              desc: it links go-redis
        testutil:
          files: ["!$test", "!**/runtime/internal/testutil/**"]
          deny:
            - pkg: github.com/spidergen/spidergen/runtime/internal/testutil
              desc: only tests may import testutil

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
