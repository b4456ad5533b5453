"""Every HTTP route: its status, its content type, and the keys of its JSON or the names of its metrics."""

import json
import re
from collections.abc import Iterator
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from .compare import differences
from .programs import PATIENCE_SECONDS, TOKEN, Json, Server

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
LINE = {"start": START, "moves": ["e2e4", "e7e5"]}
# A request with a body is a POST. The runs are those of a session, whose run 10 begins a test.
REQUESTS: list[tuple[str, Json]] = [
    ("/", None),
    ("/healthz", None),
    ("/readyz", None),
    ("/metrics", None),
    ("/api/access", None),
    ("/api/runs", None),
    ("/api/runs/1", None),
    ("/api/runs/2", None),
    ("/api/runs/3", None),
    ("/api/runs/5", None),
    ("/api/runs/10", None),
    ("/api/runs/999", None),
    ("/api/runs/1/report", None),
    ("/api/workers", None),
    ("/api/projects", None),
    ("/api/branches?project=toy", None),
    ("/api/tests", {"key": 6, "project": "toy", "branch": "idea"}),
    ("/board", None),
    ("/board/api/setup", None),
    ("/board/api/game", {"line": LINE, "white": "A", "black": "B", "result": "1-0"}),
    ("/board/api/game", {"line": {"moves": ["e2e5"]}}),
    ("/board/api/import", {"text": '[White "A"]\n[Black "B"]\n\n1. e4 e5 *'}),
    ("/board/api/predict", {"fen": START, "seed": 1}),
    ("/board/api/teach", {"fen": START, "uci": "c2c4", "patch": [], "earlier": []}),
    ("/board/api/network", {"patch": []}),
    ("/board/api/search", {"line": LINE, "nodes": 100, "run": 1}),
    ("/board/api/games", {"run": 5, "from": 0}),
]


def fetch(server: Server, path: str, body: Json = None) -> tuple[int, str, bytes]:
    data = None if body is None else json.dumps(body).encode()
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
    request = Request(f"http://{server.http}{path}", data, headers)
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=PATIENCE_SECONDS) as response:
            return response.status, response.headers.get_content_type(), response.read()
    except HTTPError as error:
        return error.code, error.headers.get_content_type(), error.read()


def answer(server: Server, path: str, body: Json) -> Json:
    status, content_type, content = fetch(server, path, body)
    head = {"status": status, "type": content_type}
    if content_type == "application/json":
        return {"head": head, "body": json.loads(content)}
    metrics = re.findall(rb"^# TYPE (.*)", content, re.MULTILINE) if path == "/metrics" else []
    return {"head": head, "body": {metric.decode(): True for metric in metrics}}


def answers(server: Server) -> list[tuple[str, Json]]:
    found = [(path, answer(server, path, body)) for path, body in REQUESTS]
    submitted = answer(server, "/api/runs", {"key": 7, "spec": "games = 100\n[play]\nnodes = 20"})
    found.append(("POST /api/runs", submitted))
    for action in ("pause", "resume", "stop"):
        path = f"/api/runs/{submitted['body'].get('run')}/steer"
        found.append((f"{path} {action}", answer(server, path, {"action": action})))
    return found


def check(old: Server, new: Server) -> Iterator[str]:
    for (path, old_answer), (_, new_answer) in zip(answers(old), answers(new), strict=True):
        changed = list(differences(old_answer["head"], new_answer["head"], path, "values"))
        yield from changed or differences(old_answer["body"], new_answer["body"], path, "keys")
