"""What became of a row. It stands apart so that drawing and tabulating need not import numba."""

from enum import IntEnum


class Status(IntEnum):
    USED = 0
    OUT_OF_RANGE = 1
    EXCLUDED = 2
    SET_ASIDE = 3  # as an outlier, once there is a fit
