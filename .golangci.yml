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
          files: ["**/internal/*.go", "**/internal/**/*.go"]
          deny: [{pkg: kith/store}, {pkg: kith/ingest}, {pkg: kith/shard}, {pkg: kith/propagate}, {pkg: kith/eval}, {pkg: kith/learn}, {pkg: kith/pipeline}]
        store:
          files: ["**/store/*.go", "**/store/**/*.go"]
          deny: [{pkg: kith/ingest}, {pkg: kith/shard}, {pkg: kith/propagate}, {pkg: kith/eval}, {pkg: kith/learn}, {pkg: kith/pipeline}]
        ingest:
          files: ["**/ingest/*.go", "**/ingest/**/*.go"]
          deny: [{pkg: kith/shard}, {pkg: kith/propagate}, {pkg: kith/eval}, {pkg: kith/learn}, {pkg: kith/pipeline}]
        shard:
          files: ["**/shard/*.go", "**/shard/**/*.go"]
          deny: [{pkg: kith/propagate}, {pkg: kith/eval}, {pkg: kith/learn}, {pkg: kith/pipeline}]
        propagate:
          files: ["**/propagate/*.go", "**/propagate/**/*.go"]
          deny: [{pkg: kith/eval}, {pkg: kith/learn}, {pkg: kith/pipeline}]
        eval:
          files: ["**/eval/*.go", "**/eval/**/*.go"]
          deny: [{pkg: kith/learn}, {pkg: kith/pipeline}]
        learn:
          files: ["**/learn/*.go", "**/learn/**/*.go"]
          deny: [{pkg: kith/pipeline}]
        pebble:
          files: ["$all", "!**/store/*.go", "!**/store/**/*.go"]
          deny: [{pkg: github.com/cockroachdb/pebble, desc: only the store imports Pebble}]
formatters:
  enable: [gofmt]
