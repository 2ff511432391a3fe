import cv2
import numpy as np
import pytest

from models.training.images import read_video


@pytest.mark.parametrize("every", [1, 3, 10])
def test_a_video_gives_every_nth_frame_in_rgb(tmp_path, every):
    path, reds = tmp_path / "ramp.avi", range(40, 250, 30)
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 25, (32, 16))
    for red in reds:
        video.write(np.full((16, 32, 3), (0, 0, red), np.uint8))
    video.release()
    colours = [frame[8, 16] for frame in read_video(path, every)]
    np.testing.assert_allclose(colours, [(red, 0, 0) for red in reds[::every]], atol=4)
