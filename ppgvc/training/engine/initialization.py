"""Initial weights from a pretrained network or a checkpoint."""

from ppgvc.config.case import Case
from ppgvc.errors import InputError
from ppgvc.storage.archive import Arrays, StoredNetwork, find_structure_difference, get_weight
from ppgvc.storage.metadata import Metadata, NetworkKind
from ppgvc.storage.registry import load_named_network
from ppgvc.training.nn.layers import TRUNK_WEIGHT_PREFIXES, Variables

# A pretrained network may differ in these settings, because fine-tuning adapts to them quickly.
ADAPTABLE_SETTING_SUFFIXES = (".lookahead_ms", ".file_delay_ms", ".sample_rate")


def load_pretrained_network[M: Metadata](case: Case, name: str, kind: NetworkKind[M]) -> StoredNetwork[M]:
    """Load the network of the case or file `name`, to initialize the network of `case`.

    Raises:
        InputError: The network does not exist, or its structure differs from the settings of `case`.
    """
    network = load_named_network(case, name, kind)
    difference = find_structure_difference(network, case.settings, ADAPTABLE_SETTING_SUFFIXES)
    if difference:
        raise InputError(f"cannot start from the {kind.title} of '{name}': {difference}")
    return network


def match_initial_weights(initial_weights: Arrays, variables: Variables, pretrained_name: str | None) -> Arrays:
    """Return the values of the variables that a new run does not initialize randomly.

    With `pretrained_name`, `initial_weights` must cover the whole trunk. Heads and training-only layers may be missing.
    """
    required_variables = {
        name: variable
        for name, variable in variables.items()
        if name in initial_weights or (pretrained_name and name.startswith(TRUNK_WEIGHT_PREFIXES))
    }
    return match_weights_to_variables(initial_weights, required_variables, f"case '{pretrained_name}'")


def match_weights_to_variables(arrays: Arrays, variables: Variables, source_name: str) -> Arrays:
    """Return a float32 value for every variable.

    Raises:
        InputError: An array is missing or has the wrong shape. The message starts with `source_name`.
    """
    try:
        return {name: get_weight(arrays, name, tuple(variable.shape)) for name, variable in variables.items()}
    except InputError as error:
        raise InputError(f"{source_name}: {error}") from None
