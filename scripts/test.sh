#!/bin/bash
# Usage: test.sh BUILD_DIR FILE...
# Runs unit tests and command-line tests, named by their sources, side by side, and counts the results.
set -uo pipefail

HEAPTICK_BUILD=$(realpath "$1")
export HEAPTICK_BUILD CMOCKA_MESSAGE_OUTPUT=TAP
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export logs

# A program that dies, or runs no test, counts as a failure of its own.
run_file() {
    local name log status start=$SECONDS
    name=$(basename "$1")
    log=$logs/$name.log
    case $1 in
    *.bats) bats --tap --print-output-on-failure "$1" ;;
    *_property_test.c) "$HEAPTICK_BUILD/${HEAPTICK_SANITIZED:+sanitized/}tests/${name%.c}" ;;
    *) "$HEAPTICK_BUILD/sanitized/tests/${name%.c}" ;;
    esac >"$log" 2>&1 </dev/null
    status=$?
    if ! grep -q '^not ok' "$log" && { [ $status != 0 ] || ! grep -q '^ok' "$log"; }; then
        echo "not ok - $name ended with status $status" >>"$log"
    fi
    if grep -q '^not ok' "$log"; then
        printf 'FAILED %s\n%s\n' "$1" "$(grep -v '^ok' "$log")"
    else
        echo "ok     $1 ($(grep -c '^ok' "$log") in $((SECONDS - start)) s)"
    fi
}
export -f run_file

# run_files COUNT reads their names, and runs so many at once.
run_files() {
    # shellcheck disable=SC2016
    xargs -r -d '\n' -n 1 -P "$1" bash -c 'run_file "$1"' run_file
}

# Files that spend their time waiting need no core, and have a lane of their own.
grep -l '^# These mostly wait' "${@:2}" | run_files 1 &
grep -L '^# These mostly wait' "${@:2}" | run_files "$(nproc)"
wait

skipped=$(cat "$logs"/*.log | grep -ci '^ok.*# skip')
passed=$(($(cat "$logs"/*.log | grep -c '^ok') - skipped))
failed=$(cat "$logs"/*.log | grep -c '^not ok')
[ "$skipped" = 0 ] || cat "$logs"/*.log | grep -i '^ok.*# skip'
echo "$passed passed, $failed failed"
[ "$failed" = 0 ] && [ "$passed" -gt 0 ]
