"""The commands that make voices without training, and that manage voices and the cache."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ppgvc.cli.command import Command
from ppgvc.cli.options import add_setting_flag, add_voice_argument, collect_overrides, resolve_case, resolve_settings
from ppgvc.config.case import Case
from ppgvc.config.loader import find_case, load_case
from ppgvc.errors import InputError
from ppgvc.storage.cache_directory import delete_cache_entries, get_cache_directory, list_cache_entries
from ppgvc.voices import library
from ppgvc.voices.blending import BlendPart, blend_voices
from ppgvc.voices.cloning import clone_networks
from ppgvc.voices.files import get_voice_name
from ppgvc.voices.reference_analysis import MIN_SPEECH_SECONDS
from ppgvc.voices.removal import Removal, plan_removal, remove_voice
from ppgvc.voices.voice import load_voice


def _add_overwrite_flag(parser: ArgumentParser, subject: str = "a voice of the same name") -> None:
    parser.add_argument("--overwrite", action="store_true", help=f"replace {subject}")


def _add_new_voice_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the new voice's name")
    add_setting_flag(parser, "--description", "train2.description", metavar="TEXT", help="one line on how it sounds")
    _add_overwrite_flag(parser)


def _resolve_new_case(args: Namespace) -> Case:
    """Return the case of the NAME argument. A name in use is refused now, before any work."""
    case = load_case(args.name, collect_overrides(args))
    if not args.overwrite:
        library.require_no_voice(case)
    return case


def _add_clone_arguments(parser: ArgumentParser) -> None:
    _add_new_voice_arguments(parser)
    parser.add_argument(
        "references",
        nargs="+",
        type=Path,
        metavar="REFERENCE",
        help=f"files or directories with at least {MIN_SPEECH_SECONDS} s of one speaker",
    )
    add_setting_flag(
        parser, "--encoder", "convert.encoder", choices=("net1", "whisper"), help="reads the reference (default: net1)"
    )


def _run_clone(args: Namespace) -> int:
    case = _resolve_new_case(args)
    print(library.store_networks(clone_networks(args.references, case.settings), case, args.overwrite))
    return 0


def _add_blend_arguments(parser: ArgumentParser) -> None:
    _add_new_voice_arguments(parser)
    parser.add_argument("parts", nargs="+", metavar="VOICE=WEIGHT", help="names or files, as in slt=0.6 mine=0.4")


def _run_blend(args: Namespace) -> int:
    case = _resolve_new_case(args)
    parts = [_parse_blend_part(text, collect_overrides(args)) for text in args.parts]
    print(library.store_voice(blend_voices(parts, case.settings.train2.description), case, args.overwrite))
    return 0


def _parse_blend_part(text: str, overrides: Mapping[str, Any]) -> BlendPart:
    name, _, weight_text = text.rpartition("=")
    try:
        weight = float(weight_text if name else "")
    except ValueError:
        raise InputError(f"{text!r} is not of the form VOICE=WEIGHT, as in slt=0.6") from None
    return BlendPart(get_voice_name(name), load_voice(find_case(name, overrides)), weight)


def _add_voices_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print a JSON list")


def _run_voices(args: Namespace) -> int:
    descriptions = library.list_voices(resolve_settings(args))
    if args.json:
        print(json.dumps(descriptions))
        return 0
    for description in descriptions:
        print(_format_voice(description))
    return 0


def _format_voice(description: Mapping[str, Any]) -> str:
    """Format one entry of `list_voices` as a line, with its description and credits on further lines."""
    name = description["name"]
    if "error" in description:
        return f"{name}: {description['error']}"
    origin = description["origin"]
    if minutes := description["speech_minutes"]:
        origin += f" from {minutes:.1f} minutes" if minutes >= 1 else f" from {60 * minutes:.0f} s"
    locations = {"logdir": description["file"], "installed": f"installed in {description['file']}"}
    fields = [f"{description['rate'] // 1000} kHz", f"mean F0 {description['pitch_hz']} Hz", origin]
    fields.append(locations.get(description["source"], "shipped"))
    fields += [f"hides the {source} '{name}'" for source in description["hides"]]
    lines = [f"{name}: {', '.join(fields)}", description["description"], description["credits"]]
    return "\n    ".join(filter(None, lines))


def _add_install_arguments(parser: ArgumentParser) -> None:
    add_voice_argument(parser)
    parser.add_argument("--name", help="default: the voice's name, or its file's stem")
    _add_overwrite_flag(parser, "an installed voice of the same name")


def _run_install(args: Namespace) -> int:
    source_case = resolve_case(args)
    voice = load_voice(source_case)
    case = Case(args.name or get_voice_name(args.case), source_case.settings)
    print(library.install_voice(voice, case, args.overwrite))
    return 0


def _add_export_arguments(parser: ArgumentParser) -> None:
    add_voice_argument(parser)
    parser.add_argument("file", type=Path, metavar="FILE", help="the file to write, such as mine.npz")
    _add_overwrite_flag(parser, "an existing file")


def _run_export(args: Namespace) -> int:
    library.export_voice(resolve_case(args), args.file, args.overwrite)
    print(args.file)
    return 0


def _add_rename_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("new_name", metavar="NEW_NAME")


def _run_rename(args: Namespace) -> int:
    library.rename_voice(load_case(args.name, collect_overrides(args)), args.new_name)
    print(f"Renamed '{args.name}' to '{args.new_name}'.")
    return 0


def _add_remove_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("-y", "--yes", action="store_true", help="do not ask for confirmation")


def _run_remove(args: Namespace) -> int:
    case = load_case(args.name, collect_overrides(args))
    print(_format_removal(plan_removal(case)), flush=True)
    if not args.yes and not _ask_for_confirmation(f"Delete '{case.name}' with these files?"):
        raise InputError("nothing was deleted; answer y, or pass --yes")
    remove_voice(case)
    print(f"Removed '{case.name}'.")
    if case.directory.exists():
        print(f"The other files in {case.directory} were kept.")
    return 0


def _format_removal(removal: Removal) -> str:
    lines = list(map(str, removal.files))
    if entries := removal.cache_entries:
        size = _format_size(sum(entry.size_bytes for entry in entries))
        lines.append(f"{len(entries)} files of cached audio and features ({size})")
    return "\n".join(lines)


def _ask_for_confirmation(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return bool(sys.stdin) and sys.stdin.readline().strip().lower() in ("y", "yes")


def _add_cache_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="delete every entry; a running training continues")


def _run_cache(args: Namespace) -> int:
    settings = resolve_settings(args)
    directory = get_cache_directory(settings)
    entries = list_cache_entries(directory)
    if args.clear:
        print(f"{directory}: freed {_format_size(delete_cache_entries(entries))}")
    else:
        size = _format_size(sum(entry.size_bytes for entry in entries))
        print(f"{directory}: {size} in {len(entries)} files; the limit is {settings.cache_gigabytes:g} GB")
    return 0


def _format_size(size_bytes: int) -> str:
    return f"{size_bytes / 1e6:,.1f} MB"


COMMANDS = [
    Command(
        "clone",
        "Make a voice from a few seconds of speech. Clone only a voice that you have the right to use.",
        _add_clone_arguments,
        _run_clone,
        extra=None,
    ),
    Command("blend", "Make a voice between others.", _add_blend_arguments, _run_blend, extra=None),
    Command("voices", "List the voices.", _add_voices_arguments, _run_voices, extra=None),
    Command("install", "Make a voice available in every directory.", _add_install_arguments, _run_install, extra=None),
    Command("export", "Write a voice to one file.", _add_export_arguments, _run_export, extra=None),
    Command("rename", "Rename a voice.", _add_rename_arguments, _run_rename, extra=None),
    Command("remove", "Delete a voice and the data kept for it.", _add_remove_arguments, _run_remove, extra=None),
    Command("cache", "Show or clear the cache of training data.", _add_cache_arguments, _run_cache, extra=None),
]
