"""Hooks that lead schemathesis past the 404s, to the things that a server with the demo show has.

tests/server/faults/contract.rs runs it.
"""

import json
import urllib.request
import zlib
from typing import Any

import schemathesis
from schemathesis import Case, HookContext, Response

# By the first part of a route, or by a key in a body or a query.
KNOWN = {
    "animation": "demo-startle",
    "creature": "demo-corvin",
    "fixture": "demo-lantern",
    "obstacle": "crate",
    "playlist": "demo-evening",
    "robot": "demo-arm",
    "scene": "demo-porch",
    "schedule": "always",
    "sequence": "demo-trick-or-treat",
    "switch": "demo-no-scare",
    "trigger": "bell",
}
SOUND = "evening-chatter.wav"

schemathesis.serializer.alias("application/x-tar", "application/octet-stream")


def ask(case: Case[Any], method: str, route: str) -> Any:
    request = urllib.request.Request(case.operation.schema.get_base_url().rstrip("/") + route, method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as answer:
        return json.load(answer)


def steer_path(case: Case[Any]) -> None:
    noun, given = case.path.split("/")[3], case.path_parameters
    if "id" in given and noun in KNOWN:
        given["id"] = KNOWN[noun]
    if "id" in given and noun == "timeline":
        for oldest in ask(case, "GET", "/api/v1/timeline")["items"][:1]:
            given["id"] = oldest["id"]
    if "file" in given and case.method == "GET":
        given["file"] = SOUND.replace(".wav", ".mp3") if "/mp3/" in case.path else SOUND
    given.update({key: 1 for key in ("n", "universe", "version") if key in given})


def steer_body(body: dict[str, Any]) -> None:
    for noun, known in KNOWN.items():
        if isinstance(body.get(f"{noun}_id"), str):
            body[f"{noun}_id"] = known
    if isinstance(body.get("creature_ids"), list):
        body["creature_ids"] = [KNOWN["creature"]]
    if isinstance(body.get("file_name"), str):
        body["file_name"] = SOUND


@schemathesis.hook
def before_call(_: HookContext, case: Case[Any], kwargs: dict[str, Any]) -> None:
    body = case.body if isinstance(case.body, dict) else {}
    # No made-up host is ever looked up or called.
    if "link" in body:
        body["link"] = {"kind": "sim"}
    # A slow move may take an hour.
    if "/move_" in case.path or "/wait_" in case.path:
        body["timeout"] = 0.05
    # A quarter of the cases stay as they were made.
    if zlib.crc32(ascii((case.path_parameters, case.query, body)).encode()) % 4:
        steer_path(case)
        steer_body(body)


@schemathesis.hook
def after_call(_: HookContext, case: Case[Any], response: Response) -> None:
    # A latched stop would answer for most other routes.
    if case.path == "/api/v1/stop" and response.status_code == 200:
        ask(case, "POST", "/api/v1/stop/reset")
