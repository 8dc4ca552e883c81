#!/usr/bin/env python3
"""Writes the built-in price table from the price list in a release of LiteLLM.

To take newer prices, raise LITELLM_VERSION and run this again. A model that the table already has
keeps its row if the list drops it, because stored runs and old logs still name it.
"""

import csv
import json
import math
import re
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

LITELLM_VERSION = "1.115.1"
PRICE_LIST = "litellm/model_prices_and_context_window_backup.json"
TABLE = Path(__file__).resolve().parent.parent / "crates/transcript/src/prices/built_in.csv"

HEADING = f"""\
# scripts/update-prices.py writes this file from the price list in LiteLLM {LITELLM_VERSION}.
# `input` to `output` are US dollars per million tokens. An empty cache rate equals `input`.
# A call whose input is over `long_context_tokens` has its rates multiplied by the next two columns.
# `web_search` is US dollars per search. `priority` to `bedrock_regional` multiply every rate.
# A prefix of fewer than `cache_min_tokens` is not cached.
"""
SERVICE_TIERS = ["priority", "flex", "ultrafast"]
COLUMNS = [
    *["model", "input", "cache_read", "cache_write", "output"],
    *["long_context_tokens", "long_context_input", "long_context_output"],
    *["web_search", *SERVICE_TIERS, "bedrock_regional", "cache_min_tokens"],
]

VENDORS = {"anthropic", "deepseek", "gemini", "mistral", "openai"}
MODES = {"chat", "embedding", "responses"}
INPUT = "input_cost_per_token"
OUTPUT = "output_cost_per_token"
CACHE_READ = "cache_read_input_token_cost"
CACHE_WRITE = "cache_creation_input_token_cost"
# The table has no column for these, because canarygrid applies the same multiples to every model.
MULTIPLES_OF_INPUT = {f"{CACHE_WRITE}_above_1hr": 2.0, f"{CACHE_WRITE}_above_12hr": 2.5}

DATE = re.compile(r"-20\d\d-?\d\d-?\d\d$")
LONG_CONTEXT = re.compile(rf"{INPUT}(_above_(\d+)k_tokens)")
BEDROCK_CLAUDE = re.compile(r"(us\.)?anthropic\.(claude-[\w-]+?)(-20\d{6})?(-v[\d:]+)?")

Entry = dict[str, Any]
Row = dict[str, str]


def download_price_list() -> dict[str, Entry]:
    """Returns the list in LiteLLM's wheel, which is neither installed nor run."""
    with tempfile.TemporaryDirectory() as folder:
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder]
        pip = [sys.executable, "-m", "pip", "download", *options]
        subprocess.run([*pip, f"litellm=={LITELLM_VERSION}"], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            entries: dict[str, Entry] = json.loads(wheel.read(PRICE_LIST))
    return entries


def format_number(number: float) -> str:
    return f"{number:.8f}".rstrip("0").rstrip(".")


def build_row(entry: Entry) -> Row:
    """Returns the cells of one model, without its name."""
    rates = {"input": INPUT, "cache_read": CACHE_READ, "cache_write": CACHE_WRITE, "output": OUTPUT}
    # The list gives a rate of zero for cache writes that cost nothing beyond their input.
    numbers = {column: entry[key] * 1e6 for column, key in rates.items() if entry.get(key)}
    numbers.setdefault("output", 0)

    for key in entry:
        if match := LONG_CONTEXT.fullmatch(key):
            numbers["long_context_tokens"] = int(match[2]) * 1000
            numbers["long_context_input"] = entry[key] / entry[INPUT]
            numbers["long_context_output"] = entry[OUTPUT + match[1]] / entry[OUTPUT]
    for tier in SERVICE_TIERS:
        if f"{INPUT}_{tier}" in entry:
            numbers[tier] = entry[f"{INPUT}_{tier}"] / entry[INPUT]
    if search_fees := entry.get("search_context_cost_per_query"):
        numbers["web_search"] = search_fees["search_context_size_medium"]
    if min_tokens := entry.get("prompt_cache_min_tokens"):
        numbers["cache_min_tokens"] = min_tokens
    return {column: format_number(number) for column, number in numbers.items()}


def check_multiples(model: str, entry: Entry) -> None:
    for key, multiple in MULTIPLES_OF_INPUT.items():
        if key in entry and not math.isclose(entry[key], entry[INPUT] * multiple):
            sys.exit(f"{model}: {key} is not {multiple} times the input; give it a column")


def build_vendor_rows(entries: dict[str, Entry]) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for name, entry in sorted(entries.items()):
        is_wanted = entry.get("litellm_provider") in VENDORS and entry.get("mode") in MODES
        if is_wanted and entry.get(INPUT) and not name.startswith("ft:"):
            check_multiples(name, entry)
            rows.setdefault(name.rpartition("/")[2], build_row(entry))

    # canarygrid also looks for a name without its date, so most dated names need no row.
    for name, row in list(rows.items()):
        if DATE.search(name) and rows.get(DATE.sub("", name)) == row:
            del rows[name]
    return rows


def add_bedrock_prices(rows: dict[str, Row], entries: dict[str, Entry]) -> None:
    """Adds the models that only Bedrock still lists, and the surcharge of its regional profiles."""
    matches = [BEDROCK_CLAUDE.fullmatch(name) for name in sorted(entries, reverse=True)]
    # The order lets the newest snapshot of a model set its price.
    for match in matches:
        if match and not match[1] and match[3]:
            rows.setdefault(match[2], build_row(entries[match[0]]))
    for match in matches:
        if match and match[1] and match[2] in rows:
            factor = entries[match[0]][INPUT] * 1e6 / float(rows[match[2]]["input"])
            if not math.isclose(factor, 1):
                rows[match[2]]["bedrock_regional"] = format_number(factor)


def read_table() -> dict[str, Row]:
    lines = [line for line in TABLE.read_text().splitlines() if not line.startswith("#")]
    return {row["model"]: row for row in csv.DictReader(lines)}


def write_table(rows: dict[str, Row]) -> None:
    with TABLE.open("w") as file:
        file.write(HEADING)
        writer = csv.DictWriter(file, COLUMNS, lineterminator="\n")
        writer.writeheader()
        writer.writerows({**row, "model": model} for model, row in sorted(rows.items()))


def main() -> None:
    entries = download_price_list()
    rows = build_vendor_rows(entries)
    add_bedrock_prices(rows, entries)

    for model, row in read_table().items():
        if model not in rows:
            print(f"{model} is no longer listed, and keeps its price")
            rows[model] = row
    write_table(rows)


if __name__ == "__main__":
    main()
