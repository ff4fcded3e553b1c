#!/usr/bin/env bash
# Tries build/dist's .deb, and then the README's commands on a clone of HEAD, in a fresh root of each
# Debian SUITE, as an ordinary user. Needs root. SKIP_TESTS=1 leaves out `make test`, which takes
# far longer than the rest; MIRROR is for debootstrap, and the builds read any CCACHE_DIR.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ((EUID != 0)); then
    echo "debootstrap needs root: run sudo $0 $*" >&2
    exit 1
fi
(($#)) || set -- bookworm trixie
work=$(mktemp -d /var/tmp/sbx-fresh.XXXXXX)
trap 'rm -rf --one-file-system "$work"' EXIT

# as USER SCRIPT runs it in $root. Not by chroot, in which Linux makes no user namespaces. Every
# process and mount ends with the script.
as() {
    echo "== $suite, as $1: $2"
    # shellcheck disable=SC2016 # for the inner shell
    unshare --mount --pid --fork --kill-child sh -ec '
        mount --bind "$0" "$0"
        cd "$0"
        mount -t proc proc proc
        mount --rbind /dev dev
        mount -t tmpfs -o mode=755 net dev/net
        mknod -m 666 dev/net/tun c 10 200 # as udev makes it, and a container may not
        mount --rbind /sys sys
        [ -z "${CCACHE_DIR-}" ] || mount --bind -o ro "$CCACHE_DIR" srv/ccache
        pivot_root . mnt
        umount --lazy /mnt
        env -i PATH=/usr/sbin:/usr/bin runuser --login "$1" --command "set -eo pipefail; $2"
        exit' "$root" "$@"
}

make_root() {
    debootstrap --variant=minbase --include="ca-certificates,git,make,sudo${CCACHE_DIR:+,ccache}" \
        "$suite" "$root" ${MIRROR:+"$MIRROR"} >/dev/null
    echo "127.0.0.1 localhost $HOSTNAME" >"$root/etc/hosts"
    echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/throwaway"
    install /dev/stdin "$root/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101' # starts no service
    echo 'developer ALL=(ALL) NOPASSWD: ALL' >"$root/etc/sudoers.d/developer"
    mkdir "$root/srv/ccache"
    [[ -z ${CCACHE_DIR-} ]] || echo 'export CMAKE_C_COMPILER_LAUNCHER=ccache CCACHE_DIR=/srv/ccache \
        CCACHE_BASEDIR=~/sbx CCACHE_NOHASHDIR=1 CCACHE_READONLY=1 CCACHE_NOSTATS=1 \
        CCACHE_TEMPDIR=/tmp' >"$root/etc/profile.d/ccache.sh"
    git clone --quiet --bare --no-local . "$root/srv/sbx.git"
    install -m 644 build/dist/*.deb "$root/srv/sbx.deb"
    install tests/fresh/jobs.sh packaging/action/install.sh "$root/srv"
    as root 'useradd -m -s /bin/bash developer; useradd -m -s /bin/bash visitor
        chown -R developer /srv/sbx.git'
}

# Behind a proxy, downloads need the authorities that this machine has added, and may not reach
# micromamba's makers.
lend_access() {
    cp -rL /usr/local/share/ca-certificates/. "$root/usr/local/share/ca-certificates"
    as root 'update-ca-certificates >/dev/null'
    echo export {NODE_EXTRA_CA_CERTS,PIP_CERT}=/etc/ssl/certs/ca-certificates.crt \
        >"$root/etc/profile.d/authorities.sh"
    ! command -v micromamba >/dev/null || install "$(command -v micromamba)" "$root/usr/local/bin"
}

check_package() {
    as root 'apt-get install -y -qq --no-install-recommends apparmor >/dev/null'
    as developer 'INPUT_PACKAGE=/srv/sbx.deb /srv/install.sh >/dev/null'
    as visitor /srv/jobs.sh
    as root 'if [ -e /etc/apparmor.d/abi/4.0 ]; then
            apparmor_parser --skip-kernel-load --skip-cache /etc/apparmor.d/sbx
            sbx help apparmor | apparmor_parser --skip-kernel-load --skip-cache
        else [ ! -L /etc/apparmor.d/sbx ]; fi'
    as root 'apt-get purge -y -qq sbx >/dev/null; [ ! -e /usr/lib/sbx ]; [ ! -L /etc/apparmor.d/sbx ]'
}

check_source() {
    as developer 'git clone --quiet file:///srv/sbx.git sbx; make -C sbx demo | tail'
    [[ ${SKIP_TESTS-} ]] || as developer 'make -C sbx test'
    as developer 'make -C sbx install PREFIX=~/.local >/dev/null; rm -rf sbx'
    as developer /srv/jobs.sh
}

for suite in "$@"; do
    root=$work/$suite
    make_root
    lend_access
    check_package
    check_source
    rm -rf --one-file-system "$root"
done
echo "Passed in fresh roots of: $*${SKIP_TESTS:+; make test was left out}"
