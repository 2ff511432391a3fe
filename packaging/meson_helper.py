"""What meson.build cannot do by itself. The first argument names a function, and the rest are its own."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

# The library looks in these anyway.
STANDARD_FOLDERS = ("/usr/share/gridfx", "/usr/local/share/gridfx")
LICENCE_FILE = re.compile("(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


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


def notices(program: str, root: str, output: str) -> None:
    """The terms of each crate that is linked into the plugin. A text that several share is given once."""

    def ask(*arguments: str) -> bytes:
        return subprocess.check_output([program, *arguments, "--locked"], cwd=root)

    tree = ask("tree", "--package=gst-plugin-gridfx", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {" ".join(line.split()[:2]) for line in tree.decode().splitlines()}
    owners = defaultdict(list)
    for crate in json.loads(ask("metadata", "--format-version=1"))["packages"]:
        name = f"{crate['name']} v{crate['version']}"
        if crate["source"] and name in linked:
            files = sorted(Path(crate["manifest_path"]).parent.iterdir())
            texts = [file.read_text("utf-8") for file in files if file.is_file() and LICENCE_FILE.match(file.name)]
            for text in texts or [f"It has no licence file. See {crate['repository']}\n"]:
                owners[text].append(f"{name} ({crate['license']})\n")
    rule = "=" * 79 + "\n"
    Path(output).write_text("".join(f"{rule}{''.join(names)}{rule}{text}\n" for text, names in owners.items()), "utf-8")


def link(target: str, name: str) -> None:
    Path(name).unlink(missing_ok=True)
    Path(name).symlink_to(target)


COMMANDS: dict[str, Callable[..., None]] = {
    "cargo": cargo,
    "notices": notices,
    "link": link,
    "relative": lambda path, start: print(os.path.relpath(path, start), end=""),
    "list": lambda folder: print(*sorted(file.name for file in Path(folder).glob("*.onnx"))),
}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*sys.argv[2:])
