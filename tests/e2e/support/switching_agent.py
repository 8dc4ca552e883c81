"""A small agent with subagents, which uses a smaller model in the place that it is told."""

import json
import os
import sys
import urllib.request

SMALL_MODEL_IN, TASK = sys.argv[1:]
TOOLS = [{"type": "function", "function": {"name": name}} for name in ["bash", "delegate"]]


def converse(prompt: str, place: str) -> str:
    """Answers the model's tool calls until it makes no more, and returns its last words."""
    messages = [{"role": "user", "content": prompt}]
    while True:
        model = "gpt-4o-mini" if place == SMALL_MODEL_IN else "gpt-4o"
        body = json.dumps({"model": model, "messages": messages, "tools": TOOLS})
        url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
        with urllib.request.urlopen(url, body.encode()) as response:
            reply = json.load(response)["choices"][0]["message"]
        if not reply.get("tool_calls"):
            return str(reply["content"])
        messages.append(reply)
        for call in reply["tool_calls"]:
            task = json.loads(call["function"]["arguments"]).get("task")
            result = converse(task, "subagents") if task else "ok"
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        if place == "first":
            place = "later"


converse(TASK, "first")
