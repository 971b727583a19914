#!/bin/bash
# Usage: layers.sh [OBJECT_DIR]
#
# Holds the source to the table of folders in docs/architecture.md: a file includes only its own
# folder and those above it, and a folder that is not listed has its parent's place. No folders may
# include each other in a loop. No files may depend on each other in a loop, through their includes or,
# given the compiled objects, through their symbols.
set -euo pipefail
shopt -s globstar

# Prints "FILE HEADER" for each include, with both as paths from the top of the tree.
includes() {
    grep -rE --include='*.[ch]' --include='*.cc' '^#include "' allocators base traces workloads harness |
        awk -F '[:"]' '{
            header = $3
            if ($1 ~ /^allocators\//) { header = $1; sub(/[^\/]*$/, $3, header); sub(/[^\/]*\/\.\.\//, "", header) }
            print $1, header }'
}

# Prints "USER DEFINER" for each symbol that one object takes from another.
symbol_uses() {
    (cd "$1" && nm -A -g -P {allocators,base,traces,workloads,harness}/**/*.o) |
        awk '$2 !~ /^ht_/ { next } { sub(/:$/, "", $1) }
            $3 == "U" { uses[$1 " " $2]; next } { definer[$2] = $1 }
            END { for (use in uses) { split(use, part); if (part[2] in definer) print part[1], definer[part[2]] } }'
}

# The folders whose code runs in a process of its own are included by nothing outside them.
check_order() {
    awk 'function folder_of(path) { sub(/[^\/]*$/, "", path); return path }
        function listed(path) { while (path != "" && !(path in rank)) sub(/[^\/]*\/$/, "", path); return path }
        NR == FNR { if (split($0, cell, "`") > 2 && cell[1] == "| " && cell[2] ~ /\/$/ && cell[3] ~ /^ \|/) rank[cell[2]] = FNR; next }
        { from = folder_of($1); to = folder_of($2) }
        listed(from) == "" { problem[from " is not in the table of folders"] }
        listed(from) != "" && listed(to) != "" && rank[listed(to)] > rank[listed(from)] { problem[$1 " includes " $2 ", whose folder comes later"] }
        to !~ /\/(protocol|launch)\// && match(to, /\/(worker|inside|cli)\//) && index(from, substr(to, 1, RSTART + RLENGTH - 1)) != 1 {
            problem[$1 " includes " $2 ", which belongs to another process"] }
        END { for (line in problem) { print line; failed = 1 } exit failed }' <(sed -n '/^## Folders/,/^## W/p' docs/architecture.md) -
}

status=0
includes | check_order | sort >&2 || status=1
includes | grep -v '^allocators/' | sed -E 's,/[^/ ]*( |$),\1,g' | tsort >/dev/null || status=1
{ includes && if [ $# -gt 0 ]; then symbol_uses "$1"; fi; } |
    sed -E 's/\.(c|cc|h|o)( |$)/\2/g' | tsort >/dev/null || status=1
exit $status
