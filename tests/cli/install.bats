#!/usr/bin/env bats
load common

# "-o all" takes the build as it is. make cannot have a space in BUILD, so that is relative.
run_make() {
    env -u MAKEFLAGS -u DESTDIR make -s -C "$ROOT" -o all \
        BUILD="$(realpath --relative-to="$ROOT" "$BUILD")" "$@"
}

setup_file() {
    export INSTALLED="$BATS_FILE_TMPDIR/my prefix"
    export PKG_CONFIG_PATH=$INSTALLED/lib/pkgconfig
    export EXAMPLES=$INSTALLED/share/doc/heaptick
    (umask 077 && run_make install PREFIX="$INSTALLED")
}

installed() {
    "$INSTALLED/bin/heaptick" "$@"
}

# pkg-config escapes a space with a backslash, which xargs understands.
compile() {
    pkg-config --cflags --libs heaptick | xargs "$@" -Wall -Wextra -Werror
}

commands() {
    installed --help | awk '/^  / && rows++ { print $1 }' | nonempty
}

flags_of() {
    installed "$1" --help | grep -oP '^ +(-., )?\K--[a-z-]+' || true
}

# offers WORD... prints the completions of the last word.
offers() {
    bash -c 'source "$1/share/bash-completion/completions/heaptick"
        COMP_WORDS=("$1/bin/heaptick" "${@:2}") COMP_CWORD=$(($# - 1))
        _heaptick
        echo "${COMPREPLY[*]}"' bash "$INSTALLED" "$@"
}

@test "the installed program runs in another folder, and finds its helpers" {
    installed run birth-death -b malloc,pool --ticks 20 --repeats 1 --no-report -o out
    holds '[.cases[].status] == ["ok", "ok"]'
    installed micro -b pool --benchmark_list_tests | grep /pool/
}

@test "everyone can read what was installed, whatever the umask" {
    [ -z "$(find "$INSTALLED" ! -perm -o=r -o -type d ! -perm -o=x)" ]
}

@test "the example plug-ins build with pkg-config alone, and pass check" {
    for name in example_allocator example_backend; do
        cp "$EXAMPLES/allocators/plugins/$name.c" .
        compile cc -O2 -shared -fPIC $name.c -o $name.so
        installed check ./$name.so
    done
}

@test "the game loop builds with pkg-config alone, and does the same in C and C++" {
    cp "$EXAMPLES/docs/examples/game_loop.c" loop.c
    cp loop.c loop.cc
    compile cc -std=c11 loop.c -o loop-c
    compile c++ -std=c++17 -Wno-missing-field-initializers loop.cc -o loop-cc
    ./loop-c >c.txt
    ./loop-cc >cc.txt
    [ -s c.txt ]
    cmp c.txt cc.txt
}

@test "each header compiles alone, as C and as C++" {
    for header in "$ROOT"/allocators/*.h mark.h; do
        echo "#include <heaptick/${header##*/}>" >"$(basename "$header" .h).c"
    done
    compile cc -std=c11 -Wconversion -fsyntax-only ./*.c
    compile c++ -std=c++17 -Wconversion -fsyntax-only -x c++ ./*.c
}

@test "the whole library links against libc alone" {
    cc -shared -Wl,--no-undefined -Wl,--whole-archive "$INSTALLED/lib/libheaptick.a" \
        -Wl,--no-whole-archive -o whole.so
    [ "heaptick $(pkg-config --modversion heaptick)" = "$(installed --version)" ]
}

@test "the man page formats cleanly, and has every command with its flags" {
    groff -man -ww -Tascii -P-cbou "$INSTALLED/share/man/man1/heaptick.1" >page 2>warnings
    diff /dev/null warnings
    for command in $(commands); do
        awk -v name="$command" '/^   [a-z]/ { inside = $1 == name } inside' page >section
        grep -q "heaptick $command" section
        for flag in $(flags_of "$command"); do
            grep -qE -- "^ +(-., )?$flag\b" section
            echo "$command $flag" >>checked
        done
    done
    grep -qx 'run --repeats' checked
    grep -q 'timing passes of each case' page
}

@test "completion offers commands, flags, scenarios and backends" {
    [ "$(offers comp)" = compare ]
    [ "$(offers run --)" = "$(flags_of run | xargs) --help" ]
    [ "$(offers run die)" = die-off ]
    [ "$(offers run --enforce die)" = die-off ]
    [ "$(offers run -b pool,zo)" = pool,zone ]
    [ "$(offers run --backend = de)" = dense ]
    [ "$(offers check po)" = pool ]
    [ "$(offers show chu)" = churn ]
    [ -z "$(offers run -o die)" ]
    [[ " $(offers run -- gnuplo) " == *" gnuplot "* ]]
    [ -z "$(offers run -- ./game --)" ]
}

@test "DESTDIR stages the files, and uninstall removes those and no others" {
    local where=(DESTDIR="$PWD/it's staged" PREFIX="/opt/my tools") stage="it's staged/opt/my tools"
    mkdir -p "$stage/bin" "$stage/include/heaptick"
    touch "$stage/bin/other" "$stage/include/heaptick/mine.h"
    find . -type f | sort >"$BATS_FILE_TMPDIR/before"
    run_make install "${where[@]}"
    [ -x "$stage/bin/heaptick" ]
    grep -xF 'prefix=/opt/my\ tools' "$stage/lib/pkgconfig/heaptick.pc"
    run_make uninstall "${where[@]}"
    find . ! -type d | sort | diff "$BATS_FILE_TMPDIR/before" -
    [ "$(find . -name '*heaptick*')" = "./$stage/include/heaptick" ]
    run_make uninstall "${where[@]}" | grep 'Nothing to remove'
}

@test "a relative prefix is refused" {
    run ! run_make install DESTDIR="$PWD/" PREFIX=here
    [[ $output == *"must be an absolute path"* ]]
    [ ! -e here ]
}

@test "the installed program runs and profiles a user's program" {
    cc -g -I"$ROOT" -fno-builtin "$ROOT/tests/programs/profiled.c" -o game
    installed run -b malloc --repeats 1 --no-report -o out -- ./game 20
    holds '.scenarios.game.program.frames == 21'
    installed profile --quick --no-report -o profiled -- ./game 20 </dev/null
    holds '.sites[0].place.function == "draw_labels"' profiled/profile.json
}
