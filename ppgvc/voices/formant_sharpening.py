"""A formant post-filter that is folded into Net2's output layer, so that it costs nothing in conversion.

A regression predicts the mean of the spectra that a sound may have, whose peaks are flatter than those of any one.
"""

import numpy as np

from ppgvc.dsp.filters import make_smoothing_matrix
from ppgvc.dsp.stft import Grid

# Detail between these two scales is amplified. Each is the standard deviation of a Gaussian.
FINE_SCALE_HZ = 40
COARSE_SCALE_HZ = 350
# Below this ramp, a change of the first harmonics would make the voice less like its speaker.
FREQUENCY_RAMP_HZ = (1000, 1800)


def sharpen_formants(rows: np.ndarray, mean_hidden: np.ndarray, grid: Grid, strength: float) -> np.ndarray:
    """Return the output layer `rows`, (width + 1, 3, bins), with more contrast in its harmonic and noise gains.

    `strength` is the fraction of the detail that is added.
    The output for `mean_hidden`, (width,), does not change, so neither does the voice's mean log spectrum.
    """
    fine, coarse = (
        make_smoothing_matrix(grid.bins, scale_hz / float(grid.frequencies_hz[1]))
        for scale_hz in (FINE_SCALE_HZ, COARSE_SCALE_HZ)
    )
    contrast = np.interp(grid.frequencies_hz, FREQUENCY_RAMP_HZ, (0, strength))
    kernel_change = contrast * (rows[:-1, :2] @ (fine - coarse))
    rows = rows.copy()
    rows[:-1, :2] += kernel_change
    rows[-1, :2] -= np.tensordot(mean_hidden, kernel_change, 1)
    return rows
