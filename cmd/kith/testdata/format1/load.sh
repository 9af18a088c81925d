# Fills the store $1 from inputs/.
set -e
kith ingest --store "$1" --edges inputs/edges.tsv --labels inputs/labels.tsv --priors inputs/priors.tsv --features inputs/features.tsv
kith update --store "$1" --add inputs/added.tsv --batch-id first
