#!/usr/bin/env bash
# Puts the programs that the tests run, and that we did not write, into FOLDER. With a second
# argument, `cluster`, also those of the test cluster.
set -euo pipefail

mkdir -p "$1"
folder=$(realpath "$1")

micromamba_release=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0
micromamba_sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

find_micromamba() {
    command -v micromamba && return
    echo "Fetching micromamba, which Debian lacks, from its makers" >&2
    curl -fsSL -o "$work/micromamba" "$micromamba_release/micromamba-linux-64" &&
        echo "$micromamba_sha256  $work/micromamba" | sha256sum --check --quiet >&2 &&
        chmod +x "$work/micromamba" &&
        echo "$work/micromamba"
}

work=$(mktemp -d "$folder/.fetch.XXXXXX")
trap 'rm -rf "$work"' EXIT

# install_from_conda NAME OPTION_OR_PACKAGE… makes $work/NAME.
install_from_conda() {
    if ! micromamba=$(find_micromamba); then
        echo "Put micromamba on PATH and try again." >&2
        exit 1
    fi
    CONDA_PKGS_DIRS=$work/packages "$micromamba" create -q -y \
        --always-copy -r "$work/root" -p "$work/$1" \
        --override-channels -c conda-forge "${@:2}" >/dev/null && return
    echo "micromamba could not install ${*:2} from conda-forge." >&2
    exit 1
}

# unpack_from_debian PACKAGE… makes $work/PACKAGE, after the first. Installing them would start
# services, or replace programs of the host's.
unpack_from_debian() {
    for package in "$@"; do
        (cd "$work" && "${download-apt-get}" -qq -o "APT::Sandbox::User=$(id -un)" download "$package")
        dpkg-deb -x "$work/$package"_*.deb "$work/$1"
    done
}

install_for_windows() {
    install_from_conda "$1" --platform win-64 "${@:2}"
}

if [[ ! -d $folder/python ]]; then
    echo "Fetching Python for Windows, with Tk, from conda-forge"
    install_for_windows python python=3.12 tk
    # Installing writes the folder's path into this binary as if it were text, which can break it.
    find "$work/packages" -name _tkinter.pyd -exec cp {} "$work/python/DLLs/" \;
    # Installing for Windows on Linux leaves a POSIX "lib" beside "Lib"; Windows cannot hold both.
    rm -rf "$work/python/lib" "$work/python/bin"
    mv "$work/python" "$folder/python"
fi

if [[ ! -d $folder/powershell ]]; then
    echo "Fetching PowerShell for Windows from conda-forge"
    install_for_windows powershell --no-deps powershell=7.5.4=h11686cb_1
    find "$work/packages" -name 'powershell-*.conda' -exec cp {} "$folder/powershell.conda" \;
    mv "$work/powershell/powershell" "$folder/powershell"
fi

if [[ ! -d $folder/7za ]]; then
    echo "Fetching 7za for Windows, 32- and 64-bit, from npm"
    (cd "$work" && tar -xzf "$(npm pack --silent 7zip-bin@5.2.0)")
    mv "$work/package/win" "$folder/7za"
fi

if [[ ! -d $folder/bubblewrap ]]; then
    echo "Fetching a bubblewrap that has overlays, as a baseline, from conda-forge"
    install_from_conda bubblewrap 'bubblewrap>=0.11'
    mv "$work/bubblewrap" "$folder/bubblewrap"
fi

# Each version formats and warns differently, and no source would satisfy them all.
if [[ ! -d $folder/llvm && $(command -v clang-tidy) && $(clang-tidy --version) != *" version 14."* ]]; then
    echo "Fetching clang-format and clang-tidy 14 from conda-forge"
    install_from_conda llvm clang-tools=14.0.6 clang-14=14.0.6
    mv "$work/llvm" "$folder/llvm"
fi

if [[ ! -d $folder/actionlint ]]; then
    echo "Fetching actionlint from conda-forge"
    install_from_conda actionlint --no-deps actionlint
    mv "$work/actionlint" "$folder/actionlint"
fi

if [[ ! -d $folder/shell-quote ]]; then
    echo "Fetching shell-quote, a package that comes with its tests, from npm"
    mkdir "$work/shell-quote"
    (cd "$work/shell-quote" && tar -xzf "$(npm pack --silent shell-quote@1.7.3)" && cd package &&
        npm install --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null)
    mv "$work/shell-quote/package" "$folder/shell-quote"
fi

if [[ ! -d $folder/vite ]]; then
    echo "Fetching Vite, a dev server to publish, from npm"
    mkdir "$work/vite"
    npm install --prefix "$work/vite" --ignore-scripts --no-audit --no-fund --loglevel=error \
        vite@5.4.19 >/dev/null
    mv "$work/vite" "$folder/vite"
fi

if [[ ! -d $folder/claude-code ]]; then
    echo "Fetching Claude Code, to prove its agent profile, from npm"
    mkdir "$work/claude-code"
    (cd "$work" && tar -xzf "$(npm pack --silent @anthropic-ai/claude-code@1.0.128)" \
        -C claude-code --strip-components 1 --exclude vendor)
    mv "$work/claude-code" "$folder/claude-code"
fi

for package in docker-registry caddy busybox-static; do
    [[ -d $folder/$package ]] && continue
    echo "Fetching $package from Debian"
    unpack_from_debian "$package"
    mv "$work/$package" "$folder/$package"
done

if [[ ! -d $folder/win32 ]]; then
    echo "Fetching gzip and an NSIS installer for Windows from Debian"
    if apt-cache show gzip-win32 &>/dev/null; then
        unpack_from_debian gzip-win32 win32-loader
    else # Debian 13 has dropped both
        # shellcheck source=scripts/private-apt.sh
        . "$(dirname "$0")/private-apt.sh"
        begin_private_apt "$work/apt"
        add_private_source deb bookworm
        private_apt update
        download=private_apt unpack_from_debian gzip-win32 win32-loader
    fi
    mv "$work/gzip-win32/usr/share/win32" "$folder/win32"
fi

if [[ ${2-} == cluster && ! -d $folder/kubernetes ]]; then
    echo "Fetching Kubernetes and etcd from conda-forge, and containerd from Debian"
    install_from_conda kubernetes --no-deps kubernetes-{server,node,client}=1.34.3 etcd=3.4.16
    unpack_from_debian containerd runc catatonit containernetworking-plugins
    mv "$work"/containerd/usr/bin/* "$work/kubernetes/bin"
    mv "$work/containerd/usr/sbin/runc" "$work/kubernetes/bin"
    mv "$work/containerd/usr/lib/cni" "$work/kubernetes"
    mv "$work/kubernetes" "$folder/kubernetes"
fi

if [[ ! -d $folder/conformance ]]; then
    echo "Fetching MCP's conformance suite from npm, and the Node.js that it needs from conda-forge"
    install_from_conda conformance nodejs=24
    mkdir "$work/conformance/suite"
    npm install --prefix "$work/conformance/suite" --ignore-scripts --no-audit --no-fund \
        --loglevel=error @modelcontextprotocol/conformance@0.2.0-alpha.12 >/dev/null
    mv "$work/conformance" "$folder/conformance"
fi

manifests=$(dirname "$0")/../tests/mcp
if ! cmp -s "$manifests/package-lock.json" "$folder/node/package-lock.json"; then
    echo "Fetching the official MCP clients and the JavaScript linters from npm"
    mkdir "$work/node"
    cp "$manifests/package.json" "$manifests/package-lock.json" "$work/node"
    (cd "$work/node" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null)
    rm -rf "$folder/node"
    mv "$work/node" "$folder/node"
fi
