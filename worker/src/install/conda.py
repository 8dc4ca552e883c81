"""Installs packages from conda-forge into a folder, and prints exactly what was installed."""

import asyncio
import os
import sys

import rattler  # type: ignore[import-not-found]


async def install(folder: str, wanted: list[str]) -> None:
    server = os.environ.get("CONDA_CHANNEL_ALIAS", "https://conda.anaconda.org").rstrip("/")
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve([f"{server}/conda-forge"], wanted, virtual_packages=machine)
    await rattler.install(records, folder, show_progress=False)
    for record in sorted(records, key=lambda record: record.name.normalized):
        print(record.name.normalized, f"=={record.version}", record.build)


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(install(sys.argv[1], sys.argv[2:]))
    except Exception as error:  # noqa: BLE001 - The library has no common class for its errors.
        print(error, file=sys.stderr)
        status = 1
    sys.stdout.flush()
    # The library's threads sometimes crash the interpreter while it shuts down.
    os._exit(status)
