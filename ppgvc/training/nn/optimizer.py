"""Muon for the hidden kernels and Adam for all other weights.

`keras.optimizers.Muon` is not used, because checkpoints need stable names for the optimizer state, and a cluster needs
that state colocated with each variable in a TF1 graph.
"""

import math

from ppgvc.networks.architecture import REFINEMENT_BLOCK_NAME
from ppgvc.storage.archive import OPTIMIZER_STATE_PREFIX, Arrays
from ppgvc.training.backend import tf, v1
from ppgvc.training.nn.layers import Variables

# These are Keller Jordan's coefficients for the quintic iteration.
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)
NEWTON_SCHULZ_ITERATIONS = 5
MUON_LAYER_PREFIXES = ("stem", "block", REFINEMENT_BLOCK_NAME)
# Muon's update is scaled to the typical RMS of Adam's, so that one learning rate serves both.
MUON_UPDATE_RMS = 0.2
ADAM_MAX_BETA1 = 0.9
ADAM_BETA2 = 0.99
ADAM_EPSILON = 1e-8

INITIAL_LEARNING_RATE_SCALE = 0.05
WARMUP_FRACTION = 0.02
DECAY_FRACTION = 0.6


def compute_learning_rate_scale(progress: tf.Tensor) -> tf.Tensor:
    """Return the warmup-stable-decay multiplier of the peak learning rate, for a stage's `progress` from 0 to 1."""
    warmup_scale = INITIAL_LEARNING_RATE_SCALE + progress / WARMUP_FRACTION
    decay_scale = (1 - progress) / DECAY_FRACTION
    return tf.clip_by_value(tf.minimum(warmup_scale, decay_scale), 0.0, 1.0)


def orthogonalize_matrix(matrix: tf.Tensor, precision: str) -> tf.Tensor:
    """Return the float32 matrix with the singular vectors of `matrix` and singular values near 1."""
    is_wide = matrix.shape[0] < matrix.shape[1]
    estimate = tf.cast(matrix * tf.math.rsqrt(2 * tf.nn.l2_loss(matrix) + 1e-20), precision)
    linear, cubic, quintic = NEWTON_SCHULZ_COEFFICIENTS
    identity = tf.eye(min(matrix.shape), dtype=precision)
    for _ in range(NEWTON_SCHULZ_ITERATIONS):
        gram = tf.matmul(estimate, estimate, transpose_a=not is_wide, transpose_b=is_wide)
        factor = linear * identity + cubic * gram + quintic * (gram @ gram)
        estimate = factor @ estimate if is_wide else estimate @ factor
    return tf.cast(estimate, tf.float32)


def has_optimizer_state(arrays: Arrays, optimizer_name: str, weight_name: str) -> bool:
    """Return whether the named optimizer was training `weight_name` in the checkpoint that holds `arrays`."""
    return _get_state_key(optimizer_name, f"{weight_name}/mean") in arrays


class Optimizer:
    """Updates `variables`. `state` holds the slot variables, under stored names that include `name`."""

    def __init__(self, name: str, variables: Variables, precision: str) -> None:
        self._name = name
        self._variables = variables
        self._precision = precision
        self.state: Variables = {}

    def apply_gradients(
        self, gradients: list[tf.Tensor], learning_rate: tf.Tensor, weight_decay: float, momentum: float = 0.95
    ) -> tf.Operation:
        """Return the op that applies one gradient to each variable, in order. Only Muon applies `weight_decay`."""
        step_count = self._get_slot("count", ()).assign_add(1.0)
        beta1 = min(momentum, ADAM_MAX_BETA1)
        updates = []
        for (name, variable), gradient in zip(self._variables.items(), gradients, strict=True):
            with v1.colocate_with(variable):
                if name.startswith(MUON_LAYER_PREFIXES) and name.endswith("kernel"):
                    updates.append(self._apply_muon(name, gradient, learning_rate, weight_decay, momentum))
                else:
                    updates.append(self._apply_adam(name, gradient, learning_rate, step_count, beta1))
        return tf.group(updates)

    def _apply_muon(
        self, name: str, gradient: tf.Tensor, learning_rate: tf.Tensor, weight_decay: float, momentum: float
    ) -> tf.Tensor:
        variable = self._variables[name]
        velocity = self._get_slot(f"{name}/mean", variable.shape)
        updated_velocity = velocity.assign(momentum * velocity + gradient)
        nesterov_matrix = tf.reshape(gradient + momentum * updated_velocity, [-1, variable.shape[-1]])
        update = tf.reshape(orthogonalize_matrix(nesterov_matrix, self._precision), variable.shape)
        update_scale = MUON_UPDATE_RMS * math.sqrt(max(nesterov_matrix.shape))
        return variable.assign(variable * (1 - learning_rate * weight_decay) - (learning_rate * update_scale) * update)

    def _apply_adam(
        self, name: str, gradient: tf.Tensor, learning_rate: tf.Tensor, step_count: tf.Tensor, beta1: float
    ) -> tf.Operation:
        variable = self._variables[name]
        return tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._get_slot(f"{name}/mean", variable.shape).handle,
            v=self._get_slot(f"{name}/square", variable.shape).handle,
            beta1_power=beta1**step_count,
            beta2_power=ADAM_BETA2**step_count,
            lr=learning_rate,
            beta1=beta1,
            beta2=ADAM_BETA2,
            epsilon=ADAM_EPSILON,
            grad=gradient,
        )

    def _get_slot(self, slot_name: str, shape: tf.TensorShape) -> tf.Variable:
        """Return a state variable, which is created with zeros at its first use."""
        key = _get_state_key(self._name, slot_name)
        if key not in self.state:
            with tf.control_dependencies(None):
                self.state[key] = tf.Variable(tf.zeros(shape), trainable=False)
        return self.state[key]


def _get_state_key(optimizer_name: str, slot_name: str) -> str:
    return f"{OPTIMIZER_STATE_PREFIX}{optimizer_name}/{slot_name}"
