"""What meson.build cannot do by itself. The first argument names a function, and the rest are its own."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

# The library looks in these anyway.
STANDARD_FOLDERS = ("/usr/share/gridfx", "/usr/local/share/gridfx")


def cargo(program: str, root: str, output: str, depfile: str, models: str, profile: str, features: str) -> None:
    target = Path(os.environ.get("CARGO_TARGET_DIR", "cargo-target")).absolute()
    environment = os.environ | ({} if models in STANDARD_FOLDERS else {"GRIDFX_INSTALLED_DATA": models})
    options = ["--locked", "--package", "gst-plugin-gridfx", "--profile", profile, "--target-dir", str(target)]
    options += ["--no-default-features", "--features", features]
    if subprocess.run([program, "build", *options], cwd=root, env=environment).returncode:
        sys.exit(1)
    folder = target / os.environ.get("CARGO_BUILD_TARGET", "") / ("debug" if profile == "dev" else profile)
    built = folder / Path(output).name
    shutil.copy(built, output)
    _, sources = built.with_suffix(".d").read_text().split(": ", 1)
    Path(depfile).write_text(f"{output}: {sources}")


def link(target: str, name: str) -> None:
    Path(name).unlink(missing_ok=True)
    Path(name).symlink_to(target)


COMMANDS: dict[str, Callable[..., None]] = {
    "cargo": cargo,
    "link": link,
    "relative": lambda path, start: print(os.path.relpath(path, start), end=""),
    "list": lambda folder: print(*sorted(file.name for file in Path(folder).glob("*.onnx"))),
}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*sys.argv[2:])
