"""Runs every gst-launch-1.0 line in the manual, with stand-ins for the camera, the screen and the user's files."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("models/*/README.md"))]
PORTRAIT = Path(os.environ["GRIDFX_DATA_DIR"]).parent / "pictures/astronaut.png"
PICTURE = "filesrc location=camera.png ! pngdec ! imagefreeze num-buffers=3 ! videoconvertscale"
CAMERA = f"{PICTURE} ! video/x-raw,format=YUY2,width=640,height=480"
STAND_INS = {
    r"v4l2src[^!]*! (?='?image/jpeg)": f"{PICTURE} ! video/x-raw,format=I420 ! jpegenc ! ",
    r"v4l2src[^!]*! (?='?video/x-raw)": f"{PICTURE} ! ",
    r"v4l2src[^!]*": f"{CAMERA} ! identity ",
    r"(autovideosink|v4l2sink|pipewiresink)\b.*": "fakesink",
}


def pipelines():
    for page in PAGES:
        for line in re.findall(r"^(?:\w+=\S+ )*gst-launch-1\.0 .*", page.read_text().replace("\\\n", ""), re.M):
            yield pytest.param(line, id=f"{page.stem}: {' '.join(line.split()[1:])[:70]}")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    shutil.copy(PORTRAIT, folder / "camera.png")
    for making in (
        "filesrc location=camera.png ! pngdec ! videoconvert ! jpegenc ! filesink location=portrait.jpg",
        f"{CAMERA} ! videoconvert ! x264enc ! mp4mux ! filesink location=in.mp4",
    ):
        subprocess.run(["gst-launch-1.0", "-q", *making.split()], cwd=folder, check=True)
    for name in ("photo.jpg", "in.jpg", "face.jpg", "me.jpg"):
        shutil.copy(folder / "portrait.jpg", folder / name)
    for name in ("vox", "run"):
        (folder / name).symlink_to(ROOT / "models/fomm")
    return folder


@pytest.mark.parametrize("line", list(pipelines()))
def test_it_plays_to_the_end(files, line):
    for hardware, stand_in in STAND_INS.items():
        line = re.sub(hardware, stand_in, line)
    done = subprocess.run(["bash", "-c", line], cwd=files, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0 and "Got EOS" in done.stdout and "WARNING" not in done.stderr, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_its_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
