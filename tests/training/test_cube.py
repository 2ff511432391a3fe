import itertools

import pytest
import torch

from models.enhance.cube import read_cube
from models.training.images import InputError

COLOURS = torch.rand(2, 3, 4, 5, generator=torch.Generator().manual_seed(0))


def rows(grade, size=2):
    steps = [index / (size - 1) for index in range(size)]
    return "".join("{:.6f} {:.6f} {:.6f}\n".format(*grade(r, g, b)) for b, g, r in itertools.product(steps, repeat=3))


IDENTITY = rows(lambda r, g, b: (r, g, b))
ROTATION = rows(lambda r, g, b: (g, b, r))
PLAIN = "LUT_3D_SIZE 2\n" + ROTATION


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "grade.cube"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_cube(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(PLAIN, id="plain"),
        pytest.param(PLAIN.replace("\n", "\r\n"), id="crlf"),
        pytest.param(PLAIN.replace("\n", "\r"), id="cr"),
        pytest.param("\ufeff" + PLAIN, id="bom"),
        pytest.param(PLAIN.replace(" ", " \t").rstrip(), id="tabs and no last newline"),
        pytest.param(PLAIN.replace("\n", " # note\n\n"), id="comments and blank lines"),
        pytest.param(PLAIN.replace("1.000000", "1e+0"), id="exponents"),
        pytest.param(('TITLE "Été #2"\n# © 2020\n' + PLAIN).encode("cp1252"), id="title that is not UTF-8"),
        pytest.param(
            '#Created by: Adobe Photoshop Export Color Lookup Plugin\nTITLE "x"\n\n#LUT size\nLUT_3D_SIZE 2\n\n'
            "#data domain\nDOMAIN_MIN 0.0 0.0 0.0\nDOMAIN_MAX 1.0 1.0 1.0\n\n#LUT data points\n" + ROTATION,
            id="photoshop",
        ),
        pytest.param('TITLE "x"\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0.0 1.0\n\n' + ROTATION, id="resolve"),
    ],
)
def test_every_spelling_gives_the_same_grade(read, content):
    torch.testing.assert_close(read(content).apply(COLOURS), COLOURS[:, [1, 2, 0]])


def test_a_cube_is_interpolated_between_its_entries(read):
    lut = read("LUT_3D_SIZE 3\n" + rows(lambda r, g, b: (abs(2 * r - 1), g * b, 2 * b), size=3))
    r, g, b = COLOURS.unbind(1)
    torch.testing.assert_close(lut.apply(COLOURS), torch.stack([(2 * r - 1).abs(), g * b, (2 * b).clamp(max=1)], 1))


def test_the_domain_is_per_channel_and_clamps(read):
    lut = read("LUT_3D_SIZE 2\nDOMAIN_MIN 0 -1 0.5\nDOMAIN_MAX 2 1 1\n" + IDENTITY)
    r, g, b = COLOURS.unbind(1)
    torch.testing.assert_close(lut.apply(COLOURS), torch.stack([r / 2, (g + 1) / 2, (2 * b - 1).relu()], 1))


def test_curves_are_per_channel(read):
    lut = read("LUT_1D_SIZE 3\n0 1 1\n0.5 0.5 0\n1 0 1\n")
    r, g, b = COLOURS.unbind(1)
    torch.testing.assert_close(lut.apply(COLOURS), torch.stack([r, 1 - g, (2 * b - 1).abs()], 1))


def test_a_shaper_comes_before_the_cube_and_each_has_its_range(read):
    header = "LUT_1D_SIZE 2\nLUT_1D_INPUT_RANGE 0 2\nLUT_3D_SIZE 2\nLUT_3D_INPUT_RANGE 0 4\n"
    r, g, b = COLOURS.unbind(1)
    graded = read(header + "0 0 0\n8 4 2\n" + ROTATION).apply(COLOURS)
    torch.testing.assert_close(graded, torch.stack([g / 2, b / 4, r], 1))


def test_video_range_flags_scale_the_input_and_the_output(read):
    into, out_of = (read(f"LUT_{side}_VIDEO_RANGE\nLUT_3D_SIZE 2\n" + IDENTITY) for side in ("IN", "OUT"))
    torch.testing.assert_close(into.apply(COLOURS), (64 + 876 * COLOURS) / 1023)
    torch.testing.assert_close(out_of.apply(into.apply(COLOURS)), COLOURS)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no LUT_3D_SIZE"),
        (ROTATION, "no LUT_3D_SIZE"),
        ("LUT_3D_SIZE 3\n" + ROTATION, "needs 27 rows of numbers, found 8"),
        (PLAIN + "0 0 0\n", "needs 8 rows of numbers, found 9"),
        ("LUT_3D_SIZE 1\n0 0 0\n", "at least 2, found 1"),
        ("LUT_3D_SIZE 2.5\n", "whole number"),
        ("LUT_3D_SIZE\n", "line 1: expected 1 number"),
        ("LUT_3D_SIZE 2\n" + PLAIN, "line 2: LUT_3D_SIZE is given twice"),
        (PLAIN.replace(".", ","), "line 2: .*found '0,000000"),
        (PLAIN + "0 0\n", "line 10: .*three numbers"),
        (PLAIN + "0 nan 0\n", "line 10: .*nan"),
        (PLAIN + "0 1e39 0\n", "line 10: .*1e39"),
        ("GAMMA 2.2\n" + PLAIN, "line 1: .*GAMMA"),
        ("DOMAIN_MIN 0 1 0\n" + PLAIN, "must rise"),
        ("DOMAIN_MAX 2 2 2\nLUT_3D_INPUT_RANGE 0 1\n" + PLAIN, "disagrees"),
        (b"\x89PNG\r\n\x1a\n\x00", "line 1: "),
    ],
)
def test_a_bad_file_is_named_with_the_cause_on_one_line(read, content, cause):
    with pytest.raises(InputError, match=rf"grade\.cube: .*{cause}") as raised:
        read(content)
    assert "\n" not in str(raised.value)
