"""Look for signs of hidden data in pictures.

examples:
  undertint analyze suspect.png
  undertint analyze *.png --json                   one line of JSON a picture
  undertint analyze suspect.png --extract found    write out what was found
  undertint analyze suspect.png --layout b1,rgb,lsb,xy --extract - | xxd | head
  undertint analyze suspect.png --heat-map heat.png --bit-planes planes
  undertint analyze out.png --cover holiday.png --difference difference.png

exit status: 0 analysed, whatever the verdict; 1 nothing to --extract; 2 a picture could not be analysed
"""

import argparse
import glob
import os
from pathlib import Path
from typing import TYPE_CHECKING

from undertint.cli import console
from undertint.errors import InputError, NothingFound

if TYPE_CHECKING:
    import numpy as np

    from undertint.analysis.finding import Finding
    from undertint.analysis.report import Report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", type=Path, metavar="IMAGE")
    parser.add_argument("--cover", type=Path, metavar="ORIGINAL", help="add PSNR, SSIM and MSE against this picture")
    parser.add_argument("--extract", metavar="FOLDER", help="write what was found here; - is standard output")
    parser.add_argument("--layout", help="extract these low bits whatever they hold, as in b1,rgb,lsb,xy")
    parser.add_argument("--bit-planes", type=Path, metavar="FOLDER", help="write the eight lowest bit planes here")
    parser.add_argument("--heat-map", type=Path, metavar="FILE", help="write a map of where low bits look replaced")
    parser.add_argument("--difference", type=Path, metavar="FILE", help="write the amplified difference from --cover")
    parser.add_argument("--force", action="store_true", help="overwrite existing files")
    console.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from undertint.api.analyze import analyze
    from undertint.imaging.reading import load

    args.images = [match for path in args.images for match in _expanded(path)]
    _check(args)
    cover = load(args.cover) if args.cover else None
    failed = extracted = False
    for path in args.images:
        try:
            report = analyze(path, cover)
            wanted = _to_extract(report, args)
            if args.extract == "-" and len(wanted) > 1:
                raise InputError(f"{len(wanted)} things were found, and - takes one. Give --extract a folder.")
            written = _write(_outputs(report, wanted, path.stem, args), args)
        except InputError as error:
            if len(args.images) == 1:
                raise
            console.print_error(error, args.json)
            failed = True
            continue
        extracted |= bool(wanted)
        if args.extract == "-":
            console.write_bytes(b"".join(finding.data for finding in wanted))
        elif args.json:
            console.print_json(report.as_dict() | {"path": path, "written": written})
        else:
            _show(report, path, written)
    if args.extract and not extracted and not failed:
        console.note("nothing to extract. --layout b1,rgb,lsb,xy writes out low bits whatever they hold.")
        return NothingFound.status
    return InputError.status if failed else 0


def _expanded(path: Path) -> list[Path]:
    """The shells of Windows leave wildcards to the program."""
    matches = [] if os.path.lexists(path) else sorted(glob.glob(str(path)))  # noqa: PTH207 (it may be absolute)
    return [*map(Path, matches)] or [path]


def _check(args: argparse.Namespace) -> None:
    if len(args.images) > 1 and (args.heat_map or args.difference or args.extract == "-"):
        raise InputError(f"--heat-map, --difference and --extract - take one picture, not {len(args.images)}")
    if args.difference and not args.cover:
        raise InputError("--difference needs the original: add --cover ORIGINAL")
    if args.layout and not args.extract:
        raise InputError("--layout says what to extract: add --extract FOLDER")
    if args.extract == "-" and args.json:
        raise InputError("--extract - and --json both need standard output. Give --extract a folder.")


def _to_extract(report: "Report", args: argparse.Namespace) -> list["Finding"]:
    if args.layout:
        return [report.low_bits(args.layout)]
    return list(report.findings) if args.extract else []


def _outputs(report: "Report", findings: list["Finding"], stem: str, args: argparse.Namespace) -> dict[Path, bytes]:
    outputs: dict[Path, bytes] = {}
    if args.extract != "-":
        outputs |= {Path(args.extract, f"{stem}-{finding.file_name}"): finding.data for finding in findings}
    pictures = [(args.heat_map, report.heat_map), (args.difference, report.difference)]
    outputs |= {path: _encoded(draw(), path) for path, draw in pictures if path}
    for bit in range(8 if args.bit_planes else 0):
        path = args.bit_planes / f"{stem}-bit{bit}.png"
        outputs[path] = _encoded(report.bit_plane(bit), path)
    return outputs


def _encoded(pixels: "np.ndarray", path: Path) -> bytes:
    from undertint.imaging import reading, writing

    return writing.write(pixels, reading.load(pixels), writing.format_of(path))


def _write(outputs: dict[Path, bytes], args: argparse.Namespace) -> list[Path]:
    """Write all of the files or, if one is in the way, none."""
    from undertint.api.stego import check_output
    from undertint.imaging import files

    folders = {Path(folder) for folder in (args.extract, args.bit_planes) if folder}
    for path in outputs:
        if path.parent.exists() or path.parent not in folders:
            check_output(path, args.force, filter(None, [*args.images, args.cover]))
    for path, data in outputs.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        files.write_new(path, data, force=args.force)
    return list(outputs)


def _show(report: "Report", path: Path, written: list[Path]) -> None:
    console.say(f"{console.safe_line(path)}: {report.verdict}")
    rows = []
    if (survey := report.detectors) and report.detectors_apply:
        rates = (
            f"RS {survey.rs:.1%}, sample pairs {survey.sample_pairs:.1%}, weighted stego {survey.weighted_stego:.1%}"
        )
        rows += [("detectors", f"{rates}, chi-square p = {survey.chi_square_p:.2f}")]
        rows += [("estimated rate", f"{survey.rate:.1%} of the samples")]
    for finding in report.findings:
        preview = f': "{finding.preview}"' if finding.preview else ""
        rows += [("ordinary" if finding.ordinary else "found", finding.description + preview)]
    if quality := report.quality:
        measures = f"PSNR {quality.psnr:.2f} dB, SSIM {quality.ssim:.5f}, MSE {quality.mse:.3g}"
        rows += [("against cover", f"{measures}, {report.changed:.2%} of the samples differ")]
    rows += [("cannot see", spot) for spot in report.blind_spots]
    rows += [("wrote", str(output)) for output in written]
    console.print_table([("", *row) for row in rows])
