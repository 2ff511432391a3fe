"""The Debian package's dependencies."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ["GRIDFX_DATA_DIR"])


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="packages are built on Debian")
def test_it_depends_on_what_the_runtime_links_and_opens(tmp_path: Path) -> None:
    libraries = [DATA / "libonnxruntime.so", DATA / "libonnxruntime_providers_webgpu.so"]
    command = ["bash", "-euc", '. packaging/deb.sh; library_dependencies "$@"', "bash", *libraries]
    listed = subprocess.check_output(command, cwd=ROOT, env=os.environ | {"CARGO_TARGET_DIR": str(tmp_path)}, text=True)
    packages = {dependency.split()[0] for dependency in listed.split(",")}
    names = {name for path in libraries for name in re.findall(rb"\0(lib[\w+]+\.so\.\d+)(?=\0)", path.read_bytes())}
    names.remove(b"libgridfx_onnx.so.1")
    assert {b"libstdc++.so.6", b"libvulkan.so.1"} <= names
    for name in names:
        owners = subprocess.check_output(["dpkg-query", "--search", f"*/{name.decode()}"], text=True)
        assert packages & {line.split(":")[0] for line in owners.splitlines()}, name
