import numpy as np
import pytest

from ppgvc.config.schema import Shape
from ppgvc.networks.architecture import Network

WIDTH = 16
HIDDEN_SIZE = 24
BLOCK_COUNT = 5

NETWORKS = {
    "no-lookahead": Network(Shape(WIDTH, BLOCK_COUNT, step_ms=10, lookahead_ms=0), 10, 6, 7),
    "stride-2-classifier": Network(Shape(WIDTH, BLOCK_COUNT, step_ms=20, lookahead_ms=40), 10, 6, 7, class_count=3),
    "refined": Network(Shape(WIDTH, BLOCK_COUNT, step_ms=20, lookahead_ms=40), 10, 6, 7, 3, refinement_ms=120),
    "stride-4": Network(Shape(WIDTH, BLOCK_COUNT, step_ms=20, lookahead_ms=20), 5, 6, 7),
}


@pytest.fixture(params=NETWORKS)
def network(request):
    return NETWORKS[request.param]


@pytest.fixture
def weights(network):
    """Return random weights for `network`, under the names and shapes that stored files use."""
    kernel_shapes = {
        "stem": (3, network.input_size * network.stride, WIDTH),
        "output": (1, WIDTH, network.output_size * network.stride),
        "classifier": (1, network.output_size, network.class_count),
    }
    for name in [*(f"block{index}" for index in range(BLOCK_COUNT)), "refinement"]:
        kernel_shapes[f"{name}/mix"] = (3, WIDTH, HIDDEN_SIZE)
        kernel_shapes[f"{name}/out"] = (1, HIDDEN_SIZE, WIDTH)
    rng = np.random.default_rng(0)
    arrays = {}
    for name, shape in kernel_shapes.items():
        arrays[f"{name}/kernel"] = rng.normal(0, 0.2, shape).astype(np.float32)
        arrays[f"{name}/bias"] = rng.normal(0, 0.2, shape[-1]).astype(np.float32)
    return arrays


@pytest.fixture
def frames(network):
    return np.random.default_rng(1).normal(size=(77, network.input_size)).astype(np.float32)
