#!/bin/bash
# Makes the Debian package in BUILD. Takes BUILD, HELPERS and VERSION from the environment.
set -euo pipefail
umask 022

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/heaptick
architecture=$(dpkg --print-architecture)
package=$BUILD/heaptick_${VERSION}_$architecture.deb

PREFIX=/usr DESTDIR=$root packaging/install.sh install >/dev/null
# dpkg keeps its own list of the files.
rm "$root/usr/share/heaptick/installed-files"
rmdir --ignore-fail-on-non-empty "$root/usr/share/heaptick"
programs=("$root"/usr/bin/* "$root"/usr/libexec/heaptick/*)
worker=usr/libexec/heaptick/heaptick-worker
strip --strip-debug -D "$root"/usr/lib/*.a "$root/$worker"
for program in "${programs[@]}"; do
    [ "$program" = "$root/$worker" ] || strip --strip-unneeded -R .comment -D "$program"
done
install -D -m 644 /dev/stdin "$root/usr/share/lintian/overrides/heaptick" <<END
# "heaptick run --with callgrind" finds the timed code, and names the hottest functions, by its symbols.
heaptick: unstripped-binary-or-object *$worker*
END
gzip -9n "$root/usr/share/man/man1/heaptick.1"
documents=$root/usr/share/doc/heaptick
install -m 644 LICENSE "$documents/copyright"
if [ -e "$BUILD/dygraphs.js" ]; then
    printf '\n%s\n' "The program and its reports hold a copy of dygraphs, under the same licence:" \
        "$(grep -om1 '@license[^*]*' "$BUILD/dygraphs.js" || echo 'https://dygraphs.com')" >>"$documents/copyright"
fi
maintainer="${DEBFULLNAME:-The heaptick authors} <${DEBEMAIL:-heaptick@example.org}>"
gzip -9n >"$documents/changelog.gz" <<END
heaptick ($VERSION) unstable; urgency=medium

  * Build heaptick $VERSION. Its git history lists the changes.

 -- $maintainer  $(date -R ${SOURCE_DATE_EPOCH:+-d "@$SOURCE_DATE_EPOCH"})
END

# dpkg-shlibdeps runs only in what looks like a source package.
mkdir "$root/DEBIAN"
touch "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O "${programs[@]}")

control=$(<packaging/control.in)
fill() {
    control=${control/"\${$1}"/"$2"}
}
fill heaptick:Version "$VERSION"
fill heaptick:Architecture "$architecture"
fill heaptick:Maintainer "$maintainer"
fill heaptick:Size "$(du -sk --apparent-size "$root/usr" | cut -f 1)"
fill shlibs:Depends "${libraries#shlibs:Depends=}"
printf '%s\n' "$control" >"$root/DEBIAN/control"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
