"""The DCT as a matrix, for networks that work on a patch's frequencies."""

import numpy as np
import torch
from scipy.fft import dct


def dct_matrix(size: int, dtype: type[np.floating] = np.float64) -> torch.Tensor:
    """Orthonormal, with a frequency in each row. `dtype` is the precision that it is worked out in."""
    return torch.from_numpy(dct(np.eye(size, dtype=dtype), axis=0, norm="ortho")).float().contiguous()
