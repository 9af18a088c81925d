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
          deny: [{pkg: kith/store}, {pkg: kith/ingest}, {pkg: kith/shard}, {pkg: kith/propagate}, {pkg: kith/eval}, {pkg: kith/learn}, {pkg: kith/pipeline}]
        store:
          files: ["${config-path}/store/**"]
          deny: [{pkg: kith/ingest}, {pkg: kith/shard}, {pkg: kith/propagate}, {pkg: kith/eval}, {pkg: kith/learn}, {pkg: kith/pipeline}]
        ingest:
          files: ["${config-path}/ingest/**"]
          deny: [{pkg: kith/shard}, {pkg: kith/propagate}, {pkg: kith/eval}, {pkg: kith/learn}, {pkg: kith/pipeline}]
        shard:
          files: ["${config-path}/shard/**"]
          deny: [{pkg: kith/propagate}, {pkg: kith/eval}, {pkg: kith/learn}, {pkg: kith/pipeline}]
        propagate:
          files: ["${config-path}/propagate/**"]
          deny: [{pkg: kith/eval}, {pkg: kith/learn}, {pkg: kith/pipeline}]
        eval:
          files: ["${config-path}/eval/**"]
          deny: [{pkg: kith/learn}, {pkg: kith/pipeline}]
        learn:
          files: ["${config-path}/learn/**"]
          deny: [{pkg: kith/pipeline}]
        pebble:
          files: ["$all", "!${config-path}/store/**"]
          deny: [{pkg: github.com/cockroachdb/pebble, desc: only the store imports Pebble}]
formatters:
  enable: [gofmt]
