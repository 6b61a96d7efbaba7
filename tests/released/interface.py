"""What a program can rely on, as plain data.

Run as a script, it prints that for a release's archive.
"""

import dataclasses
import inspect
import json

import typer.main

import gridsolve
from gridsolve.cli.app import app


def parameters(function):
    """The positional ones in order, the keywords, and the plain defaults."""
    found = inspect.signature(function).parameters.values()
    return {
        "positional": [one.name for one in found if one.kind is one.POSITIONAL_OR_KEYWORD],
        "keywords": sorted(one.name for one in found if one.kind is one.KEYWORD_ONLY),
        "required": sorted(
            one.name for one in found if one.default is one.empty and "*" not in str(one)
        ),
        "defaults": {
            one.name: one.default for one in found if isinstance(one.default, bool | int | str)
        },
    }


def interface():
    functions, members = {}, {}
    for name in gridsolve.__all__:
        public = getattr(gridsolve, name)
        if inspect.isfunction(public):
            functions[name] = parameters(public)
        elif inspect.isclass(public):
            own = {
                member: value
                for member, value in inspect.getmembers(public)
                if not member.startswith("_")
            }
            fields = (
                [field.name for field in dataclasses.fields(public)]
                if dataclasses.is_dataclass(public)
                else []
            )
            members[name] = sorted({*own, *fields})
            functions |= {
                f"{name}.{member}": parameters(one)
                for member, one in own.items()
                if inspect.isfunction(one)
            }
    commands = {
        name: sorted(
            flag
            for one in command.params
            for flag in one.opts + one.secondary_opts
            if flag.startswith("-")
        )
        for name, command in typer.main.get_command(app).commands.items()
    }
    return {"functions": functions, "members": members, "commands": commands}


if __name__ == "__main__":
    print(json.dumps(interface(), indent=1))
