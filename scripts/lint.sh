#!/bin/bash
# Usage: lint.sh check|format [FILE...]
# With no files, takes every source in the tree, tests included.
set -euo pipefail

action=$1
shift
if [ $# = 0 ]; then
    mapfile -t files < <(find allocators base benchmarks docs workloads harness packaging scripts tests .ci -type f | sort)
else
    files=("$@")
fi

matching() {
    printf '%s\n' "${files[@]}" | { grep -E "$1" || true; }
}

tidy() {
    matching "$1" | xargs -r -P "$(nproc)" -I {} \
        clang-tidy --quiet {} -- "$2" -I. -Iallocators -Ibuild/lint -D_GNU_SOURCE 2>&1 |
        { grep -v 'warnings\? generated\.$' || true; }
}

if [ "$action" = format ]; then
    matching '\.(c|cc|h)$' | xargs -r clang-format -i
    exit
fi

# The examples include the headers by their installed names.
mkdir -p build/lint
ln -sfn ../../allocators build/lint/heaptick

status=0
matching '\.(c|cc|h)$' | xargs -r clang-format --dry-run -Werror || status=1
matching '\.(sh|bash|bats)$|^\.ci/run$' | xargs -r shellcheck -x || status=1
tidy '\.c$' -std=c11 || status=1
tidy '\.cc$' -std=c++17 || status=1
[ $status = 0 ] && echo "lint is clean"
