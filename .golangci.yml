version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam]
  exclusions:
    generated: strict
    presets: [std-error-handling]
  settings:
    # A package imports only those before it in this order:
    # internal, store, ingest, shard, propagate, eval, learn, pipeline, cmd.
    depguard:
      rules:
        internal:
          files: ["${config-path}/internal/**"]
          deny: [{pkg: kith.example/kith.git/store}, {pkg: kith.example/kith.git/ingest}, {pkg: kith.example/kith.git/shard}, {pkg: kith.example/kith.git/propagate}, {pkg: kith.example/kith.git/eval}, {pkg: kith.example/kith.git/learn}, {pkg: kith.example/kith.git/pipeline}]
        store:
          files: ["${config-path}/store/**"]
          deny: [{pkg: kith.example/kith.git/ingest}, {pkg: kith.example/kith.git/shard}, {pkg: kith.example/kith.git/propagate}, {pkg: kith.example/kith.git/eval}, {pkg: kith.example/kith.git/learn}, {pkg: kith.example/kith.git/pipeline}]
        ingest:
          files: ["${config-path}/ingest/**"]
          deny: [{pkg: kith.example/kith.git/shard}, {pkg: kith.example/kith.git/propagate}, {pkg: kith.example/kith.git/eval}, {pkg: kith.example/kith.git/learn}, {pkg: kith.example/kith.git/pipeline}]
        shard:
          files: ["${config-path}/shard/**"]
          deny: [{pkg: kith.example/kith.git/propagate}, {pkg: kith.example/kith.git/eval}, {pkg: kith.example/kith.git/learn}, {pkg: kith.example/kith.git/pipeline}]
        propagate:
          files: ["${config-path}/propagate/**"]
          deny: [{pkg: kith.example/kith.git/eval}, {pkg: kith.example/kith.git/learn}, {pkg: kith.example/kith.git/pipeline}]
        eval:
          files: ["${config-path}/eval/**"]
          deny: [{pkg: kith.example/kith.git/learn}, {pkg: kith.example/kith.git/pipeline}]
        learn:
          files: ["${config-path}/learn/**"]
          deny: [{pkg: kith.example/kith.git/pipeline}]
        pebble:
          files: ["$all", "!${config-path}/store/**"]
          deny: [{pkg: github.com/cockroachdb/pebble, desc: only the store imports Pebble}]
formatters:
  enable: [gofmt]
