"""Makes a photograph of a sheet of paper look like its scan: cut out, evenly lit and level."""

import cmath
import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from findry.support.arrays import Array, Mask

if TYPE_CHECKING:
    from PIL.Image import Image

_WORKING_SIDE = 600  # pixels, of the copy that is measured
_STROKE = 9  # pixels of that copy: a mark that is narrower is ink, and a wider one is shade
_MAX_SKEW = 12  # degrees
_MIN_PAPER_SHARE = 0.08
_MAX_SURROUND_BRIGHTNESS = 0.8  # beside the paper's


class Sheet(NamedTuple):
    """A picture that was cut out of a photograph, and turned."""

    picture: "Image"
    centre: tuple[float, float]  # in the photograph
    degrees: float = 0

    @staticmethod
    def whole(photo: "Image") -> "Sheet":
        return Sheet(photo, (photo.width / 2, photo.height / 2))

    def in_photo(self, x: float, y: float) -> tuple[float, float]:
        """Where a point of the picture is in the photograph."""
        offset = complex(x - self.picture.width / 2, y - self.picture.height / 2)
        point = complex(*self.centre) + offset * cmath.rect(1, math.radians(self.degrees))
        return point.real, point.imag


def flattened(photo: "Image") -> Sheet:
    """A grey photograph with its ink on plain white."""
    from PIL import Image, ImageOps
    from scipy import ndimage

    small = np.asarray(
        ImageOps.contain(photo, (_WORKING_SIDE,) * 2, Image.Resampling.BOX), np.float32
    )
    light = ndimage.uniform_filter(ndimage.grey_closing(small, _STROKE), _STROKE // 2).clip(1)
    is_paper = _paper_in(small, light)
    rows, columns = np.nonzero(is_paper)
    scale = photo.width / small.shape[1]
    box = [
        round(edge * scale)
        for edge in (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    ]
    divisor = Image.fromarray(np.where(is_paper, light, 0).astype(np.uint8)).resize(
        photo.size, Image.Resampling.BILINEAR
    )
    crop = (box[0], box[1], min(box[2], photo.width), min(box[3], photo.height))
    even = (np.asarray(photo.crop(crop), np.float32) + 1) / (
        np.asarray(divisor.crop(crop), np.float32) + 1
    )
    sheet = ImageOps.autocontrast(
        Image.fromarray((255 * even.clip(0, 1)).astype(np.uint8)), (0.5, 0)
    )
    degrees, centre = _skew_of(sheet), ((crop[0] + crop[2]) / 2, (crop[1] + crop[3]) / 2)
    level = sheet.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    return Sheet(level, centre, degrees)


def _paper_in(grey: Array, light: Array) -> Mask:
    """The largest bright region, if its surroundings are plainly darker, or else everything."""
    from scipy import ndimage

    blurred = (
        ndimage.median_filter(grey[::2, ::2], _STROKE)
        .repeat(2, 0)
        .repeat(2, 1)[: grey.shape[0], : grey.shape[1]]
    )
    regions, count = ndimage.label(blurred > _otsu_threshold(blurred))
    if count:
        largest = regions == 1 + np.bincount(regions.ravel())[1:].argmax()
        paper: Mask = ndimage.binary_erosion(
            ndimage.binary_fill_holes(largest), iterations=2, border_value=1
        )
        if _MIN_PAPER_SHARE < paper.mean() < 1 and np.median(
            blurred[~paper]
        ) < _MAX_SURROUND_BRIGHTNESS * np.median(blurred[paper]):
            return paper
    return np.ones(grey.shape, bool)


def _otsu_threshold(grey: Array) -> int:
    """The level that best divides a picture into dark and bright (Otsu 1979)."""
    shares = np.bincount(grey.astype(np.uint8).ravel(), minlength=256) / grey.size
    below, sums = shares.cumsum(), (shares * np.arange(256)).cumsum()
    return int(np.argmax((sums[-1] * below - sums) ** 2 / (below * (1 - below) + 1e-9)))


def _skew_of(sheet: "Image") -> float:
    """The angle at which rows of ink are sharpest, by their projection profile (Postl 1986)."""
    from PIL import ImageOps

    rows, columns = np.nonzero(np.asarray(ImageOps.contain(sheet, (2 * _WORKING_SIDE,) * 2)) < 128)

    def sharpness(degrees: float) -> float:
        heights = rows - columns * np.tan(np.radians(degrees))
        profile = np.bincount((heights - heights.min(initial=0)).astype(int))
        return float((np.diff(profile.astype(float)) ** 2).sum())

    return float(max(sorted(np.arange(-_MAX_SKEW, _MAX_SKEW + 0.1, 0.25), key=abs), key=sharpness))
