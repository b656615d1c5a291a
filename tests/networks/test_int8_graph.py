import numpy as np
import pytest

from ppgvc.dsp.mfcc import compute_mfccs
from ppgvc.errors import InputError
from ppgvc.networks.quantization import quantize_columns
from ppgvc.networks.session import NetworkStream, OnnxNetwork
from ppgvc.pipeline.content_encoder import ContentEncoder
from tests.support.signals import split_into_random_blocks


def compute_relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("seed", range(5))
def test_quantized_weights_cannot_saturate_a_16_bit_sum_and_are_within_half_a_step(seed):
    rng = np.random.default_rng(seed)
    matrix = (rng.standard_cauchy((40, 9)) * 10 ** rng.uniform(-6, 3, 9)).astype(np.float32)
    matrix[:, 0] = 0
    values, scales = quantize_columns(matrix)
    assert 2 * 255 * np.abs(values.astype(int)).max() < 2**15
    assert np.all(np.abs(values * scales - matrix) <= 0.501 * scales)


def test_int8_output_is_close_to_float32(network, weights, frames):
    expected_outputs = OnnxNetwork(network, weights).run(frames)
    actual_outputs = OnnxNetwork(network, weights, use_int8=True).run(frames)
    for actual, expected in zip(actual_outputs, expected_outputs, strict=True):
        assert 0 < compute_relative_error(actual, expected) < 0.08


def test_int8_leaves_the_stored_weights_unchanged(network, weights):
    originals = {name: array.copy() for name, array in weights.items()}
    OnnxNetwork(network, weights, use_int8=True)
    np.testing.assert_equal(weights, originals)


def test_int8_frames_do_not_depend_on_the_scale_of_later_frames(network, weights, frames):
    onnx_network = OnnxNetwork(network, weights, use_int8=True)
    with_loud_end = np.concatenate([frames[:60], 1000 * frames[60:]])
    earlier = slice(60 - network.lookahead_frames)
    np.testing.assert_array_equal(onnx_network.run(with_loud_end)[0][earlier], onnx_network.run(frames)[0][earlier])


def test_int8_stream_matches_whole_sequence(network, weights, frames):
    onnx_network = OnnxNetwork(network, weights, use_int8=True)
    stream = NetworkStream(onnx_network)
    blocks = split_into_random_blocks(frames, np.random.default_rng(0), 9)
    streamed = np.concatenate([stream.push(block)[0] for block in blocks])
    assert compute_relative_error(streamed, onnx_network.run(frames)[0][: len(streamed)]) < 0.01


def test_int8_rejects_weights_that_are_not_finite(network, weights):
    weights["block1/out/kernel"].flat[0] = np.nan
    with pytest.raises(InputError, match="'block1/out' has weights that are not finite"):
        OnnxNetwork(network, weights, use_int8=True)


def test_shipped_net1_in_int8_is_within_three_percent_of_float32(voice, clip):
    stored = voice.content_encoder.stored
    mfccs = compute_mfccs(clip, stored.settings.features, voice.content_encoder.mel_bank)
    expected = ContentEncoder(stored).encode_mfccs(mfccs).embedding
    actual = ContentEncoder(stored, use_int8=True).encode_mfccs(mfccs).embedding
    assert compute_relative_error(actual, expected) < 0.03
