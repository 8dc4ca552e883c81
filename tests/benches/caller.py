"""This program calls a model many times, and prints the milliseconds that each call took."""

import http.client
import json
import os
import sys
import time
import urllib.parse

LINE = 'def part(value):\n    return "%s" % value  # as it was\n'


def build_request(number: int) -> bytes:
    """Builds a request of 100 kB, in which only the last message is new."""
    turns = [
        {"role": ("user", "assistant")[turn % 2], "content": f"{turn} {LINE * 43}"}
        for turn in range(40)
    ]
    task = {"role": "user", "content": "Do nothing."}
    last = {"role": "user", "content": f"This is call {number}."}
    return json.dumps({"model": "m", "stream": True, "messages": [task, *turns, last]}).encode()


def main() -> None:
    connection = http.client.HTTPConnection(
        urllib.parse.urlsplit(os.environ["OPENAI_BASE_URL"]).netloc
    )
    for number in range(int(sys.argv[1])):
        body = build_request(number)
        started = time.perf_counter()
        connection.request("POST", "/v1/chat/completions", body)
        reply = connection.getresponse().read()
        print((time.perf_counter() - started) * 1000)
        if b"[DONE]" not in reply:
            sys.exit(f"the reply is not whole: {reply!r}")


main()
