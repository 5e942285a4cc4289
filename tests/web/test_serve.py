import os
import re
import signal
import subprocess
import sys

import httpx
import pytest

from undertint.cli import main
from undertint.web import server


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_it_opens_the_browser_on_loopback_logs_nothing_and_stops_quietly():
    command = [sys.executable, "-m", "undertint", "serve"]
    environment = os.environ | {"BROWSER": "echo browser opened %s"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
        try:
            first, _, browser = (run.stdout.readline() for _ in range(3))
            address = re.search(r"http://127\.0\.0\.1:\d+/", first)[0]
            assert browser == f"browser opened {address}\n"
            assert "<title>undertint</title>" in httpx.get(address, timeout=30).text
        finally:
            run.send_signal(signal.SIGINT)
        assert (run.stdout.read(), run.wait()) == ("", 0)


def test_a_port_in_use_is_named(capsys):
    with server.listen() as taken:
        port = taken.getsockname()[1]
        assert main(["serve", "--port", str(port), "--no-browser"]) == 2
    assert f"cannot listen on port {port}" in capsys.readouterr().err


def test_a_port_out_of_range_is_refused(capsys):
    assert main(["serve", "--port", "70000", "--no-browser"]) == 2
    assert "65535" in capsys.readouterr().err


def test_the_missing_extra_is_named():
    script = "import sys; sys.modules['uvicorn'] = None; from undertint.cli import main; sys.exit(main(['serve']))"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 2
    assert 'pip install ".[web]"' in run.stderr
