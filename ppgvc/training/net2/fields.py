"""The layout of a Net2 batch.

A batch has the fields `speaker`, `inputs` and `mask`, and the target fields of its `SynthesisVariant`. With
`train2.sources`, it also holds an example of another speaker to convert: the same fields except `speaker`, prefixed
with `SOURCE_PREFIX`.

With `train2.cloning_crops` above 1, an example is that many crops of one speaker, stacked on a new first axis. It also
has `matched_inputs`, which are `inputs` with the embeddings moved toward those of a random speaker.
"""

from collections.abc import Mapping

from ppgvc.training.backend import tf
from ppgvc.training.data.queues import Batch

SOURCE_PREFIX = "source_"


def add_source_prefix[T](fields: Mapping[str, T]) -> dict[str, T]:
    """Rename the arrays or specs of an example as those of the cross-speaker example."""
    return {SOURCE_PREFIX + name: value for name, value in fields.items()}


def unstack_crops(batch: Batch) -> Batch:
    """Merge the first two axes of a batch of stacked crops, so that each crop is an example."""
    return {name: tf.reshape(tensor, [-1, *tensor.shape[2:]]) for name, tensor in batch.items()}


def select_source_batch(batch: Batch) -> Batch | None:
    """Return the cross-speaker fields without their prefix, plus the target `speaker`, or None if there are none."""
    fields = {name.removeprefix(SOURCE_PREFIX): batch[name] for name in batch if name.startswith(SOURCE_PREFIX)}
    return fields | {"speaker": batch["speaker"]} if fields else None
