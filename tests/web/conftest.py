import contextlib
import io
import threading
import time

import pytest
from PIL import Image
from skimage import data

import undertint
from undertint.progress import report
from undertint.web import server


@contextlib.contextmanager
def serving(**limits):
    with server.listen() as listener:
        running = server.create_server(**limits)
        thread = threading.Thread(target=running.run, args=[[listener]])
        address = server.address(listener)
        thread.start()
        try:
            yield address
        finally:
            running.should_exit = True
            thread.join()


@pytest.fixture(scope="module")
def address():
    with serving() as address:
        yield address


@pytest.fixture
def cramped_address():
    with serving(upload_bytes=10_000, at_once=1, waiting=1) as address:
        yield address


@pytest.fixture(scope="session")
def file_of():
    def file_of(pixels, format, **settings):
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, format, **settings)
        return file.getvalue()

    return file_of


@pytest.fixture(scope="session")
def coffee_png(file_of):
    return file_of(data.coffee(), "PNG")


@pytest.fixture
def endless_encode(monkeypatch):
    """Makes hiding last until it is cancelled. Returns an event that is set once it has been."""
    cancelled = threading.Event()

    def encode(*arguments, progress, **keywords):
        try:
            while True:
                report(progress, "hiding", 0.5)
                time.sleep(0.05)
        finally:
            cancelled.set()

    monkeypatch.setattr(undertint, "encode", encode)
    return cancelled
