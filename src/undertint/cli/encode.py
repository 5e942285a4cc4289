"""Hide text and files in a picture.

examples:
  undertint encode holiday.jpg -t "meet at noon" -o out.jpg
  undertint encode holiday.jpg map.png notes.txt --fit -o out.jpg
  undertint encode holiday.jpg report.pdf --survive file -o out.png
  tar cz letters | undertint encode scan.png - --method lsb -o out.png
"""

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from undertint.cli import arguments, console, prompts
from undertint.errors import InputError

if TYPE_CHECKING:
    from undertint import Secret, Stego

SURVIVES = {
    "edit": "crops, screenshots and edits, and then a messenger",
    "messenger": "a messenger: shrinking to 1024 px or more, JPEG 70 or better",
    "file": "nothing: send it unchanged, as a file or document",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cover", type=Path, metavar="COVER", help="the picture to hide in")
    parser.add_argument("secrets", nargs="*", metavar="SECRET", help="a file to hide, or - for standard input")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help="the picture to write; its suffix is its format"
    )
    arguments.add_hiding(parser)
    arguments.add_model(parser)
    parser.add_argument("--force", action="store_true", help="replace OUT if it exists")
    console.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from undertint.api.keys import keyring

    # First of all, so that Argon2id runs while the rest loads; unless the passphrase file could drain a piped secret.
    keys = keyring(None if args.no_encryption or "-" in args.secrets else prompts.given(args.passphrase_file))

    from undertint.api.choices import Choices
    from undertint.api.encode import hide
    from undertint.api.stego import check_output
    from undertint.imaging import reading, writing
    from undertint.payload.secrets import gather

    # Everything that can be refused is refused before anybody types a passphrase.
    if not args.text and not args.secrets:
        raise InputError('there is nothing to hide.\nName a file after the cover, or add -t "some text"')
    choices = Choices(**arguments.setting(args), format=writing.format_of(args.output), device=args.device)
    inputs = [args.cover, *map(Path, args.secrets), *filter(None, [args.passphrase_file])]
    check_output(args.output, args.force, inputs)
    cover = reading.load(args.cover)
    choices.options(cover)
    secrets = gather([*args.text, *_files(args.secrets)])
    if keys.published and not args.no_encryption:
        keys = keyring(prompts.for_hiding(args.passphrase_file))

    with console.progress_bar() as progress:
        stego = hide(cover, secrets, keys, choices, fit=args.fit, progress=progress)
    stego.save(args.output, args.force)
    if args.json:
        console.print_json({"output": args.output, **stego.summary()})
    else:
        _show(stego, args.output)
    return 0


def _files(names: list[str]) -> list[Path | str | bytes]:
    if names.count("-") > 1:
        raise InputError("standard input (-) can be read only once")
    if missing := [name for name in names if name != "-" and not os.path.lexists(name)]:
        raise InputError(f"there is no file {missing[0]}.\nCheck its name, or put -t before a text")
    return [_standard_input() if name == "-" else Path(name) for name in names]


def _standard_input() -> str | bytes:
    """Plain text stays a text, so that the receiver's terminal shows it. The bytes are the same either way."""
    from undertint.payload.limits import MAX_BYTES

    data = sys.stdin.buffer.read(MAX_BYTES + 1)
    return data.decode() if console.is_plain_text(data) else data


def _show(stego: "Stego", output: Path) -> None:
    from undertint.payload.limits import human_size

    rows: list[tuple[str, Any]] = [
        ("wrote", f"{output} ({human_size(len(stego.data))}, {stego.method})"),
        ("used", f"{human_size(stego.used)} of {human_size(stego.capacity)}"),
        ("quality", f"PSNR {stego.psnr:.1f} dB, SSIM {stego.ssim:.4f}"),
        ("survives", SURVIVES[stego.survives]),
    ]
    rows += [("SHA-256", f"{secret.sha256}  {label(secret)}") for secret in stego.secrets]
    rows += [("reduced", loss) for loss in stego.losses]
    rows += [("note", note) for note in stego.notes]
    console.print_table(rows)


def label(secret: "Secret") -> str:
    return (secret.name or secret.kind) + (" (a reduced copy)" if secret.reduced else "")
