from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ppgvc.config.loader import load_case
from ppgvc.config.resources import SHIPPED_DIRECTORY
from ppgvc.errors import InputError
from ppgvc.storage.archive import load_networks, save_networks
from ppgvc.storage.metadata import NET1, NET2
from ppgvc.storage.registry import (
    find_voice_path,
    get_network_path,
    list_shipped_voices,
    load_named_network,
    load_shipped_base,
    load_shipped_network,
    load_trained_or_shipped_network,
    load_voice_networks,
)


def test_shipped_weights_total_under_40_mb():
    assert sum(path.stat().st_size for path in SHIPPED_DIRECTORY.rglob("*.npz")) < 40e6


def test_shipped_weights_are_float16():
    networks = [network for path in SHIPPED_DIRECTORY.rglob("*.npz") for network in load_networks(path)]
    dtypes = {array.dtype for network in networks for array in network.arrays.values()}
    assert dtypes == {np.dtype(np.float16)}


def test_trained_voice_takes_precedence_over_shipped_voice():
    save_networks(Path("logdir/slt/voice.npz"), *load_voice_networks(load_case("bdl")))
    expected = load_networks(list_shipped_voices()["bdl"])[NET2]
    assert load_voice_networks(load_case("slt"))[NET2].digest == expected.digest


def test_trained_net1_takes_precedence_over_shipped_net1():
    case = load_case("mine")
    shipped = load_shipped_network(NET1)
    assert load_trained_or_shipped_network(case, NET1).digest == shipped.digest
    trained = replace(shipped, arrays={"stem/bias": np.ones(3)})
    save_networks(get_network_path(case, NET1), trained)
    assert load_trained_or_shipped_network(case, NET1).digest == trained.digest


def test_unknown_voice_error_lists_shipped_voices():
    with pytest.raises(InputError, match=r"no voice 'mine'.*bdl, .*slt"):
        find_voice_path(load_case("mine"))


def test_name_base_resolves_to_shipped_base():
    assert load_named_network(load_case("mine"), "base", NET2).digest == load_shipped_base().digest


def test_named_case_without_network_is_rejected():
    with pytest.raises(InputError, match="'typo' has no Net1"):
        load_named_network(load_case("mine"), "typo", NET1)
