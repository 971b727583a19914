#!/bin/sh
# Prints C source that holds the given text files; see base/embedded.h. NAME=FILE renames one.
set -eu

echo '#include "base/embedded.h"'
echo 'const ht_embedded_file ht_embedded_files[] = {'
for file in "$@"; do
    printf '{"%s", ""\n' "${file%%=*}"
    od -An -v -to1 "${file#*=}" | sed 's/ /\\/g; s/.*/"&"/'
    echo '},'
done
echo '{0}};'
