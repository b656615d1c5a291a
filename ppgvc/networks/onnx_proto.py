"""An encoder for the few ONNX messages that the networks need, in the Protocol Buffers wire format.

`onnx.helper` does the same, but importing `onnx` would nearly double the run time of a short conversion.
The field numbers are those of onnx.proto.
"""

import struct
from collections.abc import Mapping, Sequence
from enum import IntEnum

import numpy as np

OPSET_VERSION = 23
IR_VERSION = 11
CONTRIB_DOMAIN = "com.microsoft"  # ONNX Runtime's own operators
CONTRIB_OPSET_VERSION = 1
ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}

# A message is a list of chunks that are joined once, so that nesting does not copy the weights again.
type Message = list[bytes]
type FieldValue = int | float | str | bytes | Message


class _WireType(IntEnum):
    VARINT = 0
    LENGTH_DELIMITED = 2
    FIXED32 = 5


class _ModelField(IntEnum):
    IR_VERSION = 1
    GRAPH = 7
    OPSET_IMPORT = 8


class _OperatorSetField(IntEnum):
    DOMAIN = 1
    VERSION = 2


class _GraphField(IntEnum):
    NODE = 1
    NAME = 2
    INITIALIZER = 5
    INPUT = 11
    OUTPUT = 12


class _NodeField(IntEnum):
    INPUT = 1
    OUTPUT = 2
    OP_TYPE = 4
    ATTRIBUTE = 5
    DOMAIN = 7


class _AttributeField(IntEnum):
    NAME = 1
    FLOAT = 2
    INT = 3
    TYPE = 20


class _AttributeType(IntEnum):
    FLOAT = 1
    INT = 2


class _TensorField(IntEnum):
    DIMS = 1
    DATA_TYPE = 2
    NAME = 8
    RAW_DATA = 9


class _ValueInfoField(IntEnum):
    NAME = 1
    TYPE = 2


class _TypeField(IntEnum):
    TENSOR_TYPE = 1


class _TensorTypeField(IntEnum):
    ELEM_TYPE = 1
    SHAPE = 2


class _ShapeField(IntEnum):
    DIM = 1


def encode_tensor(name: str, array: np.ndarray) -> Message:
    """Encode an array of any shape, whose dtype is in `ELEMENT_TYPES`, as a TensorProto."""
    little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
    return _encode_message(
        *[(_TensorField.DIMS, size) for size in array.shape],
        (_TensorField.DATA_TYPE, ELEMENT_TYPES[array.dtype.name]),
        (_TensorField.NAME, name),
        (_TensorField.RAW_DATA, little_endian.tobytes()),
    )


def encode_node(op_type: str, input_names: Sequence[str], output_name: str, **attributes: float) -> Message:
    """Encode a NodeProto with one output.

    `op_type` may be qualified by a domain, as in "com.microsoft.QGemm". Each attribute is a float or a non-negative
    integer.
    """
    domain, _, op_name = op_type.rpartition(".")
    return _encode_message(
        *[(_NodeField.INPUT, name) for name in input_names],
        (_NodeField.OUTPUT, output_name),
        (_NodeField.OP_TYPE, op_name),
        *([(_NodeField.DOMAIN, domain)] if domain else []),
        *[(_NodeField.ATTRIBUTE, _encode_attribute(name, value)) for name, value in attributes.items()],
    )


def encode_model(
    nodes: Sequence[Message],
    initializers: Sequence[Message],
    input_types: Mapping[str, str],
    output_types: Mapping[str, str],
) -> bytes:
    """Serialize a ModelProto whose inputs and outputs are matrices of any size, with these dtype names."""
    graph = _encode_message(
        *[(_GraphField.NODE, node) for node in nodes],
        (_GraphField.NAME, "network"),
        *[(_GraphField.INITIALIZER, tensor) for tensor in initializers],
        *[(_GraphField.INPUT, _encode_matrix_info(*entry)) for entry in input_types.items()],
        *[(_GraphField.OUTPUT, _encode_matrix_info(*entry)) for entry in output_types.items()],
    )
    operator_set = _encode_message((_OperatorSetField.VERSION, OPSET_VERSION))
    contrib_operator_set = _encode_message(
        (_OperatorSetField.DOMAIN, CONTRIB_DOMAIN),
        (_OperatorSetField.VERSION, CONTRIB_OPSET_VERSION),
    )
    model = _encode_message(
        (_ModelField.IR_VERSION, IR_VERSION),
        (_ModelField.GRAPH, graph),
        (_ModelField.OPSET_IMPORT, operator_set),
        (_ModelField.OPSET_IMPORT, contrib_operator_set),
    )
    return b"".join(model)


def _encode_matrix_info(name: str, dtype_name: str) -> Message:
    """Encode the ValueInfoProto of a tensor with two dimensions of unknown size."""
    unknown_dimension = (_ShapeField.DIM, b"")
    shape = _encode_message(unknown_dimension, unknown_dimension)
    tensor_type = _encode_message(
        (_TensorTypeField.ELEM_TYPE, ELEMENT_TYPES[dtype_name]),
        (_TensorTypeField.SHAPE, shape),
    )
    value_type = _encode_message((_TypeField.TENSOR_TYPE, tensor_type))
    return _encode_message((_ValueInfoField.NAME, name), (_ValueInfoField.TYPE, value_type))


def _encode_attribute(name: str, value: float) -> Message:
    is_integer = isinstance(value, int)
    return _encode_message(
        (_AttributeField.NAME, name),
        (_AttributeField.INT if is_integer else _AttributeField.FLOAT, value),
        (_AttributeField.TYPE, _AttributeType.INT if is_integer else _AttributeType.FLOAT),
    )


def _encode_message(*fields: tuple[int, FieldValue]) -> Message:
    """Encode (field number, value) pairs, in the order given."""
    chunks: Message = []
    for field_number, value in fields:
        chunks += _encode_field(field_number, value)
    return chunks


def _encode_field(field_number: int, value: FieldValue) -> Message:
    if isinstance(value, int):
        return [_encode_tag(field_number, _WireType.VARINT), _encode_varint(value)]
    if isinstance(value, float):
        return [_encode_tag(field_number, _WireType.FIXED32), struct.pack("<f", value)]
    if isinstance(value, str):
        value = value.encode()
    payload = [value] if isinstance(value, bytes) else value
    byte_count = sum(map(len, payload))
    return [_encode_tag(field_number, _WireType.LENGTH_DELIMITED) + _encode_varint(byte_count), *payload]


def _encode_tag(field_number: int, wire_type: _WireType) -> bytes:
    return _encode_varint(field_number << 3 | wire_type)


def _encode_varint(value: int) -> bytes:
    """Encode a non-negative integer in groups of seven bits, least significant first."""
    if value < 0x80:
        return bytes([value])
    return bytes([value & 0x7F | 0x80]) + _encode_varint(value >> 7)
