"""Fills the `data`, `cuda` or `pictures` folder from the downloaded wheels."""

import argparse
from fnmatch import filter as matching
from pathlib import Path
from zipfile import ZipFile

from models.face.convert import convert_all

# For each folder: the wheel, a pattern for one of its members, and the name to give that.
FILES = {
    "data": [
        ("onnxruntime", "*/libonnxruntime.so.*", "libonnxruntime.so"),
        ("onnxruntime", "onnxruntime/LICENSE", "LICENSE.onnxruntime"),
        ("onnxruntime", "*/ThirdPartyNotices.txt", "NOTICES.onnxruntime"),
        ("onnxruntime_ep_webgpu", "*.so", "libonnxruntime_providers_webgpu.so"),
        ("onnxruntime_ep_webgpu", "*/ThirdPartyNotices.txt", "NOTICES.onnxruntime-webgpu"),
        ("mediapipe", "*.dist-info/LICENSE", "LICENSE.mediapipe"),
    ],
    "cuda": [
        ("onnxruntime_gpu", "*/libonnxruntime.so.*", "libonnxruntime.so"),
        *(
            ("onnxruntime_gpu", f"*/{name}", name)
            for name in (f"libonnxruntime_providers_{it}.so" for it in ("shared", "cuda", "tensorrt"))
        ),
    ],
    "pictures": [("scikit_image", f"skimage/data/{name}", name) for name in ("astronaut.png", "coffee.png")],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheels", type=Path)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()

    def open_wheel(package: str) -> ZipFile:
        return ZipFile(next(args.wheels.glob(f"{package}-*.whl")))

    for package, pattern, name in FILES[args.folder.name]:
        with open_wheel(package) as wheel:
            (member,) = matching(wheel.namelist(), pattern)
            (args.folder / name).write_bytes(wheel.read(member))
    if args.folder.name == "data":
        with open_wheel("mediapipe") as wheel:
            convert_all(wheel, args.folder)


if __name__ == "__main__":
    main()
