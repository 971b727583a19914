#!/bin/bash
# Usage: profiles.sh BUILD_DIR [GAME...]
#
# Profiles real games, and prints each report and how long it took. Leaves the folders in
# BUILD_DIR/profiles/, and exits with 1 if a profile fails or Crawl's takes over a minute.
set -euo pipefail
# shellcheck source=benchmarks/subjects.sh
source "$(dirname "$0")/subjects.sh"

build=$(realpath "$1")
shift
known=(crawl openttd freeciv doom)
[ $# -gt 0 ] || set -- "${known[@]}"
check_names game "${known[*]}" "$@"

# Freeciv's user may be unable to reach the build.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$build"/heaptick "$build"/heaptick-* "$work"
chmod -R a+rx "$work"
mkdir -p "$build/profiles"
PATH=$work:$PATH

profile() {
    local flags=()
    "prepare_$1"
    [ "$1" != doom ] || flags=(--exit-code 255)
    SECONDS=0
    "${as_user[@]}" heaptick profile -o profile "${flags[@]}" -- "${command[@]}" </dev/null >report.txt 2>log.txt || {
        tail -n 20 report.txt log.txt >&2
        return 1
    }
    cat report.txt
    echo "$1 took $SECONDS s"
    if [ "$1" = crawl ] && [ $SECONDS -gt 60 ]; then
        echo "MISSED: Crawl's report is due within a minute"
        return 1
    fi
}

# A subshell that is tested by `if` or `||` would lose `set -e`.
set +e
for game; do
    echo "== $game"
    (
        set -e
        export HOME=$work/$game
        mkdir -p "$HOME"
        cd "$HOME"
        profile "$game"
    )
    status=$?
    [ $status = 0 ] || touch "$work/failed"
    rm -rf "$build/profiles/$game"
    cp -R "$work/$game" "$build/profiles/$game"
done
[ ! -e "$work/failed" ]
