import numpy as np
import pytest

from ppgvc.dsp.levels import downmix_to_mono, quantize_to_pcm16


@pytest.mark.parametrize(
    ("channels", "dtype"), [([0.5, 0], np.float32), ([16384, 0], np.int16), ([192, 128], np.uint8)]
)
def test_downmix_averages_channels_at_full_scale(channels, dtype):
    assert downmix_to_mono(np.array([channels], dtype)).tolist() == [0.25]


def test_quantization_clips_at_full_scale():
    assert quantize_to_pcm16(np.array([-2, 0.5, 2])).tolist() == [-32768, 16384, 32767]
