# shellcheck shell=bash
# Installs what the project needs. All but system packages goes in .cache, which is safe to delete.

CACHE=$ROOT/.cache
PACKAGES=(
  build-essential pkg-config python3-venv libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
  gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-x
)
# shellcheck disable=SC2034 # used by dev
TEST_PACKAGES=(gstreamer1.0-opencv shellcheck xvfb)

say() { printf 'gridfx: %s\n' "$*" >&2; }

fail() {
  say "$@"
  exit 1
}

system_packages() {
  local package missing=() sudo=()
  if ! command -v apt-get >/dev/null; then
    command -v gst-launch-1.0 >/dev/null && command -v python3 >/dev/null &&
      pkg-config --atleast-version=1.22 gstreamer-video-1.0 && return
    fail "Install these with your package manager, then try again:
  a C compiler and pkg-config
  GStreamer 1.22 or later: development files, tools, and the base and good plugins
  Python 3.11 or later, with venv
  for the tests: ${TEST_PACKAGES[*]}"
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  say "Installing system packages: ${missing[*]}"
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  # Finishes an installation that was interrupted.
  "${sudo[@]}" dpkg --configure -a >&2
  "${sudo[@]}" apt-get update >&2 || say "Some package lists could not be updated."
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}" >&2
}

# step NAME MESSAGE FUNCTION INPUT...: has FUNCTION fill .cache/NAME, unless it was filled from the
# same inputs. The stamp is written last, so an interrupted step starts again.
step() {
  local name=$1 message=$2 action=$3 stamp=$CACHE/$1.stamp digest
  shift 3
  digest=$({ echo "$ROOT" && cat "$@"; } | sha256sum)
  mkdir -p "$CACHE"
  (
    flock 9
    [ -d "$CACHE/$name" ] && [ "$(cat "$stamp" 2>/dev/null)" = "$digest" ] && exit
    say "$message"
    rm -rf "$stamp" "${CACHE:?}/$name"
    mkdir "$CACHE/$name"
    "$action" "$name" >&2
    echo "$digest" >"$stamp"
  ) 9>"$CACHE/$name.lock"
}

python_in() { PYTHONPATH=$ROOT "$CACHE/$1/bin/python" "${@:2}"; }

make_environment() {
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || fail "Python 3.11 or later is needed."
  python3 -m venv "$CACHE/$1"
  python_in "$1" -m pip install --disable-pip-version-check --require-hashes -r "$ROOT/setup/$1.txt"
}

python_environment() {
  step "$1" "Installing the Python packages of setup/$1.txt in .cache/$1" make_environment "$ROOT/setup/$1.txt"
}

# The wheels are only unpacked, so the Python version that they are for does not matter, and nor
# does the processor, but for the runtime.
download_wheels() {
  local download=(-m pip download --disable-pip-version-check --no-deps --require-hashes --only-binary=:all:
    --python-version 3.11 --dest "$CACHE/wheels")
  python_in convert "${download[@]}" --platform "manylinux_2_28_$(uname -m)" -r "$ROOT/setup/runtime-wheel.txt"
  python_in convert "${download[@]}" --platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64 \
    -r "$ROOT/setup/data-wheels.txt"
}

unpack() { python_in convert -m setup.unpack "$CACHE/wheels" "$CACHE/$1"; }

fill_data() {
  unpack "$1"
  cp "$ROOT"/models/edges/*.onnx "$CACHE/$1"
}

# set_up [PACKAGE...]
set_up() {
  command -v cargo >/dev/null || fail "Rust is needed: see https://rustup.rs"
  system_packages "${PACKAGES[@]}" "$@"
  python_environment convert
  step wheels "Downloading ONNX Runtime, MediaPipe's face models and scikit-image's pictures (70 MB)" \
    download_wheels "$ROOT"/setup/{runtime-wheel,data-wheels}.txt
  local unpacked=("$CACHE/wheels.stamp" "$ROOT/setup/unpack.py")
  step data "Unpacking the runtime and converting the face models" fill_data "${unpacked[@]}" \
    "$ROOT"/models/face/*.py "$ROOT"/models/edges/*.onnx
  step pictures "Unpacking the sample pictures" unpack "${unpacked[@]}"
}
