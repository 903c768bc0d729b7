"""Case data goes to another computer in clear text only if the user says so. Nothing here opens a connection."""

import socket

import pytest

from policy_studio import InputError
from policy_studio.workers import cluster
from policy_studio.workers.addresses import is_private
from tests.support import command

REMOTE = "tcp://scheduler.invalid:8786"
COMMANDS = [
    ("decide", "p.policy", "--log", "log.db"),
    ("verify", "log.db"),
    ("replay", "log.db"),
    ("compare", "p.policy", "p.policy"),
]


@pytest.fixture(autouse=True)
def attempts(tmp_path, monkeypatch):
    """The addresses that a command tried to connect to, through a stand-in that goes no further."""
    tried = []

    def connected(address):
        tried.append(address)
        raise InputError("The stand-in was reached.")

    def forbidden(*_, **__):
        pytest.fail("a name was looked up, or a socket was connected")

    monkeypatch.setattr(cluster, "connected", connected)
    for name in ("getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, forbidden)
    monkeypatch.setattr(socket.socket, "connect", forbidden)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.policy").write_text("A claim may or may not be late. Decide whether a claim is late.")
    return tried


@pytest.mark.parametrize("arguments", COMMANDS)
def test_clear_text_is_refused_until_it_is_allowed(arguments, attempts, tmp_path):
    refused = command(*arguments, "--scheduler", REMOTE)
    assert (refused.status, "--allow-clear-text" in refused.err, attempts) == (2, True, [])
    assert not (tmp_path / "log.db").exists()
    command(*arguments, "--scheduler", REMOTE, "--allow-clear-text")
    assert attempts == [REMOTE]


@pytest.mark.parametrize("address", ["tls://scheduler.invalid:8786", "tcp://127.0.0.1:8786"])
def test_tls_and_loopback_need_no_permission(address, attempts):
    command("verify", "log.db", "--scheduler", address)
    assert attempts == [address]


@pytest.mark.parametrize(
    "address",
    ["wss://a.invalid", "tcp://localhost:1", "LocalHost:1", "127.8.0.1:1", "ws://[::1]:1", "tcp://127.0.0.1"],
)
def test_private_addresses(address):
    assert is_private(address)


@pytest.mark.parametrize(
    "address",
    [
        *("a.invalid:8786", "ws://a.invalid:1", "ucx://a.invalid:1", "tcp://192.0.2.1:1", "tcp://[2001:db8::1]:1"),
        *("tcp://0.0.0.0:1", "tcp://:1", "tls://tcp://a.invalid:1", "tcp://tls.invalid:1"),
        *("tcp://localhost.invalid:1", "tcp://127.0.0.1.invalid:1", "ws://127.0.0.1:1@a.invalid"),
        "ws://a.invalid/127.0.0.1:1",
    ],
)
def test_exposed_addresses(address):
    assert not is_private(address)
