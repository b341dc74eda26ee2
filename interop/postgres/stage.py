"""Real `adjure serve` processes, with a stand-in model and a webhook receiver on loopback."""

import base64
import hmac
import http.client
import json
import os
import re
import subprocess
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

KEY = os.urandom(32)
ENVIRONMENT = os.environ | {"ADJURE_WEBHOOK_SECRET": "whsec_" + base64.b64encode(KEY).decode()}

DECISION = """
model = {{ name = "system-one:stand-in", base_url = "{url}" }}
questions.spam = {{ type = "noul", instructions = "Is this spam?" }}
gate.min_confidence = 0.5
rules = [{{ when = "spam", action = "drop" }}, {{ action = "keep" }}]
[review]
{review}
"""


def until(condition: Callable[[], object], seconds: float = 60) -> None:
    """Waits for a condition that another process makes true."""
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.02)


def postgres(command: str) -> None:
    subprocess.run([Path(__file__).with_name("server"), command], check=True)


def new_database() -> str:
    server, name = os.environ["ADJURE_TEST_POSTGRES"], f"test_{uuid.uuid4().hex}"
    subprocess.run(["psql", f"{server}/postgres", "-Xqc", f"CREATE DATABASE {name}"], check=True)
    return f"{server}/{name}"


class Peer(ThreadingHTTPServer):
    """A model that doubts any text with `unsure` in it, and a receiver that checks signatures."""

    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.events: list[dict[str, Any]] = []
        self.refusals = 0
        self.refusing = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A killed server hangs up in mid-request."""

    def told(self, record: str) -> list[str]:
        return [event["type"] for event in self.events if event["data"]["id"] == record]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Peer

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        if self.path != "/hook":
            spam = {"type": "noul", "noul": 0.6 if b"unsure" in body else 0.99}
            self.reply(200, {"model": "stand-in", "answers": {"spam": spam}})
        elif self.server.refusing or not self.is_signed(body):
            self.server.refusals += 1
            self.reply(500, {})
        else:
            self.server.events.append(json.loads(body))
            self.reply(200, {})

    def is_signed(self, body: bytes) -> bool:
        prefix = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}."
        code = base64.b64encode(hmac.digest(KEY, prefix.encode() + body, "sha256")).decode()
        return hmac.compare_digest(self.headers["webhook-signature"], f"v1,{code}")

    def reply(self, status: int, value: object) -> None:
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server:
    """One `adjure serve` on a port that the system picks."""

    def __init__(self, folder: Path, ledger: str) -> None:
        log = folder / f"{uuid.uuid4()}.log"
        command = ["serve", str(folder), "--listen", "127.0.0.1:0", "--ledger", ledger]
        with log.open("w") as errors:
            self.process = subprocess.Popen(
                [os.environ["ADJURE"], *command], env=ENVIRONMENT, stderr=errors
            )
        while not (found := re.search(r"http://127\.0\.0\.1:(\d+)\s", log.read_text())):
            if self.process.poll() is not None:
                raise RuntimeError(log.read_text())
            time.sleep(0.01)
        self.port = int(found[1])

    def call(self, path: str, body: object = None, key: str | None = None) -> tuple[int, Any]:
        headers = {"content-type": "application/json"} | ({"idempotency-key": key} if key else {})
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)
        try:
            if body is None:
                connection.request("GET", path)
            else:
                connection.request("POST", path, json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read())
        finally:
            connection.close()

    def decide(self, text: str, key: str | None = None, name: str = "mail") -> tuple[int, Any]:
        return self.call(f"/api/decide/{name}", {"input": text}, key)

    def review(self, record: str, reviewer: str) -> tuple[int, Any]:
        body = {"verdict": "edit", "values": {"spam": False}, "reviewer": reviewer}
        return self.call(f"/api/records/{record}/review", body)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Stage:
    """A ledger, the decisions `mail`, `hooked` and `timed`, and the servers started on them."""

    def __init__(self, ledger: str | None) -> None:
        self.temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self.temporary.name)
        self.ledger = ledger or str(self.folder / "adjure.db")
        self.peer = Peer()
        self.servers: list[Server] = []
        hook = f'webhook = "{self.peer.url}/hook"'
        timed = f'{hook}\ntimeout = "1s"\non_timeout = "approve"'
        for name, review in {"mail": "", "hooked": hook, "timed": timed}.items():
            source = DECISION.format(url=self.peer.url, review=review)
            (self.folder / f"{name}.toml").write_text(source)

    def serve(self) -> Server:
        self.servers.append(Server(self.folder, self.ledger))
        return self.servers[-1]

    def records(self) -> list[dict[str, Any]]:
        command = [os.environ["ADJURE"], "log", "export", "--ledger", self.ledger]
        return [json.loads(line) for line in subprocess.check_output(command).splitlines()]

    def close(self) -> None:
        for server in self.servers:
            server.kill()
        self.peer.shutdown()
        self.peer.server_close()
        self.temporary.cleanup()
