#!/bin/sh
# Usage: build-info.sh VERSION CFLAGS
# Prints C source that describes this build; see base/os/machine.h.
set -eu

commit=
if [ -e .git ]; then
    commit=$(git rev-parse --short=12 HEAD 2>/dev/null || true)
elif [ -f .commit ]; then
    # Left by "make dist".
    commit=$(tr -cd 0-9a-f <.commit)
fi
flags=$(printf '%s' "$2" | sed 's/[\\"]/\\&/g')

echo '#include "base/os/machine.h"'
printf 'const ht_build ht_this_build = {"%s", "%s", "%s"};\n' "$1" "$commit" "$flags"
