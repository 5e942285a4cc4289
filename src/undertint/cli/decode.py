"""Reveal what a picture hides.

Text goes to the terminal, and files into a new folder named after the picture.

examples:
  undertint decode received.jpg
  undertint decode received.png -o report.pdf
  undertint decode received.png -o - | tar xz
"""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from undertint.cli import arguments, console, prompts
from undertint.cli.encode import label
from undertint.errors import InputError, NothingFound

if TYPE_CHECKING:
    from undertint import Revealed, Secret
    from undertint.envelope.keys import Keyring
    from undertint.imaging.picture import Picture


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("stego", type=Path, metavar="STEGO", help="the picture that you received")
    parser.add_argument(
        "-o",
        "--output",
        metavar="PATH",
        help="a file for one secret, a folder for several, or - for one secret's exact bytes on standard output",
    )
    arguments.add_passphrase(parser)
    arguments.add_model(parser)
    parser.add_argument("--force", action="store_true", help="replace files that exist")
    console.add_json(parser)


def run(args: argparse.Namespace) -> int:
    if args.output == "-" and args.json:
        raise InputError("-o - and --json both need standard output: drop one of them")
    from undertint.api.keys import keyring

    keys = keyring(prompts.given(args.passphrase_file))  # first of all: Argon2id runs while the rest loads
    if args.output not in (None, "-") and not Path(args.output).is_dir():
        _check_target(Path(args.output), args)
    revealed = _open_without_passphrase(args, keys) if keys.published else _open(args.stego, args, keys)

    paths: list[Path | None] = [None] * len(revealed.secrets)
    if args.output == "-":
        _write_out(revealed)
    else:
        paths = _save(revealed, args)
    if args.json:
        result = revealed.summary()
        for entry, secret, path in zip(result["secrets"], revealed.secrets, paths, strict=True):
            entry |= {"path": path} if path else {"text": secret.value}
        console.print_json(result)
    else:
        _show(revealed, paths, with_text=args.output is None)
    return 0


def _open(picture: "Path | Picture", args: argparse.Namespace, keys: "Keyring") -> "Revealed":
    from undertint.api.decode import decode_with

    with console.progress_bar() as progress:
        return decode_with(keys, picture, args.model, args.device, progress)


def _open_without_passphrase(args: argparse.Namespace, published: "Keyring") -> "Revealed":
    from undertint.api.choices import reading_options
    from undertint.api.decode import reveal
    from undertint.api.keys import keyring
    from undertint.imaging.reading import load

    picture = load(args.stego)
    if prompts.at_terminal():
        # Only the quick readings: nobody should sit through a search to get to a prompt.
        revealed = reveal(picture, published, reading_options(args.model, args.device), search=False)
        return revealed or _open(picture, args, keyring(prompts.for_revealing()))
    try:
        return _open(picture, args, published)
    except NothingFound:
        raise InputError(
            f"nothing in {picture.name} opens without a passphrase, and there is no terminal to ask for one.\n"
            + prompts.SOURCES
        ) from None


def _write_out(revealed: "Revealed") -> None:
    if len(revealed.secrets) > 1:
        raise InputError(f"the picture holds {len(revealed.secrets)} secrets, and -o - writes one.\nUse -o FOLDER")
    console.write_bytes(revealed.data)


def _save(revealed: "Revealed", args: argparse.Namespace) -> list[Path | None]:
    """Where each secret went: None for a text that goes to the terminal."""
    from undertint.payload import saving

    if args.output is not None:
        _check_folder(Path(args.output), revealed.secrets, args)
        return [*revealed.save(args.output, args.force)]
    secrets = [secret for secret in revealed.secrets if secret.kind != "text"]
    if not secrets:
        return [None] * len(revealed.secrets)
    folder = Path(saving.safe_name(args.stego.stem) + ("" if args.stego.suffix else "-secrets"))
    if os.path.lexists(folder) and not args.force:
        raise InputError(f"{folder} exists already.\nChoose another place with -o, or write into it with --force")
    _check_folder(folder, secrets, args)
    saved = iter(saving.save_all(secrets, folder, args.force))
    return [None if secret.kind == "text" else next(saved) for secret in revealed.secrets]


def _check_folder(folder: Path, secrets: list["Secret"], args: argparse.Namespace) -> None:
    from undertint.payload import saving

    if folder.is_dir():
        for name in saving.file_names(secrets):
            _check_target(folder / name, args)


def _check_target(path: Path, args: argparse.Namespace) -> None:
    from undertint.api.stego import check_output

    check_output(path, args.force, filter(None, [args.stego, args.passphrase_file]))


def _show(revealed: "Revealed", paths: list[Path | None], with_text: bool) -> None:
    """Only the secret's text goes to standard output."""
    if not revealed.authenticated:
        console.note("warning: this picture has no passphrase, so anyone could have written what it holds")
    for secret, path in zip(revealed.secrets, paths, strict=True):
        if with_text and path is None:
            console.write_text(secret.value if paths.count(None) == 1 else secret.value.removesuffix("\n") + "\n")
        elif path is not None:
            console.note(f"saved    {console.safe_line(path)}")
        console.note(f"SHA-256  {secret.sha256}  {console.safe_line(label(secret))}")
    how = [revealed.method, revealed.found, None if revealed.margin is None else f"margin {revealed.margin:.0%}"]
    console.note("read     " + ", ".join(filter(None, how)))
