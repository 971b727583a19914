#!/bin/bash
# Usage: builds-check.sh BUILD_DIR
#
# Builds the example game in the ways that games ship. Exits with 1 unless every build has the same
# habits at the same functions, and the gate names the same planted rise. It times nothing.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
rm -rf "$build/builds-check"
mkdir "$build/builds-check"
cd "$build/builds-check"
PATH=$build:$PATH
code=0

# Prints the habits, from which the advice is chosen, and the sites that a planted rise regresses.
describe() {
    rm -rf out
    heaptick record -o base.trace -- ./game --frames 300 >/dev/null 2>&1
    heaptick record -o new.trace -- ./game --frames 300 --tracers 459 >/dev/null 2>&1
    heaptick profile --quick --no-report -o out base.trace >/dev/null 2>&1
    jq -r '. as $profile | .habits[] | select(.is_own and .kind != "spike" and .kind != "pinning")
        | "\(.kind) \($profile.sites[.sites[0]].place.function | sub(".*::"; ""))"' out/profile.json | sort -u
    { heaptick compare base.trace new.trace || true; } | sed -n 's/^\(.*::\)\?\(.*\) (.*): regressed$/regressed \2/p'
}

while read -r compiler flags; do
    CXX=$compiler EXAMPLE_FLAGS="-O2 $flags" "$here/build-example.sh" "$build" game
    describe >found.txt
    if [ ! -e wanted.txt ]; then
        tee wanted.txt <found.txt
        grep -qx 'regressed draw_tracers' wanted.txt || code=1
    fi
    if diff wanted.txt found.txt; then
        echo "same    $compiler $flags"
    else
        echo "DIFFERS $compiler $flags"
        code=1
    fi
done <<'END'
g++ -g
g++ -g -flto
g++ -g1
g++ -g -gsplit-dwarf -ffile-prefix-map=/=/elsewhere/
g++ -g -fno-asynchronous-unwind-tables -fno-exceptions -fno-omit-frame-pointer
clang++ -g
clang++ -gline-tables-only
clang++ -g -flto -fuse-ld=lld
END
exit $code
