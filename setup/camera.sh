# shellcheck shell=bash
# Tests on a real V4L2 driver: the kernel's `vivid`, in an emulated machine. The machine has no network,
# and sees this one's files read-only. tests/camera/checks.sh is what runs in it.

CAMERA_PACKAGES=(
  qemu-system-x86 kmod cpio gstreamer1.0-plugins-ugly xvfb libegl-mesa0 libgl1-mesa-dri libgles2
  gstreamer1.0-pipewire pipewire wireplumber dbus-daemon
)

# build_loopback RELEASE: builds v4l2loopback against the kernel's headers, which are unpacked in ./root.
build_loopback() {
  local headers=$PWD/root/usr/src/linux-headers-$1 source
  source=$(echo "$PWD"/root/usr/src/v4l2loopback-*)
  sed -i "s|/usr/src|$PWD/root/usr/src|" "$headers/Makefile"
  make -s -C "$headers" M="$source" modules && cp "$source/v4l2loopback.ko" "root/lib/modules/$1/kernel"
}

# dependencies PACKAGE PATTERN
dependencies() { apt-cache depends "$1" | sed -nE "s/^ *Depends: ($2.*)/\1/p"; }

fill_camera_machine() {
  local image release packages package module
  cd "$CACHE/$1" || exit
  image=$(dependencies linux-image-amd64 linux-image)
  release=${image#linux-image-}
  mapfile -t packages < <(dependencies "linux-headers-$release" 'linux-(headers|kbuild)')
  apt-get download -qq busybox-static v4l2loopback-dkms "$image" "linux-headers-$release" "${packages[@]}"
  for package in ./*.deb; do dpkg-deb -x "$package" root; done
  # Debian 13 has everything under /usr.
  [ -d root/lib/modules ] || ln -s usr/lib root/lib
  build_loopback "$release" || say "v4l2loopback does not build for Linux $release, so its check will be skipped."
  /sbin/depmod -b root "$release"

  mkdir -p initrd/{bin,host,modules,scratch}
  cp "$(find root -name busybox -type f -path '*bin/*')" initrd/bin
  cp "$ROOT/tests/camera/init" initrd
  for module in virtio_pci 9pnet_virtio 9p overlay vivid v4l2loopback; do
    /sbin/modprobe -d root -S "$release" --ignore-install --show-depends "$module" || [ "$module" = v4l2loopback ]
  done | awk '!seen[$2]++ {print $2}' >modules.txt
  xargs cp -t initrd/modules <modules.txt
  sed 's|.*/||' modules.txt >initrd/modules/order
  (cd initrd && find . | cpio --quiet -o -H newc) >initrd.cpio
  mv root/boot/vmlinuz-* vmlinuz
  rm -r root initrd modules.txt ./*.deb
}

# boot ARG...: starts the machine, with more arguments for QEMU. It stops when its job ends.
boot() {
  timeout "${BOOT_SECONDS:-3600}" qemu-system-x86_64 -cpu max -m 3G -nic none -nographic -no-reboot \
    -kernel "$CACHE/camera/vmlinuz" -initrd "$CACHE/camera/initrd.cpio" \
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap "$@" </dev/null
}

# Inside another virtual machine, /dev/kvm may open and then not run a kernel.
kvm_works() {
  [[ $(BOOT_SECONDS=10 boot -accel kvm -append 'console=ttyS0 quiet panic=-1' 2>&1) == *'machine is up'* ]]
}

# test_camera [VERSION]
test_camera() {
  local system=/usr/lib/x86_64-linux-gnu/gstreamer-1.0 accelerator=tcg job
  { [ "$(uname -m)" = x86_64 ] && grep -qs '^ID=debian' /etc/os-release; } ||
    fail "The camera tests boot Debian's kernel, so they need Debian on x86-64."
  set_up "${CAMERA_PACKAGES[@]}"
  build_for_tests
  step camera "Making an emulated machine with a camera, in .cache/camera (80 MB to download)" \
    fill_camera_machine <(declare -f fill_camera_machine build_loopback) "$ROOT/tests/camera/init"
  [ $# = 0 ] || use_gstreamer "$1"

  job=$(mktemp -d "$CACHE/camera/job.XXXXXX")
  # shellcheck disable=SC2064 # the name is fixed now
  trap "rm -r $(printf %q "$job")" EXIT
  # Scanning every plugin is slow under emulation. conda-forge lacks the last two.
  mkdir "$job/plugins"
  ln -s "${GST_PLUGIN_SYSTEM_PATH:-$system}"/libgst{coreelements,video4linux2,autodetect,ximagesink,opengl,videoconvertscale}.so \
    "$system"/libgst{x264,pipewire}.so "$job/plugins"
  {
    declare -p PATH GST_PLUGIN_PATH GRIDFX_DATA_DIR ORT_DISABLE_TELEMETRY
    declare -p __EGL_VENDOR_LIBRARY_DIRS GRIDFX_CAMERA_CHECKS 2>/dev/null || true
    printf 'GST_PLUGIN_SYSTEM_PATH=%q exec %q %q\n' "$job/plugins" "$ROOT/tests/camera/checks.sh" "$CACHE/pictures/astronaut.png"
  } >"$job/run"
  if [ -w /dev/kvm ] && kvm_works; then accelerator=kvm; fi
  say "Booting with $accelerator"
  boot -accel "$accelerator" -append "console=ttyS0 quiet panic=-1 job=\"$job/run\"" |
    sed -un 's/\r//g; /machine is up/,/Power down/p' | tee "$job/log"
  grep -q '^All checks passed' "$job/log"
}
