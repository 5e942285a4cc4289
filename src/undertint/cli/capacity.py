"""Tell how many bytes a picture can hide.

That many random bytes fit; text and other data that compress can be longer.

examples:
  undertint capacity holiday.jpg
  undertint capacity holiday.jpg --survive edit --json
  undertint capacity scan.png --method adaptive --max-rate 0.4
"""

import argparse
from pathlib import Path

from undertint.cli import arguments, console


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("cover", type=Path, metavar="COVER", help="the picture to measure")
    arguments.add_setting(parser)
    parser.add_argument("--format", help="of the output: jpeg, png, webp, tiff or bmp (default: the cover's)")
    arguments.add_model(parser, device=False)
    console.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from undertint.api.choices import Choices
    from undertint.api.room import capacities
    from undertint.imaging.reading import load

    asked = Choices(**arguments.setting(args), format=args.format)
    cover = load(args.cover)
    with console.progress_bar() as progress:
        rows = capacities(cover, asked, others=not (args.method or args.survive), progress=progress)
    if args.json:
        console.print_json({**rows[0], "settings": rows})
    else:
        table = [(row["method"], row["survives"], row["format"], f"{row['capacity']:,}") for row in rows]
        width = max(len(cells[-1]) for cells in table)
        console.print_table(
            [(*row[:-1], row[-1].rjust(width)) for row in [("method", "survives", "format", "bytes"), *table]]
        )
    return 0
