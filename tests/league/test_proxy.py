"""The league behind nginx with TLS, configured as the manual says. All on loopback."""

import contextlib
import datetime
import ipaddress
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect

from tests.league.harness import TRUE_QBF, League, eventually
from tests.league.official import WAITING_FOR_MATCH, WAITING_FOR_START, running
from tests.league.player import add_solver, download, enter, press, shown_settings

MANUAL = Path(__file__).parents[2] / "docs" / "league.md"


def write_tls_files(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=test"), datetime.timedelta(days=1)
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), now - day, now + day)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = builder.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    (folder / "fullchain.pem").write_bytes(certificate.public_bytes(pem))
    (folder / "privkey.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )


@contextlib.contextmanager
def proxy(league, port):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin") or pytest.skip("needs nginx")
    folder = league.folder
    write_tls_files(folder)
    server = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    for old, new in (
        ("listen 443", f"listen 127.0.0.1:{port}"),
        ("/etc/ssl/league", str(folder)),
        ("http://127.0.0.1:8765", league.url),
    ):
        assert old in server
        server = server.replace(old, new)
    paths = "".join(f"{use}_temp_path {folder}/{use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/nginx.pid; events {{}}"
        f"http {{ access_log off; {paths} {server} }}"
    )
    with subprocess.Popen([nginx, "-e", "stderr", "-p", folder, "-c", folder / "nginx.conf"]) as process:
        try:
            eventually(lambda: (folder / "nginx.pid").exists() or process.poll() is not None)
            assert process.poll() is None
            yield
        finally:
            process.terminate()


def test_a_player_joins_and_plays_through_a_tls_proxy(tmp_path, visit, real_tool):
    league = League(tmp_path, {"t.qdimacs": TRUE_QBF}, {"t": "true"})
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    url = f"https://127.0.0.1:{port}"
    with league.serving("--public-url", url), proxy(league, port):
        page = enter(visit(url, ignore_https_errors=True), "Sign up", "Ada")
        assert [(cookie["secure"], cookie["httpOnly"]) for cookie in page.context.cookies()] == [(True, True)]
        add_solver(page, "DepQBF", ["qdimacs", "dimacs"])
        settings = shown_settings(page, real_tool("depqbf"))
        assert settings["host"] == f"wss://127.0.0.1:{port}/match_server/sat/"
        page.goto("/")
        with running(league, settings, SSL_CERT_FILE=str(tmp_path / "fullchain.pem")) as await_log:
            await_log(WAITING_FOR_START, 1)
            league.step()
            await_log(WAITING_FOR_MATCH, 2)
            league.finish()
        expect(page.locator("#matches")).to_contain_text("DepQBF")
        page.goto("/matches/1")
        assert download(page, "Download it as played", tmp_path).read_text() == league.run("formula", 1)[1]
        (tmp_path / "large").write_bytes(bytes(2 * 2**20))  # more than nginx takes by default
        page.get_by_label("Certificate").set_input_files(tmp_path / "large")
        press(page, "Submit")
        expect(page.locator("#submission")).to_be_visible()
        assert page.goto(league.run("recover", "Ada")[1].strip()).status == 200
        assert page.url.startswith(url)
