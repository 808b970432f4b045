"""Describe the Python interface and the command line, in a form in which an addition is only a new key."""

import dataclasses
import inspect

import typer

import wmladder
from wmladder.ladder.cli.commands import app

POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
SPECIAL_METHODS = ("__getitem__", "__len__", "_repr_html_")


def describe_function(function):
    """Its parameters. `required` is a list, so that a new parameter without a default is a change."""
    parameters = {}
    required = []
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        about = {"kind": parameter.kind.name}
        if parameter.kind in POSITIONAL:
            about["position"] = position
        if parameter.default is not parameter.empty:
            about["default"] = repr(parameter.default)
        elif parameter.kind not in VARIADIC:
            required.append(parameter.name)
        parameters[parameter.name] = about
    return {"parameters": parameters, "required": required}


def describe_members(cls):
    """Its fields, properties and methods, inherited ones too."""
    members = {}
    for name, member in inspect.getmembers(cls):
        if name in SPECIAL_METHODS:
            members[name] = "method"
        elif not name.startswith("_"):
            members[name] = describe_function(member) if inspect.isroutine(member) else "attribute"
    if dataclasses.is_dataclass(cls):
        members |= {field.name: "attribute" for field in dataclasses.fields(cls)}
    return members


def describe_names():
    names = {}
    for name in wmladder.__all__:
        value = getattr(wmladder, name)
        if not inspect.isclass(value):
            names[name] = describe_function(value)
        elif issubclass(value, Exception):
            names[name] = {"bases": {base.__name__: True for base in value.__mro__ if base.__module__ == "builtins"}}
        else:
            names[name] = describe_function(value) | {"members": describe_members(value)}
    return names


def describe_command(command):
    arguments = []
    options = {}
    for parameter in command.params:
        about = {"required": parameter.required, "default": repr(parameter.default)}
        if parameter.param_type_name == "argument":
            arguments.append(about | {"many": parameter.nargs == -1})
        else:
            about |= {"flag": parameter.is_flag, "many": parameter.multiple}
            options |= dict.fromkeys(parameter.opts, about)
    return {
        "arguments": arguments,
        "options": options,
        "required": sorted(name for name, about in options.items() if about["required"]),
        "commands": {name: describe_command(child) for name, child in getattr(command, "commands", {}).items()},
    }


def describe_command_line():
    return describe_command(typer.main.get_command(app))
