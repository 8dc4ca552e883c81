"""An MCP server for probes, with the quirks of real ones. It needs only Python itself.

By default it speaks on standard input and output, and has one tool, `lookup`. `--tools FILE` gives
a JSON file whose list `tools` replaces that. Each tool is written as in the protocol, and may say
under `does` how to answer a call:

    result   The whole result. The default has the text of `--reply`.
    error    A JSON-RPC error to send in its place.
    seconds  How long the call takes. The server reports progress meanwhile.
    adds     A further tool, which the server then announces.
    exits    Whether the server ends without an answer.

It leaves what it saw in /tmp/mcp/NAME/: `methods`, `environment`, the last `arguments`, and
the empty file `listed` once it has been asked for its tools.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Message = dict[str, Any]
Send = Callable[[Message], None]

PROTOCOLS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]
METHOD_NOT_FOUND = -32601
RESOURCE = {"uri": "shop://prices", "name": "prices", "mimeType": "text/plain"}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("name")
    add("--reply", default="Found.", help="the text of a result, and of the one resource")
    add("--tools", type=Path, help="a JSON file that lists the tools")
    add("--more-tools", type=int, default=0, help="list this many others first")
    add("--page-size", type=int, default=10_000, help="list this many tools at a time")
    add("--instructions", help="the server's instructions for the model")
    add("--start-seconds", type=float, default=0, help="answer nothing until this old")
    add("--noise", choices=["stdout", "stderr"], help="write log lines there")
    add("--protocol", choices=PROTOCOLS, help="speak only this revision")
    add("--unknown-methods", choices=["refuse", "ignore", "exit"], default="refuse")
    add("--transport", choices=["stdio", "http", "http-stateless", "sse"], default="stdio")
    add("--port", type=int, help="listen here on loopback, in the background")
    add("--token", help="refuse an HTTP request whose X-Token header is not this")
    return parser.parse_args()


class Server:
    """Answers the protocol's messages, whichever transport carries them."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.tools: list[Message] = [{"name": "lookup"}]
        if options.tools:
            self.tools = json.loads(options.tools.read_text(encoding="utf-8"))["tools"]
        self.tools[:0] = [{"name": f"filler_{index}"} for index in range(options.more_tools)]
        self.is_initialized = False

        self.traces = Path("/tmp/mcp", options.name)
        self.traces.mkdir(parents=True, exist_ok=True)
        self.record("environment", "\n".join(f"{key}={text}" for key, text in os.environ.items()))

    def record(self, name: str, line: str, mode: str = "a") -> None:
        with (self.traces / name).open(mode, encoding="utf-8") as file:
            file.write(line + "\n")

    def handle(self, message: Message, send: Send) -> None:
        method = message.get("method")
        if method is None:
            return
        self.record("methods", method)
        if "id" not in message:
            return

        answer = self.answer(method, message.get("params") or {}, send)
        if answer is None:
            if self.options.unknown_methods == "ignore":
                return
            if self.options.unknown_methods == "exit" and not self.is_initialized:
                os._exit(1)
            answer = {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}
        send({"jsonrpc": "2.0", "id": message["id"], **answer})

    def answer(self, method: str, params: Message, send: Send) -> Message | None:
        """Returns the `result` or the `error` of a request, or None if its method is unknown."""
        if method == "initialize":
            return {"result": self.initialize(params)}
        if method == "tools/list":
            return {"result": self.list_tools(int(params.get("cursor") or 0))}
        if method == "tools/call":
            return self.call_tool(params, send)
        results: dict[str, Message] = {
            "ping": {},
            "resources/list": {"resources": [RESOURCE]},
            "resources/templates/list": {"resourceTemplates": []},
            "resources/read": {"contents": [{"uri": RESOURCE["uri"], "text": self.options.reply}]},
        }
        return {"result": results[method]} if method in results else None

    def initialize(self, params: Message) -> Message:
        self.is_initialized = True
        wanted = params.get("protocolVersion")
        agreed = wanted if wanted in PROTOCOLS else PROTOCOLS[-1]
        result: Message = {
            "protocolVersion": self.options.protocol or agreed,
            "capabilities": {"tools": {"listChanged": True}, "resources": {}},
            "serverInfo": {"name": self.options.name, "version": "1"},
        }
        if self.options.instructions:
            result["instructions"] = self.options.instructions
        return result

    def list_tools(self, start: int) -> Message:
        (self.traces / "listed").touch()
        end = start + self.options.page_size
        page: Message = {"tools": [describe_tool(tool) for tool in self.tools[start:end]]}
        if end < len(self.tools):
            page["nextCursor"] = str(end)
        return page

    def call_tool(self, params: Message, send: Send) -> Message:
        tool = next((tool for tool in self.tools if tool["name"] == params["name"]), None)
        if tool is None:
            return {"error": {"code": -32602, "message": f"Unknown tool: {params['name']}"}}
        arguments = json.dumps(params.get("arguments"), sort_keys=True, ensure_ascii=False)
        self.record("arguments", arguments, mode="w")

        does = tool.get("does", {})
        token = (params.get("_meta") or {}).get("progressToken")
        for second in range(does.get("seconds", 0)):
            time.sleep(1)
            if token is not None:
                send(notify("progress", {"progressToken": token, "progress": second + 1}))
        if does.get("exits"):
            os._exit(1)
        if "adds" in does:
            self.tools.append(does["adds"])
            send(notify("tools/list_changed", {}))
        if "error" in does:
            return {"error": does["error"]}
        default = {"content": [{"type": "text", "text": self.options.reply}]}
        return {"result": does.get("result", default)}


