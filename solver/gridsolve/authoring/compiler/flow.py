"""Branches and loops, and what the variables hold where paths of control meet."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, NoReturn

from llvmlite import ir

from gridsolve.authoring.compiler.code import Code, Variable
from gridsolve.authoring.compiler.constants import layout
from gridsolve.authoring.compiler.errors import DeadEnd, Refused
from gridsolve.authoring.compiler.types import NONE, UNUSABLE, Type, general, join_all
from gridsolve.authoring.compiler.values import Condition, Value, convert

NO_VALUE = Value(NONE)


class _Arrival(NamedTuple):
    block: ir.Block
    variables: dict[Variable, Value]
    value: Value


class Junction:
    """A point that several paths lead to, such as the end of an `if`, a loop or a function."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._names = list(code.variables)  # Those of scopes that open later end on the way here.
        self._arrivals: list[_Arrival] = []

    def jump(self, value: Value = NO_VALUE) -> NoReturn:
        """End the path that is being written, by leading it here with a value."""
        variables = {name: self._code.variables[name] for name in self._names}
        self._arrivals.append(_Arrival(self._code.builder.block, variables, value))
        raise DeadEnd

    def after(self, path: Callable[[], Value | None]) -> None:
        """Write a path, and lead it here unless it ends in another way."""
        with suppress(DeadEnd):
            self.jump(path() or NO_VALUE)

    def enter(self) -> Value:
        """Go on writing from here, and return the value that the paths brought."""
        code, arrivals = self._code, self._arrivals
        if not arrivals:
            raise DeadEnd
        code.variables = dict(arrivals[0].variables)
        if len(arrivals) == 1:
            code.builder.position_at_end(arrivals[0].block)
            return arrivals[0].value

        # A type may widen a list's items, so all are settled before anything is converted.
        result_type = join_all(arrival.value.type for arrival in arrivals)
        differing = {
            name: _common_type([arrival.variables[name].type for arrival in arrivals])
            for name, first in code.variables.items()
            if any(arrival.variables[name] is not first for arrival in arrivals)
        }
        block = code.new_block()
        code.builder.position_at_end(block)
        result = _placeholder(code, result_type)
        merged = {name: _placeholder(code, type_) for name, type_ in differing.items()}
        for arrival in arrivals:
            code.builder.position_at_end(arrival.block)
            pairs = [(arrival.variables[name], placeholder) for name, placeholder in merged.items()]
            _branch(code, block, [(arrival.value, result), *pairs])
        code.builder.position_at_end(block)
        code.variables |= merged
        return result


def choose(
    code: Code,
    condition: Condition,
    then: Callable[[], Value | None],
    otherwise: Callable[[], Value | None],
) -> Value:
    """Write an `if`, and return the value of whichever branch is taken."""
    if isinstance(condition, bool):
        return (then() if condition else otherwise()) or NO_VALUE
    end, before = Junction(code), code.variables
    blocks = code.new_block(), code.new_block()
    code.builder.cbranch(condition, *blocks)
    for block, path in zip(blocks, (then, otherwise), strict=True):
        code.builder.position_at_end(block)
        code.variables = dict(before)
        end.after(path)
    return end.enter()


def jump_unless(code: Code, condition: Condition, target: Junction) -> None:
    choose(code, condition, lambda: None, target.jump)


def repeat(code: Code, site: int, body: Callable[[], object]) -> NoReturn:
    """Write a loop that turns until its body jumps out.

    Which variables it changes, and to what types, is learnt in one pass and used in the next.
    """
    carried = code.facts.carried(site)
    entering = {name: value for name, value in code.variables.items() if name in carried}
    for name, value in entering.items():
        _carry(code, carried, name, value.type)
    before, head = code.builder.block, code.new_block()
    code.builder.position_at_end(head)
    placeholders = {name: _placeholder(code, carried[name]) for name in entering}
    code.builder.position_at_end(before)
    _branch(
        code, head, [(entering[name], placeholder) for name, placeholder in placeholders.items()]
    )

    code.builder.position_at_end(head)
    at_head = code.variables | placeholders
    code.variables = dict(at_head)
    body()

    for name, value in at_head.items():
        if code.variables[name] is not value:
            _carry(code, carried, name, value.type, code.variables[name].type)
            if name not in placeholders:
                code.facts.change()
    if code.facts.have_changed:
        code.builder.unreachable()  # This pass will not be kept, and its types may not fit.
    else:
        _branch(
            code,
            head,
            [(code.variables[name], placeholder) for name, placeholder in placeholders.items()],
        )
    raise DeadEnd


def _carry(code: Code, carried: dict[Variable, Type], name: Variable, *types: Type) -> None:
    wider = _common_type([carried[name], *types] if name in carried else [*types])
    with suppress(Refused):
        wider = general(
            wider
        )  # A constant may be made anew in each pass, and would never compare equal.
    if wider != carried.get(name):
        carried[name] = wider
        code.facts.change()


def _common_type(types: list[Type]) -> Type:
    """A variable with no common type is refused only if it is read, since many never are."""
    try:
        return join_all(types)
    except Refused:
        return UNUSABLE


def _placeholder(code: Code, type_: Type) -> Value:
    """Return a value at the start of a block, whose words each path into that block supplies."""
    return Value(type_, tuple(code.builder.phi(word) for word in layout(code, type_)))


def _branch(code: Code, block: ir.Block, supplies: list[tuple[Value, Value]]) -> None:
    """Go to a block, and supply a value for each of its placeholders."""
    converted = [convert(code, value, placeholder.type) for value, placeholder in supplies]
    for value, (_, placeholder) in zip(converted, supplies, strict=True):
        for word, phi in zip(value.words, placeholder.words, strict=True):
            phi.add_incoming(word, code.builder.block)
    code.builder.branch(block)
