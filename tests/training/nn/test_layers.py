from dataclasses import replace

import numpy as np

from ppgvc.config.schema import Shape
from ppgvc.networks.architecture import Network
from ppgvc.networks.session import OnnxNetwork
from ppgvc.training.nn.layers import Model


def test_variants_with_a_shared_trunk_match_their_inference_graphs():
    live_network = Network(Shape(16, 2, step_ms=20, lookahead_ms=40), 10, 6, 7, class_count=3)
    networks = [live_network, replace(live_network, refinement_ms=80)]
    frames = np.random.default_rng(0).normal(size=(45, 6)).astype(np.float32)
    model = Model(live_network, "float32")
    variants = model.predict_variants(frames[None], networks)
    weights = {name: variable.numpy() for name, variable in model.layers.variables.items()}
    for network, outputs in zip(networks, variants, strict=True):
        for output, expected in zip(outputs, OnnxNetwork(network, weights).run(frames), strict=True):
            np.testing.assert_allclose(output[0], expected, atol=1e-4)
