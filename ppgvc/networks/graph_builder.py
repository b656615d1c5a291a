"""Incremental construction of an ONNX graph."""

from collections.abc import Mapping

import numpy as np

from ppgvc.networks import onnx_proto

SLICE_TO_END = np.iinfo(np.int64).max
OMITTED_INPUT = ""


class GraphBuilder:
    """Collects nodes and their constant inputs. Tensors are referred to by name."""

    def __init__(self) -> None:
        self._nodes: list[onnx_proto.Message] = []
        self._initializers: list[onnx_proto.Message] = []

    def add_node(self, op_type: str, *inputs: str | np.ndarray, **attributes: float) -> str:
        """Append a node and return the name of its output. An array among `inputs` becomes an initializer."""
        output_name = f"{op_type.rpartition('.')[2]}{len(self._nodes)}"
        input_names = []
        for index, value in enumerate(inputs):
            if isinstance(value, str):
                input_names.append(value)
            else:
                initializer_name = f"{output_name}.{index}"
                self._initializers.append(onnx_proto.encode_tensor(initializer_name, value))
                input_names.append(initializer_name)
        self._nodes.append(onnx_proto.encode_node(op_type, input_names, output_name, **attributes))
        return output_name

    def reshape(self, name: str, *shape: int) -> str:
        return self.add_node("Reshape", name, np.array(shape, np.int64))

    def slice_rows(self, name: str, start: int, stop: int = SLICE_TO_END, step: int = 1) -> str:
        """Return `tensor[start:stop:step]`."""
        axis = 0
        return self.add_node("Slice", name, *[np.array([value], np.int64) for value in (start, stop, axis, step)])

    def serialize(self, input_types: Mapping[str, str], output_types: Mapping[str, str]) -> bytes:
        """Return the model. The arguments map the names of its inputs and outputs, in order, to dtype names."""
        return onnx_proto.encode_model(self._nodes, self._initializers, input_types, output_types)
