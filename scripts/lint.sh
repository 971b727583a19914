#!/bin/bash
# Usage: lint.sh check|format [FILE...]
# With no files, takes every source in the tree, tests included.
set -euo pipefail

action=$1
shift
if [ $# = 0 ]; then
    mapfile -t files < <(find allocators base benchmarks docs traces workloads harness packaging scripts tests .ci -type f | sort)
else
    files=("$@")
fi

matching() {
    printf '%s\n' "${files[@]}" | { grep -E "$1" || true; }
}

tidy() {
    matching "$1" | xargs -r -P "$(nproc)" -I {} \
        clang-tidy --quiet {} -- "$2" -I. -Iallocators -Ibuild/lint -isystem /usr/include/lua5.4 -D_GNU_SOURCE 2>&1 |
        { grep -v 'warnings\? generated\.$' || true; }
}

# A peer is optional, so one whose header is missing has only its format checked.
tidy_peer() {
    local source=allocators/plugins/$1.cc folder
    [ -n "$(matching "$source")" ] || return 0
    if folder=$(scripts/find-peer.sh "$1"); then
        CPLUS_INCLUDE_PATH=$folder${CPLUS_INCLUDE_PATH:+:$CPLUS_INCLUDE_PATH} tidy "$source" -std=c++17
    else
        echo "Not tidying $source, whose header is missing." >&2
    fi
}

if [ "$action" = format ]; then
    matching '\.(c|cc|h|hpp|def)$' | xargs -r clang-format -i
    exit
fi

# The examples include the headers by their installed names.
mkdir -p build/lint
ln -sfn ../../allocators build/lint/heaptick

status=0
matching '\.(c|cc|h|hpp|def)$' | xargs -r clang-format --dry-run -Werror || status=1
matching '\.(sh|bash|bats)$|^\.ci/run$' | xargs -r shellcheck -x || status=1
matching '\.py$' | xargs -r pyflakes3 || status=1
# Debian keeps ESLint's own modules where only its own build of Node.js looks.
matching '\.js$' | NODE_PATH=/usr/share/nodejs xargs -r eslint --format unix || status=1
[ -z "$(matching '\.[jt]s$')" ] || tsc -p harness/report/pages/script || status=1
[ $# -gt 0 ] || scripts/layers.sh build/strict/obj || status=1
tidy '\.c$' -std=c11 || status=1
tidy '(^|/)(base|benchmarks|traces|workloads|harness|tests)/.*\.cc$' -std=c++17 || status=1
tidy_peer colony || status=1
tidy_peer entt || status=1
tidy_peer pmr || status=1
tidy_peer pmr_sync || status=1
[ $status = 0 ] && echo "lint is clean"
