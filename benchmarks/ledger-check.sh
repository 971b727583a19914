#!/bin/bash
# Usage: ledger-check.sh BUILD_DIR [GAME...]
#
# Sets the ledger's peak against the kernel's figure for the same game without heaptick, which GNU
# time reads. On the LÖVE game it also plants a leak and a maker of garbage. Exits with 1 if a total
# is over 2% off, if over 5% is unexplained, or if the gate is wrong.
set -euo pipefail
# shellcheck source=benchmarks/subjects.sh
source "$(dirname "$0")/subjects.sh"

build=$(realpath "$1")
shift
known=(crawl openttd doom godot love)
[ $# -gt 0 ] || set -- "${known[@]}"
check_names game "${known[*]}" "$@"
PATH=$build:$PATH
code=0

# Prints the median of three runs' peaks, in bytes. GNU time goes behind any xvfb-run.
kernel_peak() {
    local launcher game
    split_launcher
    for _ in 1 2 3; do
        "${launcher[@]}" /usr/bin/time -q -f %M -o peak.txt "${game[@]}" </dev/null >/dev/null 2>&1 || true
        echo $(($(<peak.txt) * 1024))
    done | sort -n | sed -n 2p
}

check_total() {
    local line kernel flags=()
    [ "$1" != doom ] || flags=(--exit-code 255)
    kernel=$(kernel_peak)
    quietly heaptick profile --quick --no-report -o plain "${flags[@]}" -- "${command[@]}"
    grep '^Peak RSS' output.txt
    line=$(jq -r --argjson kernel "$kernel" 'def percent: . * 1000 | round / 10 | "\(.)%";
        first(.[].memory.peak | values) | (.rss_bytes / $kernel - 1) as $off | (.unexplained_bytes / .rss_bytes) as $rest
        | "\(if ($off | fabs) <= 0.02 and $rest <= 0.05 then "met   " else "MISSED" end)  \($off | percent) off"
            + " the kernel'"'"'s \($kernel / 104857.6 | round / 10) MiB, with \($rest | percent) unexplained"' plain/findings.json)
    echo "$line"
    [[ $line == met* ]] || code=1
}

# Usage: check_fault ARGUMENT KIND EXIT_CODE
check_fault() {
    local status=0
    quietly heaptick profile --quick --no-report -o "$1" -- "${command[@]}" "$1"
    heaptick compare plain "$1" >"$1.txt" || status=$?
    jq -r --arg kind "$2" '.[].advice[] | select(.kind == $kind).text' "$1/findings.json"
    echo "with the argument $1, compare exits with $status"
    [ "$status" = "$3" ] || code=1
}

for game; do
    echo "== $game"
    export HOME=$build/ledger-check/$game
    rm -rf "$HOME"
    mkdir -p "$HOME"
    cd "$HOME"
    "prepare_$game"
    check_total "$game"
    if [ "$game" = love ]; then
        check_fault sound growth 0
        check_fault leak growth 1
        check_fault garbage garbage 1
    fi
done
exit $code
