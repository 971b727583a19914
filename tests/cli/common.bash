# shellcheck shell=bash
# Shared by the command-line tests. Each test runs in an empty folder of its own.
bats_require_minimum_version 1.5.0

ROOT=$(realpath "$BATS_TEST_DIRNAME/../..")
BUILD=${HEAPTICK_BUILD:-$ROOT/build}
export ROOT FIXTURES=$BUILD/fixtures
PROGRAMS=$BUILD${HEAPTICK_SANITIZED:+/sanitized-suite}
PATH=$PROGRAMS:$PATH

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# A sanitizer's report fails the test, even from a process that was expected to fail.
teardown() {
    find "$BATS_TEST_TMPDIR" -name 'sanitizer-report.*' -exec cat {} + | grep . &&
        echo "a sanitizer reported a fault" >>"$BATS_TEST_TMPDIR.failed"
    [ ! -e "$BATS_TEST_TMPDIR.failed" ] || { cat "$BATS_TEST_TMPDIR.failed" && false; }
}

# Fails the test even from a pipeline, $(...) or <(...), whose exit codes bats does not see.
fail_later() {
    echo "$1" >>"$BATS_TEST_TMPDIR.failed"
    return 1
}

skip_if_sanitized() {
    [ -z "${HEAPTICK_SANITIZED:-}" ] || skip "$1"
}

# Measures quickly, into the folder "out".
quick() {
    heaptick run --repeats 1 --no-report -o out "$@"
}

# Fails unless the jq expression is true of the file, or of out/run.json. See strict.jq.
holds() {
    jq -en "$(<"$ROOT/tests/cli/strict.jq") every(inputs | ($1); . == true)" "${2:-out/run.json}" >/dev/null || {
        echo "not true: $1"
        jq -c '.cases[]? | del(.passes)' "${2:-out/run.json}"
        return 1
    }
}

# column FILE NAME prints one column of a series, without its header.
column() {
    awk -F, -v name="$2" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) c = i; next }
        c { print $c } END { exit !c || NR < 2 }' "$1" || fail_later "$1 has no column $2, or no rows"
}

# Passes its input on, and fails the test if there is none: a loop over nothing checks nothing.
nonempty() {
    grep . || fail_later "a list is empty"
}

# refused TEXT COMMAND... expects exit code 2, one line that holds TEXT, and no run folder.
refused() {
    local text=$1 message code=0
    shift
    message=$("$@" 2>&1) || code=$?
    echo "exit code $code: $message"
    [ "$code" = 2 ] && [ "$(wc -l <<<"$message")" = 1 ] && [[ $message == *"$text"* ]] &&
        [ ! -e out ] && [ ! -e results ]
}

# Tries a command until it succeeds, for up to a minute.
wait_until() {
    local try
    for ((try = 0; try < 1200; try++)); do
        ! "$@" >/dev/null 2>&1 || return 0
        sleep 0.05
    done
    "$@"
}

# What must be the same in two runs of one plan: all but the times and the RSS.
exact() {
    jq -S '[.complete, (.cases[] | {id, status, checksum, rows, passes: (.passes | length),
        metrics: (.metrics | with_entries(select(.key | test("_ns$|rss|waste") | not)))})]' "$1/run.json" |
        nonempty
}

# browse CHECK ARGUMENT... runs one of tests/browser/checks.py.
browse() {
    command -v chromedriver >/dev/null || skip "chromium-driver is not installed"
    [[ $(command -v chromium) != /snap/* ]] || skip "a snap's chromium cannot read the tests' folder"
    HOME=$PWD no_proxy=localhost,127.0.0.1 timeout 300 /usr/bin/python3 -B "$ROOT/tests/browser/checks.py" "$@"
}
