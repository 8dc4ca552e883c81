#!/usr/bin/env python3
"""Fails if the source files of a crate import each other in a circle.

Rust allows such circles, but a reader then has no file to start from. A name that a module only
re-exports is followed to the file that defines it. Unit tests are left out, because they may use
any part of their crate.
"""

import re
import sys
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ModulePath = tuple[str, ...]

COMMENTS_AND_STRINGS = re.compile(
    r"""//[^\n]* | r(\#*)".*?"\1 | '(?:\\.|[^\\'])' | "(?:\\.|[^\\"])*" """, re.DOTALL | re.VERBOSE
)
UNIT_TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{.*", re.DOTALL | re.MULTILINE)
USE = re.compile(r"(pub(?:\(\w+\))? )?\buse ([^;]+);")
# A path in `pub(in ...)` only says who may use an item, so it is no import.
VISIBILITY_PATH = re.compile(r"\(in [\w:]+\)")
INLINE_PATH = re.compile(r"\b\w+(?:::\w+)+")


@dataclass
class Module:
    """One source file, with the paths that it mentions."""

    file: Path
    imports: list[ModulePath] = field(default_factory=list)
    re_exports: dict[str, ModulePath] = field(default_factory=dict)


def expand_use_tree(tree: str) -> list[tuple[str, ModulePath]]:
    """Returns each name that a `use` declaration brings into scope, with its full path."""
    names = []
    prefixes: list[ModulePath] = [()]
    for text, delimiter in re.findall(r"([^{},]*)([{},]|$)", tree):
        written, _, alias = text.strip().partition(" as ")
        path = prefixes[-1] + tuple(part for part in written.split("::") if part)
        if delimiter == "{":
            prefixes.append(path)
            continue
        if written:
            names.append((alias or path[-1], path))
        if delimiter == "}":
            prefixes.pop()
    return names


def read_module(file: Path) -> Module:
    module = Module(file)
    code = UNIT_TESTS.sub("", COMMENTS_AND_STRINGS.sub("", file.read_text()))
    code = VISIBILITY_PATH.sub("", code)
    for visibility, tree in USE.findall(code):
        for name, path in expand_use_tree(tree):
            if visibility:
                module.re_exports[name] = path
            else:
                module.imports.append(path)
    for written in INLINE_PATH.findall(USE.sub("", code)):
        module.imports.append(tuple(written.split("::")))
    return module


def read_crate(folder: Path) -> dict[ModulePath, Module]:
    modules = {}
    for file in sorted(folder.rglob("*.rs")):
        path = file.relative_to(folder).with_suffix("").parts
        if path[-1] == "mod" or path in [("lib",), ("main",)]:
            path = path[:-1]
        if "tests" not in path:
            modules[path] = read_module(file)
    return modules


def resolve(modules: dict[ModulePath, Module], start: ModulePath, path: ModulePath) -> ModulePath:
    """Returns the module that defines `path`, or `start` if it belongs to another crate."""
    current = start
    for part in path:
        if part == "crate":
            current = ()
        elif part == "super":
            current = current[:-1]
        elif (*current, part) in modules:
            current = (*current, part)
        elif part in modules[current].re_exports:
            return resolve(modules, current, modules[current].re_exports[part])
        elif part != "self":
            break
    return current


def find_circle(folder: Path) -> list[Path]:
    modules = read_crate(folder)
    graph = {
        name: {resolve(modules, name, path) for path in module.imports} - {name}
        for name, module in modules.items()
    }
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return [modules[name].file for name in reversed(error.args[1])]
    return []


def main(folders: list[str]) -> int:
    circles = [circle for folder in folders if (circle := find_circle(Path(folder)))]
    for circle in circles:
        print("These files import each other in a circle; move what they share to its own file:")
        print("   ", " -> ".join(map(str, circle)))
    return 1 if circles else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
