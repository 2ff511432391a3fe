"""Which files a recipe learns from, and which it is scored on."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from models.training.images import find_files

Part = Literal["all", "fitted", "held-out"]


def find_part(folder: Path, pattern: str, part: Part, subject: Callable[[Path], str]) -> list[Path]:
    """Holds out one subject in six, so that no scene or person is on both sides."""
    paths = find_files(folder, pattern)
    held_out = sorted({subject(path) for path in paths})[2::6]
    return [path for path in paths if part == "all" or (subject(path) in held_out) == (part == "held-out")]
