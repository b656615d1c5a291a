"""Trained networks as data, and the `.npz` format of networks, voices and checkpoints."""

import hashlib
import json
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ppgvc.config.schema import Settings
from ppgvc.config.validation import apply_overrides, flatten_settings
from ppgvc.errors import InputError, format_error_reason
from ppgvc.storage.metadata import (
    NET1,
    NETWORK_KINDS,
    CheckpointMetadata,
    JsonObject,
    Metadata,
    Net1Metadata,
    NetworkKind,
)
from ppgvc.system.files import write_atomically

FORMAT_VERSION = max(kind.format_version for kind in NETWORK_KINDS.values())
MAX_UNPACKED_BYTES = 4 << 30
MAX_COMPRESSION_RATIO = 20  # weights hardly compress, so an archive with a higher ratio holds something else
HEADER_ALLOWANCE_BYTES = 1 << 20
OPTIMIZER_STATE_PREFIX = "optimiser/"

type Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class StoredNetwork[M: Metadata]:
    """One network of an archive. `checkpoint` is set only if `arrays` is the state of a training run."""

    kind: NetworkKind[M]
    settings: Settings
    metadata: M
    arrays: Arrays
    checkpoint: CheckpointMetadata | None = None

    @property
    def structure(self) -> dict[str, Any]:
        """The settings that the weights depend on, by dotted key."""
        return get_structure(self.kind, self.settings)

    @cached_property
    def digest(self) -> str:
        """A hash of the arrays' names and bytes."""
        digest = hashlib.sha256()
        for name in sorted(self.arrays):
            digest.update(name.encode())
            digest.update(self.arrays[name].tobytes())
        return digest.hexdigest()[:16]

    def to_float16(self) -> StoredNetwork[M]:
        """Return a copy with float16 arrays, as finished networks are stored."""
        return replace(self, arrays={name: array.astype(np.float16) for name, array in self.arrays.items()})


class NetworkSet:
    """Stored networks indexed by kind. A later network replaces an earlier one of the same kind."""

    def __init__(self, *networks: StoredNetwork[Any]) -> None:
        self._networks = {network.kind: network for network in networks}

    def __getitem__[M: Metadata](self, kind: NetworkKind[M]) -> StoredNetwork[M]:
        return self._networks[kind]

    def __contains__(self, kind: NetworkKind[Any]) -> bool:
        return kind in self._networks

    def __iter__(self) -> Iterator[StoredNetwork[Any]]:
        return iter(self._networks.values())

    def __len__(self) -> int:
        return len(self._networks)

    def get[M: Metadata](self, kind: NetworkKind[M]) -> StoredNetwork[M] | None:
        return self._networks.get(kind)


def get_embedding_space(net1: StoredNetwork[Net1Metadata]) -> str:
    """Return the identifier of the embedding of `net1`. Networks with the same one can be chained."""
    return net1.metadata.replaces or net1.digest


def get_structure(kind: NetworkKind[Any], settings: Settings) -> dict[str, Any]:
    """Return the values in `settings` that a network of `kind` depends on, by dotted key."""
    return {key: value for key, value in flatten_settings(settings).items() if key.startswith(kind.settings_prefixes)}


def find_structure_difference(
    network: StoredNetwork[Any], settings: Settings, ignored_suffixes: tuple[str, ...] = ()
) -> str | None:
    """Describe the first structural setting in which `settings` differs from `network`, if there is one."""
    stored_structure = network.structure
    for key, value in get_structure(network.kind, settings).items():
        if stored_structure[key] != value and not key.endswith(ignored_suffixes):
            return f"{key} was {stored_structure[key]}, and is now {value}"
    return None


