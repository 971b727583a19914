# shellcheck shell=bash
# The programs that the benchmarks run. `prepare_NAME` readies the current folder, which is also
# HOME, and sets `command`.
# shellcheck disable=SC2034 # the scripts that source this read `command` and `as_user`

export PATH=$PATH:/usr/games TERM=xterm LC_ALL=C PERL_HASH_SEED=0 PERL_PERTURB_KEYS=0
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME WAYLAND_DISPLAY
as_user=()

# quietly COMMAND... shows its output only if it fails.
quietly() {
    "${as_user[@]}" "$@" </dev/null >output.txt 2>&1 || {
        tail -n 20 output.txt >&2
        echo "This failed: $*" >&2
        return 1
    }
}

# check_names KIND "KNOWN..." NAME... exits with 2 at a name that is not known.
check_names() {
    local name
    for name in "${@:3}"; do
        if [[ " $2 " != *" $name "* ]]; then
            echo "no $1 is called \"$name\"; choose among: $2" >&2
            exit 2
        fi
    done
}

# Sets `launcher` and `game`, the parts of `command` between which a tool goes.
split_launcher() {
    launcher=() game=("${command[@]}")
    if [ "${command[0]}" = xvfb-run ]; then
        launcher=("${command[@]:0:2}") game=("${command[@]:2}")
    fi
}

prepare_loader() {
    command=(asset_loader)
}

prepare_sparse() {
    command=(sparse_buffers)
}

prepare_jq() {
    jq -nc 'range(200000) | {id: ., name: "unit \(.)", tags: [. % 7]}' >units.json
    command=(jq -s 'group_by(.tags) | map(length)' units.json)
}

prepare_perl() {
    # shellcheck disable=SC2016
    command=(perl -e 'my %h; for (1 .. 300000) {
        push @{$h{$_ % 5000}}, {name => "x" x ($_ % 200)}; delete $h{$_ * 7 % 5000} if $_ % 101 == 0 }')
}

# Crawl's first run builds a cache.
prepare_crawl() {
    command=(crawl -seed 1 -arena "10 orc warrior v 10 gnoll sergeant delay:0 t:3")
    quietly "${command[@]}"
}

prepare_openttd() {
    command=(openttd -x -v null:ticks=3000 -s null -m null -g -G 1)
}

# Doom ends a demo with exit code 255.
prepare_doom() {
    command=(xvfb-run -a chocolate-doom -iwad /usr/share/games/doom/freedoom1.wad -timedemo demo1
        -nosound -nogui -window -geometry 320x240)
}

# Takes the number of turns. Freeciv refuses to run as root.
prepare_freeciv() {
    printf 'set %s\n' "gameseed 1" "mapseed 1" "timeout -1" "minplayers 0" "aifill 6" "endturn ${1:-10}" >game.serv
    echo start >>game.serv
    if [ "$(id -u)" = 0 ]; then
        chown -R nobody .
        as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
    fi
    command=(freeciv-server -b 127.0.0.1 --Announce none -e -r game.serv)
}

subject_files=$(realpath "$(dirname "${BASH_SOURCE[0]}")/programs")

prepare_love() {
    cp -R "$subject_files/love" game
    command=(xvfb-run -a love game)
}

prepare_godot() {
    cp -R "$subject_files/godot" game
    command=(xvfb-run -a godot3-runner --path game --audio-driver Dummy --fixed-fps 60)
}
