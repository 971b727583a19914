# shellcheck shell=bash
# The programs that the benchmarks of traces run. `prepare_NAME` readies the current folder, which is
# also HOME, and sets `command`.
# shellcheck disable=SC2034 # the scripts that source this read `command` and `as_user`

export PATH=$PATH:/usr/games TERM=xterm LC_ALL=C PERL_HASH_SEED=0 PERL_PERTURB_KEYS=0
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME
as_user=()

# quietly COMMAND... shows its output only if it fails.
quietly() {
    "${as_user[@]}" "$@" </dev/null >output.txt 2>&1 || {
        tail -n 20 output.txt >&2
        echo "This failed: $*" >&2
        return 1
    }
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

# Freeciv refuses to run as root.
prepare_freeciv() {
    printf 'set %s\n' "gameseed 1" "mapseed 1" "timeout -1" "minplayers 0" "aifill 6" "endturn 10" >game.serv
    echo start >>game.serv
    if [ "$(id -u)" = 0 ]; then
        chown -R nobody .
        as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
    fi
    command=(freeciv-server -b 127.0.0.1 --Announce none -e -r game.serv)
}
