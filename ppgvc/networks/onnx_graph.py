"""The network operations as ONNX nodes, in float32.

The graph is built from the settings and the weights at load time, so a voice file contains no executable graph.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ppgvc.networks.architecture import NORM_EPSILON, Network
from ppgvc.networks.graph_builder import GraphBuilder
from ppgvc.storage.archive import Arrays, get_layer

INPUT_NAME = "frames"


class OnnxModel(NamedTuple):
    """A network as a streaming ONNX model.

    The inputs are `INPUT_NAME` and the convolution states. The outputs are those of the network, followed by the
    updated states in the order of `initial_states`.

    Attributes:
        serialized: The ModelProto.
        output_sizes: Channels of each output of the network.
        initial_states: Silence of shape (left context frames, channels), by input name.
    """

    serialized: bytes
    output_sizes: list[int]
    initial_states: Arrays


@dataclass(frozen=True)
class GraphValue:
    """A (frames, channel_count) tensor in the graph."""

    name: str
    channel_count: int


class OnnxOps:
    """An implementation of `Ops` that records ONNX nodes. Each convolution's left context is a state of the graph."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self.graph = GraphBuilder()
        self.initial_states: Arrays = {}
        self.state_output_names: list[str] = []

    def conv(self, x: GraphValue, name: str, channel_count: int, kernel_size: int = 1, dilation: int = 1) -> GraphValue:
        matrix, bias = get_layer(self._arrays, name, kernel_size, x.channel_count, channel_count)
        taps = self._stack_taps(x, name, kernel_size, dilation, np.zeros((), np.float32))
        return GraphValue(self.graph.add_node("Gemm", taps, matrix, bias), channel_count)

    def head(self, x: GraphValue, name: str, channel_count: int) -> GraphValue:
        return self.conv(x, name, channel_count)

    def reshape_frames(self, x: GraphValue, channel_count: int) -> GraphValue:
        if channel_count == x.channel_count:
            return x
        return GraphValue(self.graph.reshape(x.name, -1, channel_count), channel_count)

    def rms_norm(self, x: GraphValue) -> GraphValue:
        gain = np.ones(x.channel_count, np.float32)
        return GraphValue(self.graph.add_node("RMSNormalization", x.name, gain, epsilon=NORM_EPSILON), x.channel_count)

    def relu(self, x: GraphValue) -> GraphValue:
        return GraphValue(self.graph.add_node("Relu", x.name), x.channel_count)

    def add(self, x: GraphValue, y: GraphValue) -> GraphValue:
        return GraphValue(self.graph.add_node("Add", x.name, y.name), x.channel_count)

    def delay(self, x: GraphValue, frame_count: int) -> GraphValue:
        with_context = self._prepend_context(x, f"{x.name}/context", frame_count, np.zeros((), np.float32))
        return GraphValue(self.graph.slice_rows(with_context, 0, -frame_count), x.channel_count)

    def _prepend_context(self, x: GraphValue, state_name: str, frame_count: int, zero: np.ndarray) -> str:
        """Prepend the last frames of earlier blocks. They are a state of the graph, which starts filled with `zero`."""
        self.initial_states[state_name] = np.full((frame_count, x.channel_count), zero)
        with_context = self.graph.add_node("Concat", state_name, x.name, axis=0)
        self.state_output_names.append(self.graph.slice_rows(with_context, -frame_count))
        return with_context

    def _stack_taps(self, x: GraphValue, state_name: str, kernel_size: int, dilation: int, zero: np.ndarray) -> str:
        """Concatenate delayed copies of `x`, oldest first, to (frames, kernel_size * channels), as in im2col."""
        left_context_frames = (kernel_size - 1) * dilation
        if not left_context_frames:
            return x.name
        with_context = self._prepend_context(x, state_name, left_context_frames, zero)
        delayed_copies = [
            self.graph.slice_rows(with_context, start, start - left_context_frames)
            for start in range(0, left_context_frames, dilation)
        ]
        return self.graph.add_node("Concat", *delayed_copies, x.name, axis=1)


def build_onnx_model(network: Network, ops: OnnxOps) -> OnnxModel:
    """Build the streaming ONNX model of `network` with the unused backend `ops`, which holds the weights.

    Raises:
        InputError: A weight is missing, has the wrong shape or is not finite.
    """
    outputs = network.build(ops, GraphValue(INPUT_NAME, network.input_size))
    state_types = {name: state.dtype.name for name, state in ops.initial_states.items()}
    input_types = {INPUT_NAME: "float32"} | state_types
    output_types = {output.name: "float32" for output in outputs}
    output_types |= zip(ops.state_output_names, state_types.values(), strict=True)
    return OnnxModel(
        serialized=ops.graph.serialize(input_types, output_types),
        output_sizes=[output.channel_count for output in outputs],
        initial_states=ops.initial_states,
    )
