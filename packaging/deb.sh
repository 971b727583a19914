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
# The symbols stay, for callgrind and for profiling a plug-in.
strip --strip-debug -D "${programs[@]}" "$root"/usr/lib/*.a
gzip -9n "$root/usr/share/man/man1/heaptick.1"
install -m 644 LICENSE "$root/usr/share/doc/heaptick/copyright"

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
fill heaptick:Maintainer "${DEBFULLNAME:-The heaptick authors} <${DEBEMAIL:-heaptick@localhost}>"
fill heaptick:Size "$(du -sk --apparent-size "$root/usr" | cut -f 1)"
fill shlibs:Depends "${libraries#shlibs:Depends=}"
printf '%s\n' "$control" >"$root/DEBIAN/control"
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)

dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
