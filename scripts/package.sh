#!/usr/bin/env bash
# Packs what `make` has built into FOLDER: a .deb, a tarball, a zip for Windows, and SHA256SUMS.
set -euo pipefail
umask 022

mkdir -p "$1"
folder=$(realpath "$1")
cd "$(dirname "$0")/.."
root=$PWD
version=$(build/bin/sbx --version)
version=${version#sbx }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/out"

# install_linux DESTDIR PREFIX
install_linux() {
    DESTDIR=$1 cmake --install build/linux --prefix "$2" --strip >/dev/null
    scripts/notices.sh linux >"$1$2/share/doc/sbx/THIRD-PARTY-NOTICES.txt"
    chmod -R u+w,go-w,a+rX "$1"
}

pack_tarball() {
    local name=sbx-$version-linux-x86_64
    install_linux "$work/tarball" /usr/local
    mv "$work/tarball/usr/local" "$work/tarball/$name"
    tar -C "$work/tarball" --sort=name --owner=0 --group=0 --numeric-owner \
        -czf "$work/out/$name.tar.gz" "$name"
}

# Puts things where Debian's policy wants them.
debianize() {
    cd "$1"
    mv share/zsh/site-functions share/zsh/vendor-completions
    gzip -9n share/man/man1/sbx.1
    ln -s sbx.1.gz share/man/man1/sandbox-mcp.1.gz
    cat share/doc/sbx/{LICENSE,THIRD-PARTY-NOTICES.txt} >share/doc/sbx/copyright
    sed -i 's|/usr/local/bin/|/usr/bin/|' share/doc/sbx/packaging/sbx.service
    install -D -m 644 "$root/packaging/debian/apparmor" share/sbx/apparmor/sbx
}

# The packages of the shared libraries that the tree's programs load.
library_dependencies() {
    mkdir "$work/debian"
    touch "$work/debian/control"
    cd "$work"
    local file programs=()
    for file in "$1"/bin/* "$1/lib/libsbx.so.0" "$1"/lib/sbx/*; do
        [[ -f $file && $(readelf -d "$file") == *NEEDED* ]] && programs+=("$file")
    done
    dpkg-shlibdeps -O "${programs[@]}" | sed 's/^shlibs:Depends=//'
}

pack_deb() {
    local tree=$work/deb control libraries
    install_linux "$tree" /usr
    (debianize "$tree/usr")
    mkdir "$tree/DEBIAN"
    libraries=$(library_dependencies "$tree/usr")
    control=$(<packaging/debian/control)
    control=${control/@VERSION@/"$version"}
    control=${control/@MAINTAINER@/"${DEBFULLNAME:-The sbx authors} <${DEBEMAIL:-sbx@example.org}>"}
    control=${control/@SIZE@/"$(du -sk --apparent-size "$tree" | cut -f1)"}
    echo "${control/@LIBRARIES@/"$libraries"}" >"$tree/DEBIAN/control"
    install -m 755 packaging/debian/{postinst,prerm} "$tree/DEBIAN"
    install -m 644 packaging/debian/triggers "$tree/DEBIAN"
    (cd "$tree" && find usr -type f -exec md5sum {} + | sort -k 2 >DEBIAN/md5sums)
    dpkg-deb --root-owner-group -Zxz -z1 --build "$tree" "$work/out/sbx_${version}_amd64.deb" \
        >/dev/null
}

pack_zip() {
    local name=sbx-$version-windows-x86_64
    local tree=$work/zip/$name
    mkdir -p "$tree"/{include,lib}
    cp -R build/windows/bin/{sbx.exe,sandbox-mcp.exe,libsbx.dll,guest,samples} README.md docs "$tree"
    cp LICENSE "$tree/LICENSE.txt"
    cp include/sbx.h "$tree/include"
    cp build/windows/lib/libsbx{,.dll}.a "$tree/lib"
    scripts/notices.sh windows >"$tree/THIRD-PARTY-NOTICES.txt"
    (cd "$work/zip" && cmake -E tar cf "$work/out/$name.zip" --format=zip "$name")
}

pack_deb
pack_tarball
pack_zip
cd "$work/out"
sha256sum sbx* >SHA256SUMS
for file in *; do
    mv -f "$file" "$folder"
    echo "$folder/$file"
done
