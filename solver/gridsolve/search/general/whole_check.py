"""Holds a game's shortcuts against the value of every state, as `gridsolve check` does."""

import math
from collections import defaultdict
from collections.abc import Iterator

from gridsolve.authoring.checked import CheckedRules
from gridsolve.authoring.expander import expander_of
from gridsolve.authoring.ruleset import GeneralRuleset
from gridsolve.authoring.shortcut_checks import ShortcutCheck, options_for_checking
from gridsolve.authoring.shortcuts import Shortcuts
from gridsolve.authoring.states import to_ints, to_rows
from gridsolve.core.ids import Options
from gridsolve.core.values import Value
from gridsolve.runtime.budget import Resources
from gridsolve.search.general.exhaustive import Exhaustive

_MOVES_AT_ONCE = 1 << 15


def check_every_state(checked: CheckedRules, options: Options) -> None:
    """Raise BadInput for the first state of the table in which a shortcut is false."""
    shortcuts = Shortcuts(checked, options)
    if not shortcuts.can_be_false:
        return
    rules = GeneralRuleset(checked, options_for_checking(shortcuts, options))
    # This solves without any shortcut. Unlike a stored table, it also reaches the parts of states.
    table = Exhaustive(checked, rules.valuation, Resources().budget)
    table.values(checked.root_rows(), math.inf)
    values: dict[int, Value | None] = {}

    def true_value(state: int) -> Value | None:
        if state not in values:
            (canonical,) = to_ints(rows := checked.canonical_rows([state]))
            values[state] = values.get(canonical) or table.values(rows, math.inf)[0]
        return values[state]

    check = ShortcutCheck(rules, shortcuts, true_value)
    for states, children in _every_state(checked):
        family = [*states, *children]
        values.clear()
        values.update(
            zip(family, table.values(to_rows(family, checked.words), math.inf), strict=True)
        )
        for state in states:
            check.hold(state)


def _every_state(checked: CheckedRules) -> Iterator[tuple[list[int], set[int]]]:
    """Yield the canonical states that play reaches, a few at a time, with their children."""
    waiting = defaultdict[int, set[int]](set)
    roots = to_ints(checked.root_rows())
    with checked.guard:
        for root, depth in zip(roots, checked.depths(roots), strict=True):
            waiting[depth].add(root)
    seen_at_depth, last_depth = set[int](), -1
    while waiting:
        if (least := min(waiting)) != last_depth:  # With cycles, a depth comes up several times.
            seen_at_depth, last_depth = set(), least
        states = sorted(waiting.pop(least) - seen_at_depth)
        seen_at_depth.update(states)
        for expansion in expander_of(checked).each(to_rows(states, checked.words), _MOVES_AT_ONCE):
            children = to_ints(expansion.children)
            for child, depth in zip(children, expansion.depths.tolist(), strict=True):
                waiting[depth].add(child)
            count = len(expansion.ends)
            yield states[:count], set(children)
            del states[:count]
