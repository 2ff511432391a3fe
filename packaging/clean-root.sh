#!/usr/bin/env bash
# Tests both ways of installing, each in a new Debian 12 root. It needs root, and tests the last commit.
#
#   clean-root.sh deb FILE.deb...
#   clean-root.sh clone
set -euo pipefail

# In a namespace of its own, the mounts end with this script.
[ -n "${IN_NAMESPACE:-}" ] || IN_NAMESPACE=1 exec unshare --mount --pid --fork "$0" "$@"

checkout=$(cd "$(dirname "$0")/.." && pwd)
root=$(mktemp -d "${TMPDIR:-/var/tmp}/gridfx-root.XXXXXX")
trap 'umount --lazy --recursive "$root"; rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
mount --bind "$root" "$root"
debootstrap --variant=minbase --include=ca-certificates bookworm "$root" >/dev/null
mount -t proc proc "$root/proc"
mount -t tmpfs tmpfs "$root/dev/shm"
cp -L /etc/hosts /etc/resolv.conf "$root/etc"
cp "$checkout/docs/images/motionanimate.jpg" "$root/portrait.jpg"

inside() {
  chroot "$root" env -i HOME=/root PATH=/opt/rust/bin:/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive \
    PIP_CERT=/etc/host.crt CARGO_HTTP_CAINFO=/etc/host.crt bash -euc "$1"
}

run_all_four() {
  local element
  for element in wideportrait hdrnetenhance edgedetect "motionanimate source-image=/portrait.jpg" "$@"; do
    # shellcheck disable=SC2086 # an element's properties are words of their own
    chroot "$root" env -i HOME=/root /usr/bin/gst-launch-1.0 -q videotestsrc num-buffers=5 ! $element ! fakesink
    echo "ok: $element"
  done
}

inside 'apt-get update -qq'
case $1 in
  deb)
    cp "${@:2}" "$root/tmp"
    inside 'apt-get install -qq --no-install-recommends /tmp/gstreamer1.0-gridfx_*.deb gstreamer1.0-tools >/dev/null'
    run_all_four "motionanimate method=fomm source-image=/portrait.jpg"
    inside 'apt-get install -qq /tmp/gridfx-models-*.deb >/dev/null'
    run_all_four "edgedetect method=hed" "wideportrait method=network"
    ;;
  clone)
    # What the README asks for: git, and Rust. The host's certificates come too, for a network with its own.
    inside 'apt-get install -qq --no-install-recommends git >/dev/null'
    cp /etc/ssl/certs/ca-certificates.crt "$root/etc/host.crt"
    mkdir "$root/opt/rust"
    mount --bind -o ro "$(rustc --print sysroot)" "$root/opt/rust"
    git clone --quiet --bare --no-local "$checkout" "$root/gridfx.git"
    inside 'git clone -q file:///gridfx.git /gridfx && cd /gridfx && ./dev demo && ./dev test && ./dev install'
    inside 'rm -rf /gridfx'
    run_all_four "edgedetect method=hed"
    ;;
esac
