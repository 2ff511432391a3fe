# shellcheck shell=bash
# Builds Debian packages from what Meson installs.

PACKAGE_DIR=$CARGO_TARGET_DIR/package

# library_dependencies FILE...: prints the packages that the plugin's and the runtime's libraries need.
library_dependencies() {
  local linked
  # dpkg-shlibdeps wants to be run in a source package.
  mkdir -p "$PACKAGE_DIR/debian"
  touch "$PACKAGE_DIR/debian/control"
  linked=$(cd "$PACKAGE_DIR" && dpkg-shlibdeps --warnings=0 -O "$@") || return
  # It sees neither the Vulkan loader, which WebGPU's provider opens by name, nor the GStreamer that we need.
  echo "${linked#*=}, libvulkan1, gstreamer1.0-plugins-base (>= 1.22)"
}

# make_deb NAME ARCHITECTURE TAGS: standard input has the control file's other fields.
make_deb() {
  local name=$1 tree=$PACKAGE_DIR/debian/$1 fields version libraries
  fields=$(cat)
  version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$ROOT/Cargo.toml")
  meson install -C "$PACKAGE_DIR/build" --quiet --no-rebuild --destdir "$tree" --tags "$3"
  mkdir -p "$tree/DEBIAN" "$tree/usr/share/doc"
  mv "$tree/usr/share/licenses/gridfx" "$tree/usr/share/doc/$name"
  rmdir "$tree/usr/share/licenses"
  echo "The terms are in the other files of this folder." >"$tree/usr/share/doc/$name/copyright"
  if [ "$2" != all ]; then
    strip --strip-unneeded "$tree"/usr/lib/*/gstreamer-1.0/*.so
    libraries=$(library_dependencies "$tree"/usr/lib/*/{gstreamer-1.0,gridfx}/*.so)
    fields=${fields/@LIBRARIES@/$libraries}
  fi
  cat >"$tree/DEBIAN/control" <<EOF
Package: $name
Version: $version
Architecture: $2
Maintainer: The gridfx developers
Section: video
Priority: optional
Installed-Size: $(du -sk "$tree" | cut -f1)
$fields
EOF
  dpkg-deb --root-owner-group -z3 --build "$tree" "$PACKAGE_DIR/${name}_${version}_$2.deb" >&2
  echo "$PACKAGE_DIR/${name}_${version}_$2.deb"
}

# Prints the packages' paths.
package() {
  set_up meson dpkg-dev
  umask 022
  rm -rf "$PACKAGE_DIR"
  meson setup "$PACKAGE_DIR/build" "$ROOT" --prefix=/usr -Dgl=enabled -Dmodels="$GRIDFX_DATA_DIR" >&2
  meson compile -C "$PACKAGE_DIR/build" >&2
  meson test -C "$PACKAGE_DIR/build" --print-errorlogs >&2
  make_deb gstreamer1.0-gridfx "$(dpkg --print-architecture)" runtime,devel <<'EOF'
Depends: @LIBRARIES@
Recommends: gstreamer1.0-tools, gstreamer1.0-plugins-good, gstreamer1.0-x, gstreamer1.0-gl
Suggests: gridfx-models-non-commercial
Description: real-time video filters for GStreamer
 wideportrait, hdrnetenhance, edgedetect and motionanimate, with their GL
 siblings, ONNX Runtime and the models that they need.
EOF
  make_deb gridfx-models-non-commercial all non-commercial <<'EOF'
Enhances: gstreamer1.0-gridfx
Description: gridfx's models for non-commercial use only
 The networks for wideportrait's method=network, and for edgedetect's methods
 other than canny. They learned from BSDS500, whose terms allow only
 non-commercial research and education.
EOF
}
