#!/bin/bash
# Usage: speed.sh BUILD_DIR [SEED] [PERCENT]
#
# Measures the ratios that the strategies are tuned to, with populations and rates at PERCENT of the
# built-in scenarios'. Leaves the runs in BUILD_DIR/speed/.
set -euo pipefail

build=$(realpath "$1")
seed=${2:-1}
percent=${3:-100}
mallocs=malloc,jemalloc,mimalloc,tcmalloc
PATH=$build:$PATH

rm -rf "$build/speed"
mkdir "$build/speed"
cd "$build/speed"

for name in birth-death heavy-churn mixed-steady die-off frame-scratch ecs shift-w{1..8}; do
    heaptick show "$name" | awk -v percent="$percent" '
        $1 ~ /^(live|births|deaths|capacity_bytes)$/ && match($3, /^[0-9]+/) {
            $3 = int($3 * percent / 100) substr($3, RLENGTH + 1)
        }
        { print }' >"$name.ini"
done

peers=
for peer in "$build"/peers/*.so; do
    [ ! -e "$peer" ] || peers+=,../peers/${peer##*/}
done

measure() {
    echo "Measuring $1" >&2
    heaptick run --seed "$seed" --no-report -o "$@" >log 2>&1 || {
        cat log >&2
        exit 3
    }
}

# Usage: against_array SCENARIO BACKEND...
# The limit on any machine is the same population in plain arrays, with no births or deaths at all.
against_array() {
    local backend designs=("$1-array.ini")
    sed -E 's/^(births|deaths) = .*/\1 = 0/' "$1.ini" >"$1-array.ini"
    printf '[table entities]\nbackend = dense\n' >>"$1-array.ini"
    for backend in "${@:2}"; do
        { cat "$1.ini" && printf '[table entities]\nbackend = %s\n' "$backend"; } >"$backend.ini"
        designs+=("$backend.ini")
    done
    measure "$1-designs" "${designs[@]}" --repeats 7
}

measure churn heavy-churn.ini -b "$mallocs,pool,dense$peers" --repeats 21
measure boom birth-death.ini -b malloc,evac --repeats 21
measure steady mixed-steady.ini -b "$mallocs,zone,evac,tlsf" --repeats 7
measure random mixed-steady.ini -b "$mallocs,evac" --set victims=random --repeats 7
against_array heavy-churn pool dense tcmalloc
against_array mixed-steady evac tcmalloc
measure die-off die-off.ini -b "$mallocs,zone,evac" --ticks 550 --repeats 1
measure scratch frame-scratch.ini -b "$mallocs,arena" --repeats 31
measure shifts shift-w?.ini -b evac --repeats 1
heaptick micro -b pool,dense --live $((1000 * percent)) --benchmark_filter=^visit/ \
    --benchmark_min_time=20ms --benchmark_repetitions=21 --benchmark_enable_random_interleaving \
    --benchmark_out=micro.json >log 2>&1
"$build/benchmarks/overhead" heavy-churn.ini >overhead.json
"$build/benchmarks/ecs_loops" ecs.ini "$seed" >ecs.json
"$build/benchmarks/ratios"
