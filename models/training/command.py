"""What the recipes' command lines have in common."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from models.training.images import InputError


def whole_number(least: int, multiple_of: int = 1) -> Callable[[str], int]:
    def number(word: str) -> int:
        if int(word) < least or int(word) % multiple_of:
            rule = f"at least {least}" + f" and a multiple of {multiple_of}" * (multiple_of > 1)
            raise argparse.ArgumentTypeError(f"must be {rule}, found {word}")
        return int(word)

    return number


def training_parser(model: str, description: str | None, folders: str, rate: float) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(f"./dev train {model}", description=description)
    parser.add_argument("--data", type=Path, required=True, help=f"folder that holds {folders}")
    parser.add_argument("--out", type=Path, required=True, help="folder for the checkpoint and the results")
    parser.add_argument("--steps", type=whole_number(0), default=10_000, help="0 only exports (default: %(default)s)")
    parser.add_argument("--rate", type=float, default=rate, help="peak learning rate (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    return parser


@contextmanager
def reporting_faults() -> Iterator[None]:
    """Ends the program with one line, and no traceback, when the fault is in the user's files."""
    try:
        yield
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted")
