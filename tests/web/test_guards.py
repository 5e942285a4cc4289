import http.client
import json
import select
from urllib.parse import urlsplit

import httpx
import pytest


@pytest.mark.parametrize("host", ["elsewhere.test", "localhost.elsewhere.test", "127.0.0.1.elsewhere.test:80", ""])
def test_a_foreign_host_is_refused(address, host):
    assert httpx.get(address, headers={"Host": host}).status_code == 403


@pytest.mark.parametrize("origin", ["http://elsewhere.test", "null", "http://127.0.0.1:1", ""])
def test_a_foreign_origin_is_refused(address, origin):
    reply = httpx.post(f"{address}api/size", files={"text": b"hello"}, headers={"Origin": origin})
    assert (reply.status_code, reply.json()["kind"]) == (403, "refused")


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_the_page_itself_is_let_in(address, name):
    host = f"{name}:{urlsplit(address).port}"
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert httpx.post(f"{address}api/size", files={"text": b"hello"}, headers=headers).status_code == 200


@pytest.mark.parametrize(
    ("method", "path", "headers"),
    [
        ("GET", "", {}),
        ("GET", "js/main.js", {}),
        ("GET", "api/passphrase", {}),
        ("GET", "missing", {}),
        ("POST", "api/size", {}),
        ("POST", "api/hide", {}),
        ("GET", "", {"Host": "elsewhere.test"}),
    ],
)
def test_every_reply_forbids_storing_and_foreign_content(address, method, path, headers):
    reply = httpx.request(method, address + path, headers=headers)
    policy = reply.headers["Content-Security-Policy"]
    assert reply.headers["Cache-Control"] == "no-store"
    assert "default-src 'none'" in policy
    assert not any(loose in policy for loose in ("unsafe", "*", "http", "data:"))
    assert "Set-Cookie" not in reply.headers


def announce(address, **headers):
    """Sends the head of an upload and none of its body."""
    connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=30)
    connection.putrequest("POST", "/api/size")
    for name, value in {"Content_Type": "multipart/form-data; boundary=b", **headers}.items():
        connection.putheader(name.replace("_", "-"), value)
    connection.endheaders()
    return connection


def test_an_upload_past_the_limit_is_refused_before_it_is_sent(cramped_address):
    reply = announce(cramped_address, Content_Length=10_001).getresponse()
    assert reply.status == 413
    assert "10,001 bytes" in json.load(reply)["message"]


def test_too_many_files_are_refused_in_words_that_the_page_can_show(address):
    reply = httpx.post(f"{address}api/size", files=[("files", ("a.txt", b"a"))] * 1004)
    assert reply.status_code == 400
    assert "Too many files" in reply.json()["message"]


def test_an_upload_of_unstated_length_is_refused(address):
    assert announce(address, Transfer_Encoding="chunked").getresponse().status == 411


def test_the_queue_is_bounded_and_reads_no_waiting_upload(cramped_address):
    # The server says "100 Continue" when it starts to read a body.
    working = announce(cramped_address, Content_Length=100, Expect="100-continue")
    assert b" 100 " in working.sock.recv(100)
    others = [announce(cramped_address, Content_Length=100, Expect="100-continue").sock for _ in range(2)]
    [refused], _, _ = select.select(others, [], [], 30)
    assert b" 503 " in refused.recv(100)
    assert httpx.get(cramped_address).status_code == 200

    working.close()
    others.remove(refused)
    assert b" 100 " in others[0].recv(100)
    others[0].close()
    refused.close()
