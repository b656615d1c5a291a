"""The network operations as ONNX nodes with integer matrix products."""

from dataclasses import dataclass

import numpy as np

from ppgvc.networks.architecture import NORM_EPSILON, Network
from ppgvc.networks.calibration import estimate_activation_peaks
from ppgvc.networks.graph_builder import OMITTED_INPUT
from ppgvc.networks.onnx_graph import GraphValue, OnnxOps
from ppgvc.networks.quantization import quantize_columns
from ppgvc.storage.archive import Arrays, get_layer

MAX_LEVEL = 255
SIGNED_ZERO_POINT = np.array(128, np.uint8)
UNSIGNED_ZERO_POINT = np.array(0, np.uint8)
UNIT_SCALE = np.array(1, np.float32)


@dataclass(frozen=True)
class QuantizedValue(GraphValue):
    """A uint8 tensor that represents `(tensor - zero_point) * scales`, with one scale or one for each channel."""

    scales: np.ndarray
    zero_point: np.ndarray


class Int8Ops(OnnxOps):
    """Runs the residual blocks and the output layer in int8.

    The activations have fixed scales, so a frame's result does not depend on the other frames of its block.
    """

    def __init__(self, network: Network, arrays: Arrays) -> None:
        super().__init__({name: array.astype(np.float32) for name, array in arrays.items()})
        self._activation_peaks = iter(estimate_activation_peaks(network, self._arrays))

    def conv(self, x: GraphValue, name: str, channel_count: int, kernel_size: int = 1, dilation: int = 1) -> GraphValue:
        if not isinstance(x, QuantizedValue):
            return super().conv(x, name, channel_count, kernel_size, dilation)
        matrix, bias = get_layer(self._arrays, name, kernel_size, x.channel_count, channel_count)
        # The operator takes one scale for its input, so those of the channels move into the weights.
        weights = quantize_columns(matrix * np.resize(x.scales, (len(matrix), 1)))
        taps = self._stack_taps(x, name, kernel_size, dilation, x.zero_point)
        inputs = (taps, weights.values, UNIT_SCALE, weights.scales, x.zero_point, OMITTED_INPUT, bias)
        return GraphValue(self.graph.add_node("com.microsoft.MatMulIntegerToFloat", *inputs), channel_count)

    def rms_norm(self, x: GraphValue) -> GraphValue:
        if (peaks := next(self._activation_peaks, None)) is None:
            return super().rms_norm(x)
        scales = peaks / (MAX_LEVEL - SIGNED_ZERO_POINT)
        levels = self.graph.add_node("RMSNormalization", x.name, 1 / scales, epsilon=NORM_EPSILON)
        name = self.graph.add_node("QuantizeLinear", levels, UNIT_SCALE, SIGNED_ZERO_POINT)
        return QuantizedValue(name, x.channel_count, scales, SIGNED_ZERO_POINT)

    def relu(self, x: GraphValue) -> GraphValue:
        """Quantize `x` to unsigned levels, whose saturation at zero is the ReLU."""
        scale = np.array(next(self._activation_peaks) / MAX_LEVEL)
        name = self.graph.add_node("QuantizeLinear", x.name, scale, UNSIGNED_ZERO_POINT)
        return QuantizedValue(name, x.channel_count, scale, UNSIGNED_ZERO_POINT)
