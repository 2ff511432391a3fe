"""A GPU host: the GL elements at 4K, and the large networks on each provider."""

import argparse
import os
import re
import subprocess

from benches.launch import Clip, decoded, launch

PROVIDERS = ["cpu", "auto", "webgpu", "cuda", "tensorrt"]
# Each with the most milliseconds that it should take on a card like an H100, if there is a target.
GL_ELEMENTS: dict[str, float | None] = {
    "glwideportrait fov=100": 3,
    "glhdrnetenhance": 3,
    "gledgedetect": None,
    "glmotionanimate source-image=portrait": None,
}
NETWORKS = {
    "rsedgedetect method=hed": 1000 / 60,
    "rsedgedetect method=hed quality=best": None,
    "wideportrait fov=100 method=network": None,
    "motionanimate source-image=portrait method=fomm": None,
}


def report(clip: Clip, frames: int, name: str, chain: str, target: float | None) -> None:
    try:
        time = launch(f"{clip.source(frames)} ! {chain} ! fakesink", clip.folder).mean()
    except RuntimeError as error:
        print(f"{name}: {error}", flush=True)
    else:
        verdict = f" ({'ok' if time <= target else 'SHORT'}: at most {target:.1f})" if target else ""
        print(f"{name}: {time:.2f} ms{verdict}", flush=True)


def renderer() -> str:
    command = ["gst-launch-1.0", "gltestsrc", "num-buffers=1", "!", "fakesink"]
    log = subprocess.run(command, env=os.environ | {"GST_DEBUG": "glcontext:4"}, capture_output=True, text=True).stderr
    return str(next(iter(re.findall(r"GL_RENDERER: (.*)", log)), "none"))


def main(args: argparse.Namespace) -> None:
    print(f"GL renderer: {renderer()}")
    # Reading a frame's thumbnail waits for all that the GPU still has to do, the last frame's drawing included.
    with decoded(args.clip, args.portrait, "NV12", 2160) as clip:
        for element, target in GL_ELEMENTS.items():
            chain = f"glupload ! glcolorconvert ! video/x-raw(memory:GLMemory),format=RGBA ! {element}"
            report(clip, args.frames, f"{element}, 4K", chain, target)
    with decoded(args.clip, args.portrait, "I420", 1080) as clip:
        networks = dict(NETWORKS)
        if args.fomm:
            (clip.folder / "full-size").symlink_to(args.fomm.resolve(strict=True))
            networks["motionanimate source-image=portrait method=fomm model-file=full-size"] = 1000 / 60
        for element, target in networks.items():
            for provider in args.words or PROVIDERS:
                frames = min(args.frames, 10) if provider == "cpu" else args.frames
                chain = f"{element} execution-provider={provider}"
                report(clip, frames, f"{chain}, 1080p", chain, target if provider == "webgpu" else None)
