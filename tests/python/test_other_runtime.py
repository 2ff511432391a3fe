"""Our ONNX Runtime in a process that has another release of it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from setup.unpack import BRIDGE, make_private

RUNTIME = Path(os.environ["GRIDFX_DATA_DIR"]) / "libonnxruntime.so"


def build(path: Path, code: str, *options: str) -> Path:
    path.parent.mkdir(exist_ok=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, "-xc", "-", *options], input=code, text=True, check=True)
    return path


def in_new_process(*lines: str) -> list[str]:
    script = "\n".join(["from ctypes import *", *lines])
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


@pytest.mark.parametrize("ours_first", [True, False])
def test_an_application_keeps_its_own_release(tmp_path: Path, ours_first: bool) -> None:
    # Like every release, it has the SONAME of all the others and a symbol version of its own.
    (tmp_path / "versions").write_text("VERS_1.99.0 { global: OrtGetApiBase; };")
    options = f"-Wl,-soname,libonnxruntime.so.1,--version-script,{tmp_path}/versions"
    other = build(tmp_path / "libonnxruntime.so.1", "int OrtGetApiBase(void) { return 99; }", options)
    code = "int OrtGetApiBase(void); int release(void) { return OrtGetApiBase(); }"
    user = build(tmp_path / "user.so", code, "-xnone", str(other), f"-Wl,-rpath,{tmp_path}")
    loads = [f"ours = CDLL('{RUNTIME}')", f"theirs = CDLL('{user}', RTLD_GLOBAL)"]
    theirs, ours = in_new_process(
        *(loads if ours_first else reversed(loads)),
        "ours.OrtGetApiBase.restype = POINTER(CFUNCTYPE(c_char_p))",
        "print(theirs.release(), ours.OrtGetApiBase()[1]().decode())",
    )
    assert theirs == "99"
    assert ours.startswith("1.")


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_each_cuda_provider_finds_its_own_runtime(tmp_path: Path, order: tuple[int, int]) -> None:
    # As in the CUDA build, a provider calls a global symbol of a small library that the runtime has opened.
    lines = []
    for release in order:
        folder = tmp_path / str(release)
        bridge = build(folder / BRIDGE, f"int Provider_GetHost(void) {{ return {release}; }}", "-Wl,--hash-style=gnu")
        provider = build(
            folder / "cuda.so", "int Provider_GetHost(void); int host(void) { return Provider_GetHost(); }"
        )
        if release == 1:
            for library in bridge, provider:
                library.write_bytes(make_private(library.name, library.read_bytes()))
        lines += [f"CDLL('{bridge}', RTLD_GLOBAL)", f"print(CDLL('{provider}').host())"]
    assert in_new_process(*lines) == [str(release) for release in order]
