"""Whisper's audio encoder as an ONNX graph on one window of any length."""

from collections.abc import Mapping, Sequence

import numpy as np

from ppgvc.networks.graph_builder import OMITTED_INPUT, GraphBuilder

MEL_INPUT_NAME = "log_mel"  # (2 * steps, mel bands)
POSITION_INPUT_NAME = "positions"  # (steps, width)
QUANTIZED_MATMUL = "com.microsoft.DynamicQuantizeMatMul"
HEAD_SIZE = 64
CONVOLUTION_TAP_COUNT = 3


class _WhisperGraph(GraphBuilder):
    """Activations are quantized with one scale for each window, so a window's result depends on nothing outside it."""

    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self._arrays = arrays
        self.width = len(arrays["conv2/bias"])

    def add_convolution(self, x: str, name: str, stride: int) -> str:
        """A centered convolution and a GELU, as one matrix product on the taps side by side."""
        padded = self.add_node("Pad", x, np.array([1, 0, 2, 0], np.int64))
        taps = [
            self.slice_rows(padded, offset, offset - CONVOLUTION_TAP_COUNT, stride)
            for offset in range(CONVOLUTION_TAP_COUNT)
        ]
        return self.add_node("Gelu", self._add_linear(self.add_node("Concat", *taps, axis=1), name))

    def add_block(self, x: str, name: str) -> str:
        normalized = self.add_layer_norm(x)
        query, key, value = (self._add_linear(normalized, f"{name}/{projection}") for projection in "qkv")
        head_count = self.width // HEAD_SIZE
        attended = self.add_node("com.microsoft.MultiHeadAttention", query, key, value, num_heads=head_count)
        x = self.add_node("Add", x, self._add_linear(attended, f"{name}/attention_out"))
        hidden = self.add_node("Gelu", self._add_linear(self.add_layer_norm(x), f"{name}/mlp_in"))
        return self.add_node("Add", x, self._add_row_scaled_linear(hidden, f"{name}/mlp_out"))

    def add_layer_norm(self, x: str) -> str:
        return self.add_node("LayerNormalization", x, np.ones(self.width, np.float32))

    def _add_row_scaled_linear(self, x: str, name: str) -> str:
        """A few steps have activations far larger than the rest, which would leave the others too few levels."""
        row_peaks = self.add_node("ReduceMax", x, np.array([-1], np.int64))
        row_scales = self.add_node("Max", row_peaks, np.array(1, np.float32))
        scaled = self.add_node("Div", x, row_scales)
        values, scales, bias = self._get_layer(name)
        product = self.add_node(QUANTIZED_MATMUL, scaled, values, scales)
        return self.add_node("Add", self.add_node("Mul", product, row_scales), bias)

    def _get_layer(self, name: str) -> list[np.ndarray]:
        return [self._arrays[f"{name}/{part}"] for part in ("values", "scales", "bias")]

    def _add_linear(self, x: str, name: str) -> str:
        values, scales, bias = self._get_layer(name)
        return self.add_node(QUANTIZED_MATMUL, x, values, scales, OMITTED_INPUT, bias)


def build_whisper_model(arrays: Mapping[str, np.ndarray], output_layers: Sequence[int]) -> bytes:
    """Serialize the encoder, up to the last of `output_layers`.

    Args:
        arrays: The result of `convert_whisper_weights`.
        output_layers: Block numbers, from 1. Each gives one layer-normalized output of (steps, width).
    """
    graph = _WhisperGraph(arrays)
    x = graph.add_convolution(MEL_INPUT_NAME, "conv1", stride=1)
    x = graph.add_convolution(x, "conv2", stride=2)
    x = graph.reshape(graph.add_node("Add", x, POSITION_INPUT_NAME), 1, -1, graph.width)
    outputs = []
    for index in range(max(output_layers)):
        x = graph.add_block(x, f"block{index}")
        if index + 1 in output_layers:
            outputs.append(graph.reshape(graph.add_layer_norm(x), -1, graph.width))
    return graph.serialize(
        dict.fromkeys([MEL_INPUT_NAME, POSITION_INPUT_NAME], "float32"), dict.fromkeys(outputs, "float32")
    )
