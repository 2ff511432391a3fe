"""What the Python examples share. They need PyGObject, which Debian has as python3-gi and gir1.2-gstreamer-1.0."""

import argparse
import sys
from collections.abc import Callable

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)
__all__ = ["Gst", "arguments", "play"]


def arguments(description: str | None, **defaults: str) -> argparse.ArgumentParser:
    """Each of `defaults` becomes an option for a part of the pipeline."""
    parser = argparse.ArgumentParser(description=description)
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", default=default, help="a pipeline description (default: %(default)s)")
    return parser


def play(
    pipeline: Gst.Pipeline,
    tick: Callable[[], None] = lambda: None,
    on_element: Callable[[Gst.Structure], None] = lambda _: None,
) -> None:
    """Plays to the end or Ctrl+C. Calls `tick` ten times a second and `on_element` for elements' messages."""
    wanted = Gst.MessageType.EOS | Gst.MessageType.ERROR | Gst.MessageType.LATENCY | Gst.MessageType.ELEMENT
    pipeline.set_state(Gst.State.PLAYING)
    try:
        while True:
            message = pipeline.get_bus().timed_pop_filtered(100 * Gst.MSECOND, wanted)
            if message is None:
                tick()
            elif message.type == Gst.MessageType.LATENCY:
                pipeline.recalculate_latency()
            elif message.type == Gst.MessageType.ELEMENT:
                on_element(message.get_structure())
            elif message.type == Gst.MessageType.ERROR:
                sys.exit(message.parse_error()[0].message)
            else:
                return
    except KeyboardInterrupt:
        pass
    finally:
        pipeline.set_state(Gst.State.NULL)
