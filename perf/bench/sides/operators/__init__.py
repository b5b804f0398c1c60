"""The sides of the `operators` suite. Each has a table from an operator's name to its own way to run it."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from ...native import SideError
from ...problems import Problem

# Each takes the problem and its inputs.
Calls: TypeAlias = Mapping[str, Callable[..., Any]]


def choose(calls: Calls, problem: Problem) -> Callable[..., Any]:
    if problem.operator not in calls:
        raise SideError(f"it has no {problem.operator}")
    return calls[problem.operator]


def plainly(functions: Calls) -> Calls:
    """For functions that need only the inputs."""
    return {name: lambda _, *xs, f=function, **rest: f(*xs, **rest) for name, function in functions.items()}