def get_weight(arrays: Mapping[str, np.ndarray], name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Return `arrays[name]` as float32. A missing or misshapen array is an error, never a random start."""
    if name not in arrays:
        raise InputError(f"the weights lack '{name}'")
    if arrays[name].shape != shape:
        raise InputError(f"'{name}' has shape {arrays[name].shape}, but the settings need {shape}")
    return arrays[name].astype(np.float32, copy=False)


def remove_optimizer_state(arrays: Arrays) -> Arrays:
    """Return only the weights among a checkpoint's `arrays`."""
    return {name: array for name, array in arrays.items() if not name.startswith(OPTIMIZER_STATE_PREFIX)}


def get_layer(
    arrays: Arrays, name: str, kernel_size: int, input_size: int, output_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return a layer's kernel as a float32 matrix of (kernel_size * input_size, output_size), and its bias."""
    kernel = get_weight(arrays, f"{name}/kernel", (kernel_size, input_size, output_size))
    bias = get_weight(arrays, f"{name}/bias", (output_size,))
    if not (np.isfinite(kernel).all() and np.isfinite(bias).all()):
        raise InputError(f"layer '{name}' has weights that are not finite")
    return kernel.reshape(-1, output_size), bias


def save_networks(path: Path, *networks: StoredNetwork[Any], private: bool = False) -> None:
    """Write `networks` to one archive, atomically and durably, in the oldest format that can hold them."""
    entries = {network.kind.name: _make_header_entry(network) for network in networks}
    format_version = max(map(_get_format_version, networks))
    header = json.dumps({"format": format_version, "parts": entries}).encode()
    members: dict[str, Any] = {"header": np.frombuffer(header, np.uint8)}
    for network in networks:
        members |= {f"{network.kind.name}/{name}": array for name, array in network.arrays.items()}
    with write_atomically(path, durable=True, private=private) as temporary_path, temporary_path.open("wb") as file:
        np.savez(file, **members)


def load_networks(path: Path, *required_kinds: NetworkKind[Any]) -> NetworkSet:
    """Read an archive without unpickling anything.

    Raises:
        InputError: The file is unreadable, damaged, of a newer format, or lacks one of `required_kinds`.
    """
    try:
        networks = _parse_members(_read_members(path))
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {format_error_reason(error)}") from None
    except Exception as error:  # zipfile, zlib, json and NumPy each raise their own types for malformed bytes
        raise InputError(f"{path}: damaged, or not a ppgvc file ({format_error_reason(error)})") from None
    for kind in required_kinds:
        if kind not in networks:
            raise InputError(f"{path}: holds no {kind.name}")
    return networks


def _get_format_version(network: StoredNetwork[Any]) -> int:
    if network.kind == NET1 and (network.settings.net1.file_delay_ms or network.metadata.replaces):
        return 2
    return network.kind.format_version


def _make_header_entry(network: StoredNetwork[Any]) -> dict[str, Any]:
    info = network.metadata.to_json()
    if network.checkpoint:
        info["run"] = network.checkpoint.to_json()
    # Readers of format 1 refuse this key.
    settings = {key: value for key, value in network.structure.items() if (key, value) != ("net1.file_delay_ms", 0)}
    return {"settings": settings, "info": info}


def _parse_header_entry(kind: NetworkKind[Any], entry: JsonObject) -> StoredNetwork[Any]:
    info = entry["info"]
    settings = apply_overrides(Settings(), entry["settings"])
    checkpoint = CheckpointMetadata.from_json(info["run"]) if "run" in info else None
    return StoredNetwork(kind, settings, kind.metadata_type.from_json(info), {}, checkpoint)


def _read_members(path: Path) -> Arrays:
    with zipfile.ZipFile(path) as archive:
        max_bytes = min(MAX_UNPACKED_BYTES, MAX_COMPRESSION_RATIO * path.stat().st_size + HEADER_ALLOWANCE_BYTES)
        if sum(member.file_size for member in archive.infolist()) > max_bytes:
            raise InputError(
                f"unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB, or {MAX_COMPRESSION_RATIO} times its size"
            )
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
            for name in archive.namelist()
        }


def _parse_members(members: Arrays) -> NetworkSet:
    header = json.loads(members.pop("header").tobytes())
    if header["format"] > FORMAT_VERSION:
        raise InputError(f"has format {header['format']}, and this ppgvc reads up to {FORMAT_VERSION}: upgrade it")
    networks = {name: _parse_header_entry(NETWORK_KINDS[name], entry) for name, entry in header["parts"].items()}
    for member_name, array in members.items():
        if array.dtype.kind != "f":
            raise InputError(f"damaged: {member_name[:60]!r} does not hold real numbers")
        kind_name, _, array_name = member_name.partition("/")
        networks[kind_name].arrays[array_name] = array
    return NetworkSet(*networks.values())
