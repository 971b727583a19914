#!/usr/bin/env bats
# Runs the shell steps of docs/examples/ci/ on a repository. The steps that install heaptick need a
# network, so they are not literal blocks, and are left out.

load common
load gate

# steps FILE writes each literal block of the YAML as step-N.sh.
steps() {
    awk -v folder="$BATS_TEST_TMPDIR" '{ match($0, /^ */) }
        depth && RLENGTH >= depth { print substr($0, depth + 1) >(folder "/step-" count ".sh"); next }
        { depth = 0 }
        /(run:|-) \|$/ { count++; depth = RLENGTH + 2 }' "$ROOT/docs/examples/ci/$1"
    [ -s "$BATS_TEST_TMPDIR/step-3.sh" ]
}

commit() {
    git add game.c Makefile
    git -c user.name=test -c user.email=test@example.com commit -qm "$1"
}

make_repository() {
    git init -q repository
    cd repository || return
    write_game
    printf 'game: game.c\n\tcc -O1 -g game.c -o game\n' >Makefile
    commit "Start"
    sed -i '1i /* Every line moves. */' game.c
    commit "Add a comment"
}

leak() {
    add_leak
    commit "Keep ghosts"
}

# GitHub gives each step a shell of its own.
github_job() {
    RUNNER_TEMP=$(mktemp -d -p "$BATS_TEST_TMPDIR")
    export RUNNER_TEMP GITHUB_STEP_SUMMARY=$BATS_TEST_TMPDIR/summary.md
    for step in "$BATS_TEST_TMPDIR"/step-*.sh; do
        bash -e "$step" || return
    done
}

gitlab_job() {
    TMPDIR=$BATS_TEST_TMPDIR CI_MERGE_REQUEST_DIFF_BASE_SHA=$(git rev-parse HEAD^) \
        bash -eo pipefail -c "$(cat "$BATS_TEST_TMPDIR"/step-*.sh)"
}

@test "the GitHub recipe passes a harmless change, and fails a leak" {
    steps github.yml
    make_repository
    run -0 github_job
    grep -F '**Passed' ../summary.md
    leak
    run -1 github_job
    grep '^### keep.*ghost (game.c:11): regressed' <(sed 's/\\//g' ../summary.md)
}

@test "the GitLab recipe passes a harmless change, and fails a leak" {
    steps gitlab.yml
    make_repository
    run -0 gitlab_job
    grep 'failures="0" errors="0"' memory.xml
    leak
    run -1 gitlab_job
    grep 'name="keep_ghost (game.c:11)"><failure message="regressed: .*growth_bytes_per_tick' memory.xml
    grep -q 'keep_ghost' memory.html
    grep -q '<svg' memory.html
}

@test "both recipes build a project that has a submodule" {
    export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=protocol.file.allow GIT_CONFIG_VALUE_0=always
    git init -q engine
    echo '/* The engine. */' >engine/engine.h
    git -C engine add engine.h
    git -C engine -c user.name=test -c user.email=test@example.com commit -qm "Start"
    make_repository
    git submodule -q add "$BATS_TEST_TMPDIR/engine" engine
    sed -i '1i #include "engine/engine.h"' game.c
    commit "Use the engine"
    sed -i '1i /* Every line moves again. */' game.c
    commit "Add another comment"
    steps github.yml
    github_job
    rm ../step-*.sh
    steps gitlab.yml
    gitlab_job
}
