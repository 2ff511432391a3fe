# shellcheck shell=bash
# The linters and the tests.
set -e

run_tests() {
  set_up "${TEST_PACKAGES[@]}"
  python_environment checks
  cd "$ROOT"
  cargo fmt --all --check
  cargo clippy --workspace --all-targets --locked -- -D warnings
  shellcheck -x dev .ci/run setup/*.sh packaging/*.sh tests/camera/*
  python_in checks -m ruff check
  python_in checks -m ruff format --check
  python_in checks -m mypy
  run_rust_tests --no-fail-fast
  python_in checks -m pytest -q tests/python
}

build_for_tests() {
  set_up "${TEST_PACKAGES[@]}"
  use_software_gpu
  # With the examples in it, the build has the features that the tests have, so they need no second one.
  build --workspace --lib --examples
}

run_rust_tests() {
  build_for_tests
  in_root cargo test --workspace --release --locked "$@"
}

# Here the type checker can see into PyTorch too.
run_training_tests() {
  cd "$ROOT"
  with_pytorch -m mypy --cache-dir "$CACHE/training/mypy" --config-file= --strict \
    --explicit-package-bases --exclude models/face --disable-error-code import-untyped models
  with_pytorch -m pytest -q tests/training
}

# The tests of the modules that hold kernels, or unsafe code that needs no GPU.
KERNEL_TESTS=(frame:: warp:: enhance::render temporal::)

check_aarch64() {
  local target=aarch64-unknown-linux-gnu
  set_up
  cd "$ROOT"
  [ -d "$(rustc --print target-libdir --target $target)" ] || rustup target add $target
  # Nothing is linked, so this machine's GStreamer can answer for Arm's.
  PKG_CONFIG_ALLOW_CROSS=1 cargo clippy --workspace --locked --target $target -- -D warnings
  [ "${1:-}" = run ] || return 0
  system_packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
  CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc \
    CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
    cargo test --release --locked --target $target --package gridfx --lib --test edges -- "${KERNEL_TESTS[@]}" every_simd_level
}

run_under_valgrind() {
  set_up valgrind
  in_root cargo test --workspace --release --locked --lib \
    --config "target.'cfg(unix)'.runner='valgrind --quiet --error-exitcode=1'" -- "${KERNEL_TESTS[@]}"
}

test_in_clean_roots() {
  local listed packages
  system_packages debootstrap
  listed=$("$ROOT/dev" package)
  mapfile -t packages <<<"$listed"
  "$ROOT/packaging/clean-root.sh" deb "${packages[@]}"
  "$ROOT/packaging/clean-root.sh" clone
}
