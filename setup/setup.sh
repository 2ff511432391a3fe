# shellcheck shell=bash
# Installs what the project needs. All but system packages goes in .cache, which is safe to delete.

CACHE=$ROOT/.cache
PACKAGES=(
  build-essential pkg-config python3-venv libgstreamer1.0-dev libgstreamer-plugins-base1.0-dev
  gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-x gstreamer1.0-gl
  libvulkan1
)
# shellcheck disable=SC2034 # used by dev
TEST_PACKAGES=(
  gstreamer1.0-libav gstreamer1.0-opencv gstreamer1.0-plugins-bad gstreamer1.0-plugins-ugly
  gir1.2-gstreamer-1.0 libegl-mesa0 libgl1-mesa-dri libgles2 python3-gi shellcheck xvfb
)

# Every trained model but the one that is built in.
INSTALLED_MODELS=()
for model in "$ROOT"/models/*/*.onnx; do
  [[ $model == */enhance/* ]] || INSTALLED_MODELS+=("$model")
done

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
download() {
  python_in convert -m pip download --disable-pip-version-check --no-deps --require-hashes --only-binary=:all: \
    --python-version 3.11 --dest "$1" -r "$ROOT/setup/$2.txt" "${@:3}"
}

download_wheels() {
  download "$CACHE/wheels" runtime-wheel --platform "manylinux_2_28_$(uname -m)"
  download "$CACHE/wheels" data-wheels --platform manylinux_2_28_x86_64 --platform manylinux2014_x86_64
}

unpack() { python_in convert -m setup.unpack "${2:-$CACHE/wheels}" "$CACHE/$1"; }

fill_cuda() {
  download "$CACHE/cuda" cuda-wheel --platform "manylinux_2_28_$(uname -m)"
  unpack cuda "$CACHE/cuda"
  rm "$CACHE"/cuda/*.whl
}

fill_data() {
  unpack data
  cp "${INSTALLED_MODELS[@]}" "$CACHE/data"
  [ -z "${GRIDFX_CUDA:-}" ] || ln -f "$CACHE"/cuda/* "$CACHE/data"
}

# Mesa's drivers stand in for a GPU. Debian 12's Vulkan one is too old for WebGPU, but Chromium's is not.
use_software_gpu() {
  local swiftshader=/usr/lib/chromium/vk_swiftshader_icd.json
  if grep -qs '^ID=debian' /etc/os-release; then
    system_packages chromium-common
    export VK_DRIVER_FILES=$swiftshader
  else
    system_packages mesa-vulkan-drivers
  fi
  export ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER=1 GST_GL_WINDOW=egl-device GST_GL_PLATFORM=egl
}

# set_up [PACKAGE...]
set_up() {
  command -v cargo >/dev/null || fail "Rust is needed: see https://rustup.rs"
  system_packages "${PACKAGES[@]}" "$@"
  set_up_data
}

set_up_data() {
  python_environment convert
  step wheels "Downloading ONNX Runtime, MediaPipe's face models and scikit-image's pictures (80 MB)" \
    download_wheels "$ROOT"/setup/{runtime-wheel,data-wheels}.txt
  local unpacked=("$CACHE/wheels.stamp" "$ROOT/setup/unpack.py")
  local cuda=()
  if [ -n "${GRIDFX_CUDA:-}" ]; then
    step cuda "Downloading ONNX Runtime for CUDA and TensorRT (250 MB)" fill_cuda "$ROOT"/setup/{cuda-wheel.txt,unpack.py}
    cuda=("$CACHE/cuda.stamp")
  fi
  step data "Unpacking the runtime and converting the face models" fill_data "${unpacked[@]}" "${cuda[@]}" \
    "$ROOT"/models/face/*.py "${INSTALLED_MODELS[@]}"
  step pictures "Unpacking the sample pictures" unpack "${unpacked[@]}"
}
