"""Open a page in your browser to hide, try, reveal and inspect.

examples:
  undertint serve
  undertint serve --port 8000 --no-browser
"""

import argparse
import contextlib
import threading

from undertint.cli.extras import needing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=0, metavar="N", help="listen on this port (default: any free one)")
    parser.add_argument("--no-browser", action="store_true", help="only print the page's address")


def run(args: argparse.Namespace) -> int:
    import webbrowser

    with needing("web", "the page"):
        from undertint.web import server

    with server.listen(args.port) as listener, contextlib.suppress(KeyboardInterrupt):
        page = server.create_server()
        address = server.address(listener)
        print(f"undertint is at {address}\nKeep this window open while you use it. Ctrl+C stops it.", flush=True)
        if not args.no_browser:
            # Some browsers' launchers return only when the browser closes.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        page.run([listener])
    return 0
