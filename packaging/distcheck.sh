#!/bin/bash
# Usage: distcheck.sh TARBALL
# Installs heaptick from the tarball, from the Debian package and from a clone of this checkout,
# deletes the sources, and runs each. Root hands the building and running to "nobody".
set -euo pipefail
unset MAKEFLAGS MAKELEVEL BUILD DESTDIR

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/home" "$work/no-git" "$work/sources" "$work/sources/tarball"
tar -xzf "$1" -C "$work/sources/tarball" --strip-components=1
git clone -q "file://$PWD" "$work/sources/clone"
cc -g -I. -fno-builtin tests/programs/profiled.c -o "$work/game"
commit=$(git rev-parse --short=12 HEAD)

printf '#!/bin/sh\ntouch "%s"\nexit 127\n' "$work/git-was-run" >"$work/no-git/git"
chmod +x "$work/no-git/git"

user=(env -u XDG_CACHE_HOME "HOME=$work/home" "TMPDIR=$work/home")
if [ "$(id -u)" = 0 ]; then
    chown -R nobody: "$work"
    user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups "${user[@]}")
fi

fail() {
    echo "distcheck: $1" >&2
    exit 1
}

# build SOURCE MAKE_ARGUMENT...
build() {
    "${user[@]}" make -s -j"${JOBS:-1}" -C "$work/sources/$1" "${@:2}"
}

# try NAME PREFIX
try() {
    local folder=$work/run-$1
    "${user[@]}" mkdir "$folder"
    "${user[@]}" env -C "$folder" "$2/bin/heaptick" run birth-death -b malloc,pool,zone \
        --ticks 50 --repeats 1 -o out >/dev/null || fail "$1: heaptick run failed"
    "${user[@]}" env -C "$folder" "$2/bin/heaptick" micro -b pool --live 1k \
        --benchmark_min_time=1ms >/dev/null || fail "$1: heaptick micro failed"
    grep -q '<svg' "$folder/out/report.html" || fail "$1: the report has no chart"
    grep -q "$commit" "$folder/out/run.json" || fail "$1: the run does not name its build"
    "${user[@]}" env -C "$folder" "$2/bin/heaptick" run -b malloc --repeats 1 -o program \
        -- "$work/game" 50 >/dev/null || fail "$1: heaptick run -- failed"
    "${user[@]}" env -C "$folder" "$2/bin/heaptick" profile -b malloc --repeats 1 -o profile \
        -- "$work/game" 100 leak </dev/null >/dev/null || fail "$1: heaptick profile failed"
    grep -q 'cache_glyph' "$folder/profile/findings.json" || fail "$1: the profile misses the leak"
    echo "ok $1, as $(stat -c %U "$folder/out/run.json")"
}

cd "$work"
PATH=$work/no-git:$PATH build tarball install PREFIX="$work/from tarball"
if command -v dpkg-deb >/dev/null; then
    PATH=$work/no-git:$PATH build tarball deb
    "${user[@]}" lintian --fail-on error sources/tarball/build/*.deb || fail "lintian found errors"
    "${user[@]}" dpkg-deb -x sources/tarball/build/*.deb "from package"
fi
[ ! -e git-was-run ] || fail "building the tarball ran git"
build clone install PREFIX="$work/from clone"
rm -rf "$work/sources"

try tarball "$work/from tarball"
try clone "$work/from clone"
if command -v dpkg-deb >/dev/null; then
    try package "$work/from package/usr"
else
    echo "skipped the package: there is no dpkg-deb"
fi
