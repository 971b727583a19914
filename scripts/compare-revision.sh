#!/bin/bash
# Usage: compare-revision.sh REV [SCENARIO [BACKEND...]]
#
# Builds a git revision beside the work tree, and judges the work tree against it: memory and
# instructions with `compare`, and then each backend's time with `ab`. The runs and the verdict stay
# in build/revision/. Exits with 1 for a regression, or else with 3 if something was not measured.
set -euo pipefail

fail() {
    echo "compare-revision.sh: $2" >&2
    exit "$1"
}

[ $# -ge 1 ] || fail 2 "usage: compare-revision.sh REV [SCENARIO [BACKEND...]]"
root=$(realpath "$(dirname "$0")/..")
commit=$(git -C "$root" rev-parse --verify --quiet --end-of-options "$1^{commit}") ||
    fail 2 "\"$1\" is not a revision of this repository"
scenario=${2:-mixed-sizes}
backends=("${@:3}")
[ ${#backends[@]} != 0 ] || backends=(pool dense zone evac)

work=$root/build/revision
tree=$work/$commit
rm -rf "$work/base" "$work/new" "$work/compare.md" "$work/compare.xml"
if [ ! -d "$tree" ]; then
    rm -rf "$tree.part"
    mkdir -p "$tree.part"
    git -C "$root" archive "$commit" | tar -x -C "$tree.part"
    mv "$tree.part" "$tree"
fi
for folder in "$tree" "$root"; do
    make -s -C "$folder" -j"$(nproc)" BUILD=build build/heaptick build/heaptick-worker >&2 ||
        fail 3 "cannot build $folder"
done
base=$tree/build/heaptick
new=$root/build/heaptick

flags=(--repeats 1 --no-report)
for backend in "${backends[@]}"; do
    flags+=(-b "$backend")
done
if command -v valgrind >/dev/null && [[ $("$base" run --help) == *callgrind* ]]; then
    flags+=(--with callgrind)
else
    echo "Not counting instructions: that needs valgrind, and a revision that can use it." >&2
fi

verdict=0
# Goes on after a failure, so that one call shows all that is wrong.
judge() {
    local code=0
    "$@" || code=$?
    case $code in
    0) ;;
    1) verdict=1 ;;
    3) [ "$verdict" = 1 ] || verdict=3 ;;
    *) exit "$code" ;;
    esac
}

judge "$base" run "$scenario" "${flags[@]}" -o "$work/base" >/dev/null
judge "$new" run "$scenario" "${flags[@]}" -o "$work/new" >/dev/null
judge "$new" compare "$work/base" "$work/new" --markdown "$work/compare.md" \
    --junit "$work/compare.xml"
for backend in "${backends[@]}"; do
    judge "$new" ab "$scenario" "$backend" "$backend" --base-exe "$base"
done
exit "$verdict"
