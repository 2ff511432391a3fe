"""Reads .cube look-up tables, in Adobe's dialect and in DaVinci Resolve's."""

import math
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from models.training.images import InputError

VALUE_COUNTS = {
    "LUT_1D_SIZE": 1,
    "LUT_3D_SIZE": 1,
    "LUT_1D_INPUT_RANGE": 2,
    "LUT_3D_INPUT_RANGE": 2,
    "DOMAIN_MIN": 3,
    "DOMAIN_MAX": 3,
    "LUT_IN_VIDEO_RANGE": 0,
    "LUT_OUT_VIDEO_RANGE": 0,
}
VIDEO_BLACK, VIDEO_WHITE = 64 / 1023, 940 / 1023
LARGEST_NUMBER = 1e30  # Leaves room for arithmetic in 32-bit floats.
Header = dict[str, list[float]]


@dataclass(frozen=True)
class Table:
    """Entries are [index][channel] for curves, and [blue][green][red][channel] for a cube."""

    entries: Tensor
    low: Tensor
    high: Tensor

    def apply(self, image: Tensor) -> Tensor:
        colours = ((image.permute(0, 2, 3, 1) - self.low) / (self.high - self.low)).clamp(0, 1)
        if self.entries.dim() == 2:
            place = colours * (len(self.entries) - 1)
            below, channels = place.long().clamp(max=len(self.entries) - 2), torch.arange(3)
            curved = self.entries[below, channels].lerp(self.entries[below + 1, channels], place - below)
            return curved.permute(0, 3, 1, 2)
        volume = self.entries.permute(3, 0, 1, 2)[None]
        return F.grid_sample(volume, 2 * colours[None] - 1, align_corners=True)[0].transpose(0, 1)


@dataclass(frozen=True)
class Lut:
    tables: list[Table]

    def apply(self, image: Tensor) -> Tensor:
        """Grades an NCHW batch in 0..1."""
        for table in self.tables:
            image = table.apply(image)
        return image.clamp(0, 1)


def read_cube(path: Path) -> Lut:
    # Only titles and comments hold anything but ASCII, and neither is used.
    text = path.read_text("utf-8-sig", errors="replace")
    try:
        return Lut(build_tables(*parse_lines(text)))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def parse_lines(text: str) -> tuple[Header, list[list[float]]]:
    header: Header = {}
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        words = line.partition("#")[0].split()
        if not words or (keyword := words[0].upper()) == "TITLE":
            continue
        if keyword in header:
            raise ValueError(f"line {number}: {keyword} is given twice")
        is_keyword = keyword in VALUE_COUNTS
        values = parse_numbers(words[is_keyword:])
        if values is None or len(values) != VALUE_COUNTS.get(keyword, 3):
            wanted = (
                f"{VALUE_COUNTS[keyword]} number(s) after {keyword}"
                if is_keyword
                else "a .cube keyword or three numbers such as '0.5 0.25 1.0'"
            )
            raise ValueError(f"line {number}: expected {wanted}, found {line.strip()[:40]!r}")
        if is_keyword:
            header[keyword] = values
        else:
            rows.append(values)
    return header, rows


def parse_numbers(words: list[str]) -> list[float] | None:
    try:
        values = [float(word) for word in words]
    except ValueError:
        return None
    return values if all(math.isfinite(value) and abs(value) < LARGEST_NUMBER for value in values) else None


def build_tables(header: Header, rows: list[list[float]]) -> list[Table]:
    """Curves come before the cube, in the file and when applied."""
    sizes = {axes: table_size(header, axes) for axes in (1, 3) if f"LUT_{axes}D_SIZE" in header}
    if not sizes:
        raise ValueError("has no LUT_3D_SIZE or LUT_1D_SIZE line")
    counts = [size**axes for axes, size in sizes.items()]
    if len(rows) != sum(counts):
        declared = " with ".join(f"LUT_{axes}D_SIZE {size}" for axes, size in sizes.items())
        raise ValueError(f"{declared} needs {sum(counts)} rows of numbers, found {len(rows)}")
    tables: list[Table] = []
    for (axes, size), entries in zip(sizes.items(), torch.tensor(rows).tensor_split(counts[:-1]), strict=True):
        tables.append(Table(entries.view(*[size] * axes, 3), *input_range(header, axes, first=not tables)))
    full, video = (torch.tensor(ends)[:, None].expand(2, 3) for ends in ([0.0, 1.0], [VIDEO_BLACK, VIDEO_WHITE]))
    if "LUT_IN_VIDEO_RANGE" in header:
        tables.insert(0, Table(video, *full))
    if "LUT_OUT_VIDEO_RANGE" in header:
        tables.append(Table(full, *video))
    return tables


def table_size(header: Header, axes: int) -> int:
    (size,) = header[f"LUT_{axes}D_SIZE"]
    if size < 2 or not size.is_integer():
        raise ValueError(f"LUT_{axes}D_SIZE must be a whole number of at least 2, found {size:g}")
    return int(size)


def input_range(header: Header, axes: int, first: bool) -> tuple[Tensor, Tensor]:
    """Resolve gives each table a range. Adobe's domain is that of the file's input, so of its first table."""
    keyword = f"LUT_{axes}D_INPUT_RANGE"
    low, high = ([end] * 3 for end in header.get(keyword, [0.0, 1.0]))
    if first:
        domain = header.get("DOMAIN_MIN", low), header.get("DOMAIN_MAX", high)
        if keyword in header and domain != (low, high):
            raise ValueError(f"{keyword} disagrees with DOMAIN_MIN and DOMAIN_MAX; keep only one")
        low, high = domain
    start, end = torch.tensor([low, high])
    if (start >= end).any():
        source = keyword if keyword in header else "DOMAIN_MIN to DOMAIN_MAX"
        raise ValueError(f"{source} must rise in every channel, found {low} to {high}")
    return start, end
