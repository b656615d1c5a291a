"""The TensorFlow backend of `networks.architecture.Ops`, and the trainable model that runs on it."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from ppgvc.networks.architecture import Network
from ppgvc.storage.archive import Arrays
from ppgvc.training.backend import keras, tf
from ppgvc.training.nn.gradients import apply_causal_convolution, apply_rms_norm

# The names of the weights that every `Network` has, as opposed to its classification and auxiliary heads.
TRUNK_WEIGHT_PREFIXES = ("stem/", "block", "output/")

# Scales of the variance-scaling initializer. The small pointwise scale starts each residual block near the identity.
TEMPORAL_INITIALIZER_SCALE = 1.0
POINTWISE_INITIALIZER_SCALE = 0.1
HEAD_INITIALIZER_SCALE = 0.02

# Variables by the names that their weights have in a file.
type Variables = dict[str, tf.Variable]


def get_dtype_policy(precision: str) -> str:
    """Return the name of the Keras dtype policy for the `precision` setting."""
    return "float32" if precision == "float32" else f"mixed_{precision}"


class CausalConv(keras.layers.Conv1D):
    """A causal `Conv1D` that is computed by `apply_causal_convolution`."""

    def call(self, inputs: tf.Tensor) -> tf.Tensor:
        return apply_causal_convolution(inputs, tf.identity(self.kernel), tf.identity(self.bias), *self.dilation_rate)


class TrainableOps:
    """`Ops` on (batch, frames, channels) tensors. The first use of a name creates its layer; later uses share it."""

    def __init__(self, precision: str) -> None:
        self._dtype_policy = get_dtype_policy(precision)
        self._layers: dict[str, CausalConv] = {}

    @property
    def variables(self) -> Variables:
        """The variables of the layers that exist so far."""
        return {
            f"{name}/{weight.name}": weight.value for name, layer in self._layers.items() for weight in layer.weights
        }

    def conv(self, x: tf.Tensor, name: str, channel_count: int, kernel_size: int = 1, dilation: int = 1) -> tf.Tensor:
        initializer_scale = TEMPORAL_INITIALIZER_SCALE if kernel_size > 1 else POINTWISE_INITIALIZER_SCALE
        return self._apply_layer(x, name, channel_count, kernel_size, dilation, initializer_scale, self._dtype_policy)

    def head(self, x: tf.Tensor, name: str, channel_count: int) -> tf.Tensor:
        return self._apply_layer(x, name, channel_count, 1, 1, HEAD_INITIALIZER_SCALE, "float32")

    def reshape_frames(self, x: tf.Tensor, channel_count: int) -> tf.Tensor:
        return tf.reshape(x, [x.shape[0] or tf.shape(x)[0], -1, channel_count])

    def rms_norm(self, x: tf.Tensor) -> tf.Tensor:
        return apply_rms_norm(x)

    def relu(self, x: tf.Tensor) -> tf.Tensor:
        return tf.nn.relu(x)

    def add(self, x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
        return x + y

    def delay(self, x: tf.Tensor, frame_count: int) -> tf.Tensor:
        return tf.slice(tf.pad(x, [[0, 0], [frame_count, 0], [0, 0]]), [0, 0, 0], tf.shape(x))

    def _apply_layer(
        self,
        x: tf.Tensor,
        name: str,
        channel_count: int,
        kernel_size: int,
        dilation: int,
        initializer_scale: float,
        dtype_policy: str,
    ) -> tf.Tensor:
        if name not in self._layers:
            self._layers[name] = CausalConv(
                channel_count,
                kernel_size,
                padding="causal",
                dilation_rate=dilation,
                kernel_initializer=keras.initializers.VarianceScaling(initializer_scale),
                dtype=dtype_policy,
            )
        return self._layers[name](x)


class FrozenOps(TrainableOps):
    """`Ops` whose weights are the constants in `arrays`. Gradients flow only to the inputs."""

    def __init__(self, arrays: Arrays, precision: str) -> None:
        super().__init__(precision)
        self._get_constant = cache(lambda name, dtype: tf.constant(arrays[name], dtype))

    def _apply_layer(
        self,
        x: tf.Tensor,
        name: str,
        channel_count: int,
        kernel_size: int,
        dilation: int,
        initializer_scale: float,
        dtype_policy: str,
    ) -> tf.Tensor:
        dtype = dtype_policy.removeprefix("mixed_")
        kernel = self._get_constant(f"{name}/kernel", dtype)
        bias = self._get_constant(f"{name}/bias", dtype)
        return apply_causal_convolution(tf.cast(x, dtype), kernel, bias, dilation)


class Model:
    """A trainable `Network`. After the first call, `model.layers.variables` holds its weights."""

    def __init__(self, network: Network, precision: str) -> None:
        self.network = network
        self.layers = TrainableOps(precision)

    def __call__(self, frames: tf.Tensor, ops: Any = None) -> list[tf.Tensor]:
        """Run the network and compensate for its lookahead.

        Args:
            frames: (batch, frames, input_size).
            ops: The `Ops` to use instead of `self.layers`, such as a wrapper around them or `FrozenOps`.

        Returns:
            The network's outputs, each (batch, frames, channels) and aligned with the input frames.
        """
        return self.predict_variants(frames, [self.network], ops)[0]

    def predict_variants(
        self, frames: tf.Tensor, networks: Sequence[Network], ops: Any = None
    ) -> list[list[tf.Tensor]]:
        """Return the result of a call for each of `networks`. Their trunk is that of `self.network`, and runs once."""
        ops = ops or self.layers
        frames = tf.convert_to_tensor(frames, tf.float32)
        frame_count = frames.shape[1] or tf.shape(frames)[1]
        lookahead_frames = max(network.lookahead_frames for network in networks)
        stride_padding = -(frame_count + lookahead_frames) % self.network.stride
        padded = tf.pad(frames, [[0, 0], [0, lookahead_frames + stride_padding], [0, 0]])
        hidden = self.network.build_trunk(ops, padded)
        # The gradient of `tf.slice` is much faster than that of indexing.
        return [
            [
                tf.slice(x, [0, network.lookahead_frames, 0], [-1, frame_count, -1])
                for x in network.build_output(ops, hidden)
            ]
            for network in networks
        ]