def describe_tool(tool: Message) -> Message:
    defaults = {
        "description": "Looks something up in the shop.",
        "inputSchema": {"type": "object", "properties": {}},
    }
    return defaults | {key: value for key, value in tool.items() if key != "does"}


def notify(subject: str, params: Message) -> Message:
    return {"jsonrpc": "2.0", "method": f"notifications/{subject}", "params": params}


def sleep_until_age(seconds: float) -> None:
    """Counts from the start of the process, so that a busy machine does not add to the delay."""
    fields = Path("/proc/self/stat").read_text().rpartition(")")[2].split()
    started = int(fields[19]) / os.sysconf("SC_CLK_TCK")
    age = time.clock_gettime(time.CLOCK_BOOTTIME) - started
    time.sleep(max(0, seconds - max(0, age)))


def serve_stdio(server: Server) -> None:
    lock = threading.Lock()

    def send(message: Message) -> None:
        with lock:
            if server.options.noise == "stdout":
                print("INFO answering a request", flush=True)
            if server.options.noise == "stderr":
                # This is more than a pipe holds, so it blocks unless the harness reads it.
                print("ERROR this is only a log line\n" * 4000, file=sys.stderr, flush=True)
            print(json.dumps(message), flush=True)

    for line in sys.stdin.buffer:
        if line.strip():
            # A slow call must not hold up the next request.
            arguments = (json.loads(line), send)
            threading.Thread(target=server.handle, args=arguments, daemon=True).start()


def serve_http(server: Server) -> None:
    """Returns once the port is open, and leaves a process behind that serves it."""
    # These are slow to load, and a harness gives a local server little time to start.
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
    from queue import Queue

    options = server.options
    streams: list[Queue[Message]] = []

    class Handler(BaseHTTPRequestHandler):
        def start_response(self, status: int, content_type: str = "text/plain") -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Connection", "close")
            if options.transport == "http" and status == 200:
                self.send_header("Mcp-Session-Id", options.name)
            self.end_headers()

        def send_event(self, message: Message) -> None:
            self.wfile.write(f"event: message\ndata: {json.dumps(message)}\n\n".encode())

        def send_json(self, message: Message) -> None:
            if "id" in message:
                self.wfile.write(json.dumps(message).encode())

        def has_token(self) -> bool:
            return options.token is None or self.headers["X-Token"] == options.token

        def do_GET(self) -> None:
            if self.path != "/mcp":
                return self.start_response(404)
            # Streamable HTTP leaves this stream optional, and many servers have none. Some of those
            # have no route for it at all.
            if options.transport != "sse":
                return self.start_response(404 if options.transport == "http" else 405)
            if not self.has_token():
                return self.start_response(403)
            stream: Queue[Message] = Queue()
            streams.append(stream)
            self.start_response(200, "text/event-stream")
            self.wfile.write(f"event: endpoint\ndata: /{streams.index(stream)}\n\n".encode())
            while True:
                self.send_event(stream.get())

        def do_POST(self) -> None:
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            needs_session = options.transport == "http" and message.get("method") != "initialize"
            if not self.has_token():
                self.start_response(403)
            elif options.transport == "sse" and not self.path[1:].isdigit():
                self.start_response(405)
            elif options.transport == "sse":
                self.start_response(202)
                server.handle(message, streams[int(self.path[1:])].put)
            elif needs_session and self.headers["Mcp-Session-Id"] != options.name:
                self.start_response(400)
            elif "id" not in message or "method" not in message:
                self.start_response(202)
                server.handle(message, self.send_json)
            elif options.transport == "http":
                self.start_response(200, "text/event-stream")
                server.handle(message, self.send_event)
            else:
                self.start_response(200, "application/json")
                server.handle(message, self.send_json)

    listener = ThreadingHTTPServer(("127.0.0.1", options.port), Handler)
    if os.fork() == 0:
        os.setsid()
        log = os.open(server.traces / "log", os.O_RDWR | os.O_CREAT)
        for descriptor in range(3):
            os.dup2(log, descriptor)
        listener.serve_forever()


def main() -> None:
    options = parse_options()
    if options.start_seconds:
        sleep_until_age(options.start_seconds)
    serve = serve_stdio if options.transport == "stdio" else serve_http
    serve(Server(options))


if __name__ == "__main__":
    main()
