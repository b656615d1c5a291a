from dataclasses import replace

import numpy as np

from ppgvc.storage.metadata import NET1, NET2
from ppgvc.voices.reference import Reference
from ppgvc.voices.reference_analysis import analyze_reference, compute_reference_frames


def test_hidden_layer_is_computed_with_embedding_gain_of_conversion(voice, clip):
    analysis = analyze_reference(voice.networks, Reference([clip, clip], voice.rate), voice.grid, "net1")
    net2 = voice.networks[NET2]

    def compute_hidden(embedding_gain, embedding):
        network = replace(net2, metadata=replace(net2.metadata, embedding_gain=embedding_gain))
        return compute_reference_frames(analysis._replace(embedding=embedding), network, voice.networks[NET1]).hidden

    amplified = compute_hidden(2.0, analysis.embedding)
    np.testing.assert_array_equal(amplified, compute_hidden(1.0, 2 * analysis.embedding))
    assert not np.allclose(amplified, compute_hidden(1.0, analysis.embedding), atol=0.1)
