#!/bin/sh
# Usage: packages.sh check|install GROUP...
#
# Finds what the groups need and this machine lacks. `check` names it.
# `install` also installs it, on Debian and Ubuntu.
set -eu

# group, Debian package, how to tell that it is there, and what to look for
needs() {
    cat <<'END'
build gcc compiler
build libc6-dev header stdio.h
build g++ cxx-header string
build libjansson-dev header jansson.h
build libxxhash-dev header xxhash.h
build libcsv-dev header csv.h
build libelf-dev header gelf.h
build zlib1g-dev header zlib.h
build libzstd-dev header zstd.h
build libbenchmark-dev cxx-header benchmark/benchmark.h
run libdw-dev header elfutils/libdw.h
run libiberty-dev header libiberty/demangle.h
run gnuplot-nox program gnuplot
run fonts-dejavu-core font
run libjs-dygraphs file /usr/share/javascript/dygraphs/dygraph.min.js
run hyperfine program hyperfine
run libunwind8 library libunwind.so.8
run libjemalloc2 library libjemalloc.so
run libmimalloc-dev library libmimalloc.so
run libtcmalloc-minimal4 library libtcmalloc
test libcmocka-dev header cmocka.h
test bats program bats
test jq program jq
test locales file /usr/share/i18n/locales/de_DE
test zstd program zstd
test parallel program parallel
test valgrind program valgrind
test heaptrack program heaptrack
test git program git
test pkg-config program pkg-config
test libplf-colony-dev cxx-header plf_colony.h
test libbenchmark-tools file /usr/share/benchmark/compare.py
test python3-scipy file /usr/lib/python3/dist-packages/scipy
test chromium debian-program chromium
test chromium-driver debian-program chromedriver
test python3-selenium file /usr/lib/python3/dist-packages/selenium
test poppler-utils program pdftotext
test clang program clang
test tcc program tcc
test rustc program rustc
test procps program pgrep
test bsdutils program script
test groff-base program groff
test libsdl2-dev header SDL2/SDL.h
test liblua5.1-0-dev header lua5.1/lua.h
test liblua5.2-dev header lua5.2/lua.h
test liblua5.3-dev header lua5.3/lua.h
test liblua5.4-dev header lua5.4/lua.h
test libluajit-5.1-dev header luajit-2.1/luajit.h
test xvfb program xvfb-run
advice librust-bumpalo-dev file /usr/share/doc/librust-bumpalo-dev
test xauth program xauth
test mesa-utils program glxgears
test libgl1-mesa-dri file /usr/share/doc/libgl1-mesa-dri
test libegl-mesa0 library libEGL_mesa.so
test vulkan-tools program vkcube
test mesa-vulkan-drivers library libvulkan_lvp.so
lint libdw-dev header elfutils/libdw.h
lint libiberty-dev header libiberty/demangle.h
lint clang-format program clang-format
lint clang-tidy program clang-tidy
lint shellcheck program shellcheck
lint eslint program eslint
lint node-js-yaml file /usr/share/nodejs/js-yaml
lint node-typescript program tsc
lint pyflakes3 program pyflakes3
fuzz libclang-rt-dev fuzzer
deb dpkg-dev program dpkg-shlibdeps
distcheck lintian program lintian
roots mmdebstrap program mmdebstrap
arm64 g++-aarch64-linux-gnu program aarch64-linux-gnu-g++
arm64 qemu-user-static program qemu-aarch64-static
windows gcc-mingw-w64-x86-64-win32 program x86_64-w64-mingw32-gcc
games jq program jq
games time file /usr/bin/time
games xvfb program xvfb-run
games xauth program xauth
games chocolate-doom file /usr/games/chocolate-doom
games freedoom file /usr/share/games/doom/freedoom1.wad
games mesa-utils program glxgears
games libgl1-mesa-dri file /usr/share/doc/libgl1-mesa-dri
games vulkan-tools program vkcube
games mesa-vulkan-drivers file /usr/share/doc/mesa-vulkan-drivers
games crawl file /usr/games/crawl
games openttd file /usr/games/openttd
games openttd-opengfx file /usr/share/games/openttd/baseset/opengfx
games freeciv-server file /usr/games/freeciv-server
builds lld program ld.lld
engines love program love
engines godot3-runner program godot3-runner
replays jq program jq
replays perl-base program perl
replays procps program pgrep
replays heaptrack program heaptrack
replays crawl file /usr/games/crawl
replays freeciv-server file /usr/games/freeciv-server
END
}

# CC and CXX may hold flags, so they are split into words.
# shellcheck disable=SC2086
is_present() {
    case $1 in
    compiler) ${CC:-cc} --version ;;
    header) echo "#include <$2>" | ${CC:-cc} -E -x c - ;;
    cxx-header) echo "#include <$2>" | ${CXX:-g++} -std=c++17 -E -x c++ - ;;
    fuzzer) find "$(clang -print-resource-dir)/" -name 'libclang_rt.fuzzer*' | grep . ;;
    file) test -e "$2" ;;
    program) command -v "$2" ;;
    # Ubuntu's apt has only a stub for a snap, so elsewhere the tests that need it are skipped.
    debian-program) command -v "$2" || ! grep -qx ID=debian /etc/os-release ;;
    library) PATH=$PATH:/sbin:/usr/sbin ldconfig -p | grep -F "$2" ;;
    font) find /usr/share/fonts -name '*.[ot]tf' | grep . ;;
    esac >/dev/null 2>&1
}

find_missing() {
    needs | while read -r group package kind name; do
        case " $* " in
        *" $group "*) is_present "$kind" "$name" </dev/null || printf ' %s' "$package" ;;
        esac
    done
}

action=$1
shift
missing=$(find_missing "$@")
[ -n "$missing" ] || exit 0

if [ "$action" = check ] || ! command -v apt-get >/dev/null; then
    echo "heaptick needs these packages (by their Debian names):$missing" >&2
    if [ "$action" = check ] && [ "$*" != deb ]; then
        echo "On Debian and Ubuntu, \"make bench\" and \"make test\" install them." >&2
    fi
    exit 1
fi

as_root=
if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null; then
        echo "heaptick needs these packages, and there is no sudo to install them:$missing" >&2
        exit 1
    fi
    as_root=sudo
fi
echo "Installing with ${as_root:+sudo }apt-get:$missing" >&2
$as_root apt-get update -qq >&2 || echo "Trying with the package lists that are here." >&2

# Most are optional, and the build names any that it cannot do without.
offered=
# Debian 13 added "t64" to the names of some libraries.
# shellcheck disable=SC2046,SC2086
known=$(LC_ALL=C apt-cache policy $missing $(printf '%st64 ' $missing) | awk '/^[^ ]/ { sub(/:.*/, ""); name = $0 }
    $1 == "Candidate:" && $2 != "(none)" { print name }')
for package in $missing; do
    if found=$(echo "$known" | grep -m 1 -xF -e "$package" -e "${package}t64"); then
        offered="$offered $found"
    else
        echo "This system has no package $package, so heaptick goes on without it." >&2
    fi
done
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $offered >&2
