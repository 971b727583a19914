#!/bin/bash
# Usage: fuzz.sh BUILD_DIR SECONDS [PARSER...]
#
# Fuzzes each parser for so long, one to a core. BUILD_DIR/work/PARSER/ keeps its corpus and its log,
# and any input that failed; save those in tests/fuzz/cases/PARSER/. With 0 seconds, each parser only
# reads its seeds and its saved cases.
set -euo pipefail
cd "$(dirname "$0")/.."

build=$(realpath "$1")
seconds=$2
parsers=("${@:3}")
[ $# -gt 2 ] || parsers=(values scenarios specs runs native mtrace heaptrack events lifetimes packed)
root=$PWD
export build seconds root

seed() {
    local traces=$root/tests/samples/traces
    case $1 in
    values)
        printf '%s\n' 100_000 1e5 '4 KiB' 1.5MiB 60Hz 2.5ms 12.5% 'uniform 100 150' \
            'lognormal 32 4KiB mean 256' '90% 10, 10% 900' | split -l 1 --filter "tr -d '\n' >\$FILE"
        ;;
    scenarios) cp "$root"/workloads/scenarios/*.ini "$root"/scripts/*.rules . ;;
    specs)
        printf 'pool,zone:budget=256KiB:as=z,evac:slack=5%%,jemalloc:decay=1s:trim=3,./x.so' >backends
        printf 'table.entities.capacity=1k,2k' >sweep
        ;;
    runs) printf 12345678 >edits ;;
    native)
        cp "$traces"/*.trace .
        # Without its end, which holds a digest, an edited trace is still read.
        head -c -12 "$traces/format-2.trace" >unended
        ;;
    packed)
        gzip <"$traces/events.csv" >events.gz
        zstd --no-check <"$traces/mtrace.txt" >mtrace.zst
        iconv -t UTF-16 <"$traces/lifetimes.csv" >wide
        ;;
    *) cp "$traces/$1"* . ;;
    esac
}

fuzz() {
    local work=$build/work/$1 program=$build/fuzzers/$1 scratch status=0
    local limit=-max_total_time=$seconds
    [ -e "$program" ] || program=$build/fuzzers/traces
    mkdir -p "$work/corpus"
    (cd "$work/corpus" && seed "$1")
    [ ! -d "$root/tests/fuzz/cases/$1" ] || cp "$root/tests/fuzz/cases/$1"/* "$work/corpus"
    [ "$seconds" != 0 ] || limit=-runs=0
    # A report is flushed to disk file by file, which only memory can keep up with.
    scratch=$(mktemp -d -p /dev/shm || mktemp -d)
    cp -r "$root/tests/samples/run-1" "$scratch/base"
    cp -r "$root/tests/samples/run-1" "$scratch/edited"
    TMPDIR=$scratch env -C "$scratch" "$program" "$limit" -timeout=25 -max_len=20000 \
        -artifact_prefix="$work/" "$work/corpus" >"$work/log" 2>&1 || status=1
    rm -rf "$scratch"
    if [ $status = 0 ]; then
        echo "ok     $1: $(tail -1 "$work/log")"
    else
        echo "FAILED $1: see $work/log"
    fi
    return $status
}
export -f seed fuzz

# shellcheck disable=SC2016
printf '%s\n' "${parsers[@]}" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$1"' fuzz
