"""Headers, proxies, certificates and downloads."""

import hashlib
import socketserver
import ssl
import subprocess
import threading
from contextlib import contextmanager

import pytest
from aiohttp import web

from pipeline.errors import PipelineError
from pipeline.inputs import downloads
from pipeline.llm.endpoint import connect, transport
from pipeline.llm.settings import Llm
from pipeline.reporter import Reporter
from tests.asking import numbered
from tests.fake_batches import FakeBatchServer
from tests.fake_server import FakeServer, error
from tests.faults import Disconnect

TOKEN = "gateway-0123456789"
FILE = bytes(range(256)) * 100


@pytest.fixture
def ambient(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-ambient")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project-ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Own: ambient\nAuthorization: Bearer ambient")


@contextmanager
def proxy(monkeypatch, answer):
    """Gives every connection this answer, and passes nothing on. Yields their first lines."""
    lines = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            lines.append(self.rfile.readline())
            while self.rfile.readline().strip():
                pass
            self.wfile.write(answer)

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as running:
        running.socket.listen(128)
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        for name in ("http_proxy", "https_proxy", "no_proxy"):
            url = f"http://127.0.0.1:{running.server_address[1]}"
            for spelling in (name, name.upper()):
                monkeypatch.setenv(spelling, "" if name == "no_proxy" else url)
        yield lines
        running.shutdown()


@pytest.mark.parametrize("batch", [False, True])
def test_a_server_gets_its_own_headers_and_none_meant_for_openai(asking, ambient, batch):
    seen = []

    async def note(request, _):
        seen.append(request.headers)

    server = FakeBatchServer()
    server.app.on_response_prepare.append(note)
    with server:
        asking.use(base_url=server.url, headers={"X-Gateway": TOKEN}, api_key="own", batch=batch)
        asking.build()
    assert {(each["x-gateway"], *each.getall("authorization")) for each in seen} == {
        (TOKEN, "Bearer own")
    }
    assert "ambient" not in str(seen)


def test_openai_gets_the_variables_meant_for_it(ambient):
    llm = Llm(model="m", base_url="https://api.openai.com/v1", api_key="own")
    headers = connect(llm, llm.base_url[0], transport(llm, llm.base_url[0])).default_headers
    assert (headers["OpenAI-Organization"], headers["Authorization"]) == (
        "org-ambient",
        "Bearer own",
    )


def test_a_header_is_as_secret_as_a_key_and_needed_as_late(asking, server, monkeypatch):
    asking.use(headers={"authorization": "Token {{ env_var('GATEWAY') }}"})
    asking.build("--offline")
    assert "GATEWAY is not set" in asking.build(exit_code=1).stderr
    monkeypatch.setenv("GATEWAY", TOKEN)
    server.respond = lambda body: error(401, f"No such token: {TOKEN}")
    assert "No such token: ***" in asking.build(exit_code=1).stderr
    assert server.requests[0].headers.getall("Authorization") == [f"Token {TOKEN}"]


def test_loopback_is_never_proxied(asking, monkeypatch):
    with proxy(monkeypatch, b"HTTP/1.1 502 Bad Gateway\r\n\r\n") as lines:
        asking.build()
    assert (asking.statuses(), lines) == ({"question": "ok"}, [])


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n", "the proxy refused"),
        (b"HTTP/1.1 403 Forbidden\r\n\r\n", "cannot connect"),
        (b"", "cannot connect"),
    ],
)
def test_what_a_proxy_did_not_pass_on_is_not_booked(asking, monkeypatch, answer, words):
    asking.use(base_url="https://llm.invalid/v1")
    asking.ask(numbered(100))
    with proxy(monkeypatch, answer) as lines:
        assert words in asking.build("--max-cost", 10, exit_code=1).stderr
    assert lines[0].startswith(b"CONNECT llm.invalid")
    assert asking.value("select dollars_at_most from costs") == 0


def file_server(send, tls=None):
    async def refusing_libraries(request):
        is_named = request.headers["User-Agent"].startswith("medreason-pipeline/")
        return send(request) if is_named else web.Response(status=403)

    server = FakeServer(tls=tls)
    server.app.router.add_get("/v1/file", refusing_libraries)
    return server


def download(server, folder):
    checksum = hashlib.sha256(FILE).hexdigest()
    return downloads.download(f"{server.url}/file", checksum, folder, Reporter()).read_bytes()


@pytest.fixture
def no_waits(monkeypatch):
    monkeypatch.setattr(downloads, "FIRST_WAIT", 0)


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_a_broken_download_is_resumed_by_this_build_or_the_next(tmp_path, no_waits, takes_ranges):
    starts, outage = [], [503] * 4

    def send(request):
        starts.append(request.http_range.start or 0)
        if len(starts) > 2 and outage:
            return web.Response(status=outage.pop())
        start = starts[-1] * takes_ranges
        rest = FILE[start:]
        head = f"HTTP/1.1 {206 if start else 200} OK\r\nContent-Length: {len(rest)}\r\n\r\n"
        return Disconnect(head.encode() + rest[: len(starts) * 5000])

    with file_server(send) as server:
        with pytest.raises(PipelineError, match="503"):
            download(server, tmp_path)
        assert download(server, tmp_path) == FILE
    assert starts[-1] == (15_000 if takes_ranges else 10_000)


def test_one_variable_names_a_private_certificate_authority(
    asking, tmp_path, monkeypatch, no_waits
):
    certificate, key = tmp_path / "authority.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 1 -addext"
    files = ["-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate, key)
    with file_server(lambda _: web.Response(body=FILE), tls) as server:
        asking.use(base_url=server.url)
        assert "set SSL_CERT_FILE" in asking.build(exit_code=1).stderr
        with pytest.raises(PipelineError, match="set SSL_CERT_FILE"):
            download(server, tmp_path)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        asking.build()
        assert download(server, tmp_path) == FILE
