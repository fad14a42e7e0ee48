"""Reads what a request may hold from an SDK's TypeScript declarations.

Generated declarations use little of the language: interfaces, unions, arrays and namespaces.
"""

import re
from dataclasses import dataclass, field

TOKEN = re.compile(r"/\*.*?\*/|//[^\n]*|('[^']*'|\"[^\"]*\"|[\w$.]+|=>|\S)", re.DOTALL)
OPENERS = {"{": "}", "(": ")", "[": "]", "<": ">"}


def nest(tokens, closer=None):
    """Brackets become lists, whose first item is the opener."""
    items = []
    for token in tokens:
        if token == closer:
            break
        items.append([token, *nest(tokens, OPENERS[token])] if token in OPENERS else token)
    return items


def split(items, separator):
    parts = [[]]
    for item in items:
        if item == separator:
            parts.append([])
        else:
            parts[-1].append(item)
    return [part for part in parts if part]


def is_block(item):
    return isinstance(item, list) and item[0] == "{"


@dataclass
class Shape:
    """One alternative of a type: an object's fields, or the strings that it may be."""

    fields: dict = field(default_factory=dict)  # name: (type, scope)
    literal: str | None = None


class Declarations:
    def __init__(self, *files):
        self.types = {}  # dotted name: (tokens, scope)
        for file in files:
            tokens = filter(None, TOKEN.findall(file.read_text()))
            self.declare(nest(iter(tokens)), "")

    def declare(self, items, scope):
        for at, word in enumerate(items[:-2]):
            name, rest = items[at + 1], items[at + 2 :]
            if word not in ("interface", "namespace", "type") or not isinstance(name, str):
                continue
            if word == "type":
                if rest[0] == "=":
                    self.types.setdefault(scope + name, (rest[1 : rest.index(";")], scope))
                continue
            end = next(index for index, item in enumerate(rest) if is_block(item))
            if word == "namespace":
                self.declare(rest[end][1:], f"{scope}{name}.")
            else:
                bases = [item for item in rest[1:end] if item != ","]
                self.types.setdefault(scope + name, (["interface", *bases, rest[end]], scope))

    def find(self, name, scope):
        name = re.sub(r"^(\w+API|Shared)\.", "", name)
        outer = scope.split(".")[:-1]
        names = (".".join([*outer[:depth], name]) for depth in range(len(outer), -1, -1))
        return next((found for found in names if found in self.types), None)

    def shapes(self, items, scope="", seen=()):
        """The alternatives of a type. An array stands for its items."""
        if items[0] == "interface":
            parts = [shape for item in items[1:] for shape in self.shapes([item], scope, seen)]
            return [Shape({k: v for part in parts for k, v in part.fields.items()})]
        found = []
        for item in items:
            if is_block(item):
                members = (member for member in split(item[1:], ";") if isinstance(member[0], str))
                fields = {m[0].strip("'\""): (m[m.index(":") + 1 :], scope) for m in members}
                found.append(Shape(fields))
            elif isinstance(item, list):
                found += self.shapes(item[1:], scope, seen) if item[1:] else []
            elif item[0] in "'\"":
                found.append(Shape(literal=item[1:-1]))
            elif (name := self.find(item, scope)) and name not in seen:
                found += self.shapes(*self.types[name], (*seen, name))
        return found

    def kinds(self, shape):
        """The values of an object's "type"."""
        if "type" not in shape.fields:
            return []
        return [kind.literal for kind in self.shapes(*shape.fields["type"]) if kind.literal]

    def places(self, items, scope="", path=(), seen=()):
        """Yield (path, shape) for each object. A path's steps are (the holder's kind, field)."""
        for shape in self.shapes(items, scope):
            if not shape.fields or shape.fields in seen:
                continue
            yield path, shape
            kind = next(iter(self.kinds(shape)), None)
            for name, declared in shape.fields.items():
                yield from self.places(*declared, (*path, (kind, name)), (*seen, shape.fields))
