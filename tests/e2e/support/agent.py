"""A small coding agent for the tests. It speaks Chat Completions and offers one tool, `bash`.

This file only defines functions. agent.rs appends the call to `solve`.
"""

import json
import os
import subprocess
import urllib.error
import urllib.request
from collections.abc import Iterable
from typing import Any

Json = dict[str, Any]

BASH_TOOL = {
    "type": "function",
    "function": {
        "name": "bash",
        "description": "Runs a shell command.",
        "parameters": {"type": "object", "properties": {"command": {"type": "string"}}},
    },
}


def solve(prompt: str, settings: Json) -> None:
    """Runs the model's tool calls and sends back their results, until it makes no more."""
    messages = [
        {"role": "system", "content": settings["instructions"]},
        {"role": "user", "content": prompt},
    ]
    while True:
        try:
            reply = ask_model(messages, settings)
        except urllib.error.HTTPError as error:
            # Real harnesses also exit with 0 after an error from their provider.
            print(error.read().decode())
            return
        if not reply.get("tool_calls"):
            print(reply["content"])
            return
        messages.append(reply)
        for call in reply["tool_calls"]:
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": run_tool(call)})


def ask_model(messages: list[Json], settings: Json) -> Json:
    """Sends the conversation, and returns the assistant's next message."""
    body = {
        "model": "m",
        "messages": messages,
        "tools": [BASH_TOOL],
        "temperature": settings["temperature"],
        "stream": settings["stream"],
    }
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps(body).encode(),
        {"content-type": "application/json", "user-agent": settings["user_agent"]},
    )
    with urllib.request.urlopen(request) as response:
        if settings["stream"]:
            return join_chunks(response)
        message: Json = json.load(response)["choices"][0]["message"]
        return message


def join_chunks(lines: Iterable[bytes]) -> Json:
    """Builds one message from the server-sent events of a streamed reply."""
    text = ""
    calls: dict[int, Json] = {}
    for line in lines:
        if not line.startswith(b"data: {"):
            continue
        for choice in json.loads(line.removeprefix(b"data: "))["choices"]:
            text += choice["delta"].get("content") or ""
            for part in choice["delta"].get("tool_calls") or []:
                index = part.pop("index")
                if index in calls:
                    calls[index]["function"]["arguments"] += part["function"]["arguments"]
                else:
                    calls[index] = part
    return {"role": "assistant", "content": text, "tool_calls": list(calls.values())}


def run_tool(call: Json) -> str:
    """Runs a call to `bash`, and returns what the command printed."""
    command = json.loads(call["function"]["arguments"])["command"]
    result = subprocess.run(["bash", "-c", command], capture_output=True, text=True)
    return result.stdout + result.stderr
