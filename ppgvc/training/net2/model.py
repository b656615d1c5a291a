"""The trainable Net2, and its speaker conditioning for multi-speaker training."""

from dataclasses import dataclass

import numpy as np

from ppgvc.config.schema import Settings
from ppgvc.networks.architecture import define_net2, get_net2_grid
from ppgvc.storage.archive import StoredNetwork
from ppgvc.storage.metadata import NET1, Net1Metadata
from ppgvc.storage.registry import load_shipped_network
from ppgvc.training.backend import tf
from ppgvc.training.data.queues import Batch
from ppgvc.training.net2.cloning_fit import BaseOutput, CloningFit
from ppgvc.training.nn.layers import Model, TrainableOps
from ppgvc.voices.adaptation import SPEAKER_WEIGHT_PREFIX


class Net2(Model):
    """The generator: `(controls,) = Net2(settings, net1)(frames)`.

    `frames` is (batch, frames, network.input_size) and `controls` is (batch, frames, network.output_size). The input
    size depends on `net1`, which defaults to the shipped Net1.
    """

    def __init__(self, settings: Settings | None = None, net1: StoredNetwork[Net1Metadata] | None = None) -> None:
        settings = settings or Settings()
        super().__init__(define_net2(settings.net2, net1 or load_shipped_network(NET1)), settings.precision)


class BatchNet2(Net2):
    """A Net2 that reads training batches. With `train2.many_speakers`, it is conditioned on their speakers.

    `bias_weights`, (speakers, sets of biases), gives the share of each set in each speaker.
    """

    def __init__(self, settings: Settings, net1: StoredNetwork[Net1Metadata], bias_weights: np.ndarray) -> None:
        super().__init__(settings, net1)
        self._is_speaker_conditioned = settings.train2.many_speakers
        self._bias_weights = bias_weights.astype(np.float32)
        crop_count = settings.train2.cloning_crops
        self._cloning_fit = CloningFit(get_net2_grid(settings.net2, net1), net1, crop_count) if crop_count > 1 else None

    def predict_controls(self, batch: Batch) -> tf.Tensor:
        """Return (batch, frames, network.output_size) for the fields `inputs` and `speaker`."""
        if not self._is_speaker_conditioned:
            return self(batch["inputs"])[0]
        output = self._run_conditioned(batch["inputs"], batch["speaker"])
        if self._cloning_fit is None:
            return output.controls
        matched_output = self._run_conditioned(batch["matched_inputs"], batch["speaker"])
        return self._cloning_fit.adapt_controls(output, matched_output, batch)

    def _run_conditioned(self, inputs: tf.Tensor, speaker_indices: tf.Tensor) -> BaseOutput:
        ops = SpeakerConditionedOps(self.layers, tf.gather(self._bias_weights, speaker_indices))
        (controls,) = self(inputs, ops)
        return BaseOutput(controls, tf.cast(ops.head_input[:, self.network.lookahead_frames :], tf.float32))


@dataclass
class SpeakerConditionedOps:
    """`Ops` that add a per-speaker bias to each block's `mix` convolution and to each head.

    `voices.adaptation` folds a blend of these biases into the ordinary ones, so inference has no speaker input.

    Attributes:
        layers: The layers to wrap. They also own the bias tables.
        bias_weights: (batch, 1, sets of biases).
        head_input: The input of the latest head.
    """

    layers: TrainableOps
    bias_weights: tf.Tensor
    head_input: tf.Tensor = None

    def conv(self, x: tf.Tensor, name: str, channel_count: int, kernel_size: int = 1, dilation: int = 1) -> tf.Tensor:
        y = self.layers.conv(x, name, channel_count, kernel_size, dilation)
        return self._add_speaker_bias(y, name) if name.endswith("mix") else y

    def head(self, x: tf.Tensor, name: str, channel_count: int) -> tf.Tensor:
        self.head_input = x
        return self._add_speaker_bias(self.layers.head(x, name, channel_count), name)

    def reshape_frames(self, x: tf.Tensor, channel_count: int) -> tf.Tensor:
        return self.layers.reshape_frames(x, channel_count)

    def rms_norm(self, x: tf.Tensor) -> tf.Tensor:
        return self.layers.rms_norm(x)

    def relu(self, x: tf.Tensor) -> tf.Tensor:
        return self.layers.relu(x)

    def add(self, x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
        return self.layers.add(x, y)

    def _add_speaker_bias(self, y: tf.Tensor, name: str) -> tf.Tensor:
        bias = self.layers.head(self.bias_weights, SPEAKER_WEIGHT_PREFIX + name, y.shape[-1])
        return y + tf.cast(bias, y.dtype)
