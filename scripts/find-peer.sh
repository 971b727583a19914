#!/bin/sh
# Usage: find-peer.sh colony|entt|pmr|pmr_sync [BUILD_DIR]
#
# Prints the folder to add to the include path for a peer, or nothing if the compiler finds its
# header unaided. Exits 1 if the header is missing, and 2 if $ENTT is set but does not hold it.
set -eu

case $1 in
colony) header=plf_colony.h ;;
entt) header=entt/entity/storage.hpp ;;
pmr | pmr_sync) header=memory_resource ;;
esac

# Takes an installed prefix, a source checkout, or the include folder itself.
finish_if_under() {
    for folder in "$1/include" "$1/src" "$1"; do
        if [ -n "$1" ] && [ -f "$folder/$header" ]; then
            # Naming the system's own folder again breaks the C++ library's #include_next.
            [ "$(realpath "$folder")" = /usr/include ] || printf '%s\n' "$folder"
            exit 0
        fi
    done
}

if [ "$1" = entt ] && [ -n "${ENTT:-}" ]; then
    finish_if_under "$ENTT"
    echo "ENTT=$ENTT has no $header, nor has its include/ or src/" >&2
    exit 2
fi

# CXX and CPPFLAGS may hold several words.
# shellcheck disable=SC2086
if echo "#include <$header>" | ${CXX:-g++} ${CPPFLAGS:-} -std=c++17 -E -x c++ - >/dev/null 2>&1; then
    exit 0
fi
finish_if_under "${CONDA_PREFIX:-}"
finish_if_under "${2:-build}/$1"
exit 1
