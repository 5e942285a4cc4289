"""Encode, decode or analyze many pictures, on every core or on a Dask cluster.

Each picture gives one line of JSON. Run the same command again to resume.

examples:
  undertint batch encode photos/ -t "Property of Ada" -o marked/
  undertint batch encode manifest.csv -o marked/ --report report.csv
  undertint batch decode received/ -o secrets/
  undertint batch analyze photos/ --report findings.jsonl --scheduler tcp://127.0.0.1:8786
"""

import argparse
import sys
import warnings
from pathlib import Path
from typing import Any

from undertint.cli import arguments, console, prompts

_OPERATIONS = {
    "encode": "Hide secrets in each cover.",
    "decode": "Write each picture's secrets into a folder of its name.",
    "analyze": "Look for signs of hidden data in each picture.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    operations = parser.add_subparsers(dest="operation", required=True, metavar="OPERATION")
    for name, summary in _OPERATIONS.items():
        examples = [line for line in str(__doc__).splitlines() if f"batch {name}" in line]
        command = operations.add_parser(
            name, help=summary, description=summary, epilog="\n".join(["examples:", *examples])
        )
        command.add_argument("sources", type=Path, nargs="+", metavar="SOURCE", help="a folder, manifest or picture")
        if name == "encode":
            command.add_argument("--secret", type=Path, action="append", default=[], help="a file to hide in each")
            arguments.add_hiding(command)
            command.add_argument("--format", help="of the outputs (default: each cover's)")
        if name == "decode":
            arguments.add_key(command)
        if name != "analyze":
            command.add_argument("-o", "--output", type=Path, metavar="FOLDER", help="where the results go")
            arguments.add_model(command)
        command.add_argument("--report", type=Path, metavar="FILE", help="write the lines to a .csv or .jsonl file")
        command.add_argument("--workers", type=int, metavar="N", help="processes (default: one a core)")
        command.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
        command.add_argument("--force", action="store_true", help="do finished work again, and replace its results")
        command.add_argument(
            "--json", action="store_true", help="print the lines even with --report, and errors, as JSON"
        )


def run(args: argparse.Namespace) -> int:
    from undertint import batch

    # loky says this when it renews a process that was idle or grew large; no job is lost.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs")
    keywords: dict[str, Any] = {name: getattr(args, name) for name in ("force", "report", "workers", "scheduler")}
    if args.operation != "analyze":
        keywords |= {"output": args.output, "model": args.model, "device": args.device}
        keywords["passphrase"] = _passphrase(args)
    if args.operation == "encode":
        keywords |= arguments.setting(args) | {"format": args.format, "fit": args.fit}
        keywords |= {"secret_data": [*args.text, *args.secret] or None, "encryption": not args.no_encryption}

    def show(line: batch.Line) -> None:
        with console.above_the_bar():
            if args.report is None or args.json:
                console.print_json(line)
                sys.stdout.flush()
            elif line["status"] == "failed":
                console.note(f"{console.safe_line(line['picture'])}: {line['error']}")

    with console.progress_bar() as progress:
        tally = getattr(batch, args.operation)(args.sources, on_line=show, progress=progress, **keywords)
    console.note(f"{tally.done} done, {tally.skipped} finished earlier, {len(tally.failed)} failed")
    if args.operation == "decode" and keywords["passphrase"] is None and tally.done:
        console.note("warning: these pictures have no passphrase, so anyone could have written what they hold")
    return tally.status


def _passphrase(args: argparse.Namespace) -> str | None:
    if args.no_encryption:
        return None
    if args.operation == "encode":
        return prompts.for_hiding(args.passphrase_file)
    return prompts.given(args.passphrase_file) or prompts.for_revealing(f"{prompts.SOURCES}, or --no-encryption")
