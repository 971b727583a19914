#!/bin/bash
# Usage: baseline.sh check|renew BUILD_DIR
#
# Runs a few short scenarios on heaptick's own strategies. `check` compares the exact figures with
# results/baseline/, and leaves the run and the verdict in BUILD_DIR/regress/. `renew` replaces it.
set -euo pipefail
cd "$(dirname "$0")/.."

action=$1
build=$(realpath "$2")
baseline=$PWD/results/baseline
work=$build/regress

rm -rf "$work"
mkdir -p "$work"
# The run records its command line, which must hold no path of this machine.
(
    cd "$work"
    PATH=$build:$PATH heaptick run mixed-sizes ecosystem -b fixed,pool,dense,append,zone,evac,arena,tlsf \
        --ticks 100 --set live=2000 --repeats 1 --no-report -o run
) >"$work/log" 2>&1 || {
    cat "$work/log" >&2
    exit 3
}

if [ "$action" = check ]; then
    exec "$build/heaptick" compare "$baseline" "$work/run" --rules scripts/exact-only.rules \
        --markdown "$work/compare.md" --junit "$work/compare.xml"
fi

scripts/packages.sh install test
rm -rf "$baseline"
cp -r "$work/run" "$baseline"
rm -r "$baseline/passes"
jq 'del(.cases[] | .malloc_path, .passes)' "$work/run/run.json" >"$baseline/run.json"
echo "Renewed results/baseline/. Commit it with the change that moved it."
