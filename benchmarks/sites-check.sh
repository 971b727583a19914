#!/bin/bash
# Usage: sites-check.sh BUILD_DIR
#
# Compares heaptick's allocation counts by site with heaptrack_print's, on jq and perl: once for
# heaptrack's own file, which must agree exactly, and once for a run under `heaptick record`. There
# the two tools give the program different environments, so one call in 1,000 may differ. Exits
# with 1 if either misses.
set -euo pipefail

build=$(realpath "$1")
rm -rf "$build/sites-check"
mkdir "$build/sites-check"
cd "$build/sites-check"
export PERL_HASH_SEED=0 PERL_PERTURB_KEYS=0 LC_ALL=C

# Both lists have lines of a count and a site. Code with no name goes by its module and the last
# three digits of its address, which do not depend on where it was loaded. heaptrack gives the
# address before the return address. The second argument has the wrappers that heaptick inferred.
heaptrack_sites() {
    heaptrack_print -f "$1" --merge-backtraces 0 --print-peaks 0 --print-temporary 0 --peak-limit 1000000 |
        awk -v wrappers=" $2 " '
        function in_page(address,    at, value) {
            for (at = length(address) - 2; at <= length(address); at++)
                value = value * 16 + index("0123456789abcdef", substr(address, at, 1)) - 1
            return sprintf("%03x", (value + 1) % 4096)
        }
        / calls to allocation functions with / { count = $1; name = ""; next }
        count && $1 == "in" {
            sub(/.*\//, "")
            site = name ~ /^0x/ ? $0 ":" in_page(name) : name
            if ($0 !~ /^(libc\.|libstdc|ld-linux)/ && name !~ /^(jv_mem_.*alloc|Perl_safesys)/ &&
                !index(wrappers, " " site " ")) {
                print count, site
                count = 0
            }
            name = ""
            next
        }
        name == "" { name = $1 }'
}

by_page() {
    while read -r count name; do
        case $name in
        *+0x*) printf '%s %s:%03x\n' "$count" "${name%+*}" $((${name##*+} % 4096)) ;;
        *@0x*) printf '%s %s:%03x\n' "$count" "${name%@*}" $(((${name##*@} + 1) % 4096)) ;;
        *) echo "$count $name" ;;
        esac
    done
}

inferred_wrappers() {
    "$build/heaptick" trace --json "$1" | jq -r '"0 " + .inferred_wrappers[]' | by_page | cut -d ' ' -f 2 |
        paste -sd ' '
}

# heaptrack counts a realloc as an allocation. Stacks that never leave the system's libraries are
# left out on both sides, since heaptrack itself loads one more of those.
heaptick_sites() {
    "$build/heaptick" trace --json "$1" |
        jq -r '.sites[] | select(.module | test("/(libc\\.|libstdc|ld-linux)") | not) |
            "\(.allocations + .reallocs) \(.function)"' | by_page
}

# compare LABEL THEIRS OURS SHARE fails if more than that share of the calls differ.
compare() {
    awk -v label="$1" -v allowed="$4" '
        NR == FNR { theirs[$2] += $1; their_sum += $1; sites[$2]; next }
        { ours[$2] += $1; our_sum += $1; sites[$2] }
        END {
            for (site in sites) {
                gap = ours[site] - theirs[site]
                site_count++
                equal += gap == 0
                apart += gap < 0 ? -gap : gap
            }
            is_met = their_sum > 0 && apart <= allowed * their_sum
            printf "%-16s %10d %10d %6d %6d %8d  %s\n", label, their_sum, our_sum, site_count, equal,
                apart, is_met ? "ok" : "MISSED"
            exit !is_met
        }' "$2" "$3"
}

status=0
check() {
    heaptrack -o "$1-heaptrack" "$@" >"$1.log" 2>&1
    "$build/heaptick" record -o "$1.trace" -- "$@" >>"$1.log" 2>&1
    heaptrack_sites "$1"-heaptrack.* "$(inferred_wrappers "$1"-heaptrack.*)" >"$1.theirs"
    heaptick_sites "$1"-heaptrack.* >"$1.imported"
    heaptick_sites "$1.trace" >"$1.recorded"
    compare "$1, imported" "$1.theirs" "$1.imported" 0 || status=1
    heaptrack_sites "$1"-heaptrack.* "$(inferred_wrappers "$1.trace")" >"$1.theirs"
    compare "$1, recorded" "$1.theirs" "$1.recorded" 0.001 || status=1
}

printf '%-16s %10s %10s %6s %6s %8s\n' program heaptrack heaptick sites equal apart
check jq -n '[range(50000) | {id: ., name: "unit \(.)", tags: [. % 7]}] | group_by(.tags) | tojson | length'
# shellcheck disable=SC2016
check perl -e 'my %h; push @{$h{$_ % 5000}}, {name => "x" x ($_ % 50)} for 1 .. 100000; print join ",", sort keys %h'
exit $status
