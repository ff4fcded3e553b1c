#!/usr/bin/env bash
# The GitHub Action's first step. It installs a .deb even after building, as that brings the AppArmor
# profile without which Ubuntu's runners give sbx no namespaces.
set -euo pipefail

package=${INPUT_PACKAGE-}
if [[ -z $package ]]; then
    command -v sbx >/dev/null && exit
    source=$(dirname "$0")/../..
    make -C "$source" package
    package=$(echo "$source"/build/dist/*.deb)
fi

as_root=(env DEBIAN_FRONTEND=noninteractive)
((EUID == 0)) || as_root=(sudo "${as_root[@]}")
"${as_root[@]}" dpkg --add-architecture i386
"${as_root[@]}" apt-get update -qq || true # the install fails if it matters
"${as_root[@]}" apt-get install -y -qq --no-install-recommends "$(realpath "$package")" wine32:i386
