# shellcheck shell=bash
# Tests on other releases of GStreamer than the system's, from conda-forge.

# The test programs that depend on how GStreamer behaves, and need no plugin that conda-forge lacks.
PORTABLE_TESTS=(allocation buffers camera faces gl latency negotiation on_air privacy scene)

fill_gstreamer() {
  local version=${1#gstreamer-}
  command -v micromamba >/dev/null ||
    fail "Another GStreamer is installed with micromamba, which is not on PATH: see https://mamba.readthedocs.io"
  # It installs only into a folder that it has made.
  rmdir "$CACHE/$1"
  micromamba create --yes --quiet --prefix "$CACHE/$1" --override-channels --channel conda-forge \
    {gstreamer,gst-plugins-base,gst-plugins-good,gst-plugins-bad}"=$version" ||
    fail "Cannot install GStreamer $version. 'micromamba search -c conda-forge gstreamer' lists the releases."
}

# use_gstreamer VERSION: has later commands run on that release, and sets GSTREAMER_PREFIX. Build first.
use_gstreamer() {
  [[ $1 =~ ^1\.[0-9]+(\.[0-9]+)?$ ]] || fail "'$1' is not a version of GStreamer, such as 1.28."
  step "gstreamer-$1" "Installing GStreamer $1 in .cache/gstreamer-$1" fill_gstreamer <(declare -f fill_gstreamer)
  GSTREAMER_PREFIX=$CACHE/gstreamer-$1
  export PATH=$GSTREAMER_PREFIX/bin:$PATH GST_REGISTRY=$GSTREAMER_PREFIX/registry.bin
  export GST_PLUGIN_SYSTEM_PATH=$GSTREAMER_PREFIX/lib/gstreamer-1.0
  export GST_PLUGIN_SCANNER=$GSTREAMER_PREFIX/libexec/gstreamer-1.0/gst-plugin-scanner
  export __EGL_VENDOR_LIBRARY_DIRS=/etc/glvnd/egl_vendor.d:/usr/share/glvnd/egl_vendor.d
}

# test_on_gstreamer VERSION [ARG...]: runs the programs that were built for the system's release.
test_on_gstreamer() {
  local built name programs=() program status=0
  [ $# -gt 0 ] || fail "test gstreamer needs a version, as in: ./dev test gstreamer 1.28"
  build_for_tests
  built=$(in_root cargo test --workspace --release --locked --no-run --message-format=json-render-diagnostics \
    "${PORTABLE_TESTS[@]/#/--test=}")
  mapfile -t programs < <(sed -n 's/.*"executable":"\([^"]*\)".*/\1/p' <<<"$built")
  [ ${#programs[@]} = ${#PORTABLE_TESTS[@]} ] || fail "Cargo did not build a program for each of: ${PORTABLE_TESTS[*]}"
  use_gstreamer "$1"
  cd "$ROOT/elements" || exit
  for program in "${programs[@]}"; do
    name=${program##*/}
    say "Running ${name%-*} on GStreamer $1"
    LD_LIBRARY_PATH=$GSTREAMER_PREFIX/lib GRIDFX_TEST_GSTREAMER=$1 "$program" "${@:2}" || status=1
  done
  return $status
}
