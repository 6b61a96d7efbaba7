"""A game compiled by Numba, and the loop that expands arrays of its states."""

import ast
import hashlib
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np

from gridsolve.compiled.jit import inline, kernel
from gridsolve.compiled.wide import high_word, low_word, wide
from gridsolve.core.arrays import Words
from gridsolve.games.general.checked import GROUPS, MOST_MOVES, SCORE, CheckedRules
from gridsolve.games.general.compiling import exact, tables
from gridsolve.games.general.compiling.constants import NotCompilable, TooWide
from gridsolve.games.general.compiling.exact import narrowed, widened
from gridsolve.games.general.compiling.syntax import OURS
from gridsolve.games.general.compiling.tables import pointer
from gridsolve.games.general.compiling.translation import Translation, translate
from gridsolve.games.general.expansion import Expansion, expand_plainly
from gridsolve.games.general.probing import expand_all, probe
from gridsolve.games.general.states import NARROW_BITS, to_rows

# Narrow arithmetic is kept unless it leaves Python more than this share of the states, and wide unless most.
_NARROW_SHARE, _WIDE_SHARE = 0.01, 0.5
_LEAST_ROOM, _MOST_BUILT_IN = 1 << 10, 1 << 12


class Functions(NamedTuple):
    """For kernels. Each but the first two takes the address of the constants and a state, and may give up."""

    load: Callable[[Any, int], int]
    """From a pointer and an index. In a scratch array a state has two words, whatever its width."""
    children: Callable[[int, int, Any, int], int]
    """Also takes a scratch array and its room. Returns their number, and has written them only if they fit."""
    depth: Callable[[int, int], int]
    to_move: Callable[[int, int], int]
    ending: Callable[[int, int], int]
    shard_group: Callable[[int, int], int]
    search_hint: Callable[[int, int], int] | None


def compile_game(rules: CheckedRules, for_one_size: bool = False) -> "Program":
    """Raises NotCompilable. What it gives has agreed with Python on the states of some random games.

    `for_one_size` compiles the constants in, which unrolls loops and settles most checks for overflow.
    """
    states = probe(rules, rules.starts).states
    rows, expected = to_rows(states, rules.words), _flat(expand_all(rules, states))
    for is_wide in (False, True)[rules.words - 1 :]:
        try:
            program = Program(rules, translate(rules, is_wide), is_wide, for_one_size)
        except TooWide:
            continue
        made, left = [], rows
        while len(left):
            made.append(program.expand(left, 1 << 16))
            left = left[len(made[-1].ends) :]
        if not all(map(np.array_equal, _flat(made), expected)):
            raise NotCompilable("compiled, it gives other moves than it does in Python")
        if program.left_to_python <= len(states) * (_WIDE_SHARE if is_wide else _NARROW_SHARE):
            return program
    raise NotCompilable("its arithmetic needs more than 127 bits, or divides by a negative number")


def _flat(expansions: list[Expansion]) -> list[Words]:
    counted = [one._replace(ends=np.diff(one.ends, prepend=0)) for one in expansions]
    return [*map(np.concatenate, zip(*counted, strict=True))]


class Program:
    def __init__(self, rules: CheckedRules, translation: Translation, is_wide: bool, for_one_size: bool) -> None:
        self._rules, self._has_groups = rules, "shard_group" in translation.entries
        self.constants: Words = translation.constants.array()
        built_in = self.constants.tobytes() if for_one_size and len(self.constants) <= _MOST_BUILT_IN else None
        self.functions = _functions(rules, translation, is_wide, built_in)
        self._expand = _expansion_loop(self.functions, rules.words, self._has_groups)
        self.left_to_python = 0
        compile_now(self._expand, 12)

    def expand(self, rows: Words, room: int) -> Expansion:
        """The moves of as many states as fit the room, and of one at least."""
        room = max(room, _LEAST_ROOM)
        rows = np.ascontiguousarray(rows[:room])
        ends, movers, endings = np.empty((3, len(rows)), np.int64)
        children, depths = np.empty((room, rows.shape[1]), np.int64), np.empty(room, np.int64)
        groups, scratch = np.empty(room * self._has_groups, np.int64), np.empty(2 * room, np.int64)
        progress = np.zeros(2, np.int64)
        arrays = self.constants, rows, progress, scratch, ends, movers, endings, children, depths, groups
        addresses = [array.ctypes.data for array in arrays]
        while True:
            try:
                self._expand(len(rows), room, *addresses)
                break
            except Exception:  # whatever stopped it, Python gives the right moves or the right error
                done, used = progress.tolist()
                one = expand_plainly(self._rules, rows[done : done + 1], 1)
                if (end := used + len(one.children)) > room:
                    break
                ends[done], movers[done], endings[done] = end, one.movers[0], one.endings[0]
                children[used:end], depths[used:end], groups[used:end] = one.children, one.depths, one.groups
                progress[:] = done + 1, end
                self.left_to_python += 1
        done, used = progress.tolist()
        if not done:
            return self.expand(rows[:1], 8 * room)
        return Expansion(ends[:done], movers[:done], endings[:done], children[:used], depths[:used], groups[:used])


def compile_now(function: Any, integers: int) -> None:
    """Compile a kernel that takes only integers, or say where Numba failed."""
    try:
        with warnings.catch_warnings(action="ignore"):
            function.compile((numba.int64,) * integers)
    except Exception as error:  # Numba's own faults are of any class
        places = re.findall(r'File "([^"]+)", line (\d+)', str(error))
        file, line = next(
            (one for one in places if one[1] != "0" and Path(one[0]).parent.name != "compiling"), ("", "")
        )
        where = f"line {line} of {Path(file).name}" if file else "what one of its methods returns"
        raise NotCompilable(
            f"Numba cannot type {where}. Compiled code has ints, and tuples and lists of them"
        ) from None


def _functions(rules: CheckedRules, translation: Translation, is_wide: bool, built_in: bytes | None) -> Functions:
    as_state = widened if is_wide else narrowed
    bits, players, passes_turn = min(rules.bits, 127), len(rules.players), rules.passes_turn
    keeps_mover = rules.overrides("canonical") and (rules.ending == SCORE or players > 2)
    least, most = rules.final_range if rules.overrides(rules.ending) else (-1, -1)

    @inline
    def from_words(low: int, high: int) -> int:
        return wide(low, high)

    @inline
    def from_word(low: int, high: int) -> int:
        return low

    joined = from_words if is_wide else from_word

    @inline
    def load(scratch: Any, index: int) -> int:
        return joined(scratch[2 * index], scratch[2 * index + 1])

    @inline
    def emit(scratch: Any, room: int, made: int, child: int) -> int:
        if made >= MOST_MOVES:
            raise OverflowError
        if made < room:
            scratch[2 * made], scratch[2 * made + 1] = low_word(as_state(child)), high_word(as_state(child))
        return made + 1

    game = _run(translation, built_in, {"emit": emit, "text": tables.text, **exact.operators(is_wide)})
    moves, canonical = game["moves"], game["canonical"]
    to_move = _within(game["to_move"], 0, max(players - 1, 0))

    @_helper
    def children(constants: int, state: int, scratch: Any, room: int) -> int:
        if state < 0:  # its highest bit is set
            raise OverflowError
        count: int = moves(constants, state, scratch, room)
        following = to_move(constants, state) + 1
        for index in range(count if count <= room else 0):
            child = load(scratch, index)
            if child >> bits:
                raise OverflowError
            if passes_turn and to_move(constants, child) != (following if following < players else 0):
                raise OverflowError
            least_image = as_state(canonical(constants, child))
            if least_image >> bits or (keeps_mover and to_move(constants, least_image) != to_move(constants, child)):
                raise OverflowError
            emit(scratch, room, index, least_image)
        return count

    depth, ending = _within(game["depth"], 0, (1 << NARROW_BITS) - 1), _within(game["ending"], least, most)
    group = _within(game["shard_group"], 0, GROUPS - 1) if "shard_group" in game else to_move
    hint = _within(game["search_hint"], -(1 << 62), 1 << 62) if "search_hint" in game else None
    return Functions(load, children, depth, to_move, ending, group, hint)


def _helper(function: Any) -> Any:
    """Like `inline`, but it may build lists."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)


def _within(function: Any, least: int, most: int) -> Callable[[int, int], int]:
    def checked(constants: int, state: int) -> int:
        value: int = narrowed(function(constants, state))
        if not least <= value <= most:
            raise OverflowError
        return value

    return _helper(checked)  # type: ignore[no-any-return]


def _run(translation: Translation, built_in: bytes | None, provided: dict[str, Any]) -> dict[str, Any]:
    names: dict[str, Any] = {"__name__": __name__} | {OURS + name: value for name, value in provided.items()}
    names |= {name: tables.reader_of(*reader, built_in) for name, reader in translation.readers.items()}
    for file, definition in translation.definitions:
        exec(compile(ast.Module([definition], []), file, "exec"), names)
        names[definition.name] = _helper(names[definition.name])
    return {role: names[name] for role, name in translation.entries.items()}


def own_types() -> int:
    """For a kernel to hold, since its fingerprint does not see how our types are lowered."""
    return int(hashlib.sha256(Path(tables.__file__).read_bytes()).hexdigest()[:12], 16)


def _expansion_loop(functions: Functions, words: int, has_groups: bool) -> Any:
    load, children_of, depth_of, to_move, ending, shard_group, _ = functions
    version = own_types()

    @kernel
    def expand(
        count: int,
        room: int,
        constants: int,
        rows_at: int,
        progress_at: int,
        scratch_at: int,
        ends_at: int,
        movers_at: int,
        endings_at: int,
        children_at: int,
        depths_at: int,
        groups_at: int,
    ) -> int:
        rows, progress, scratch = pointer(rows_at), pointer(progress_at), pointer(scratch_at)
        children, depths, groups = pointer(children_at), pointer(depths_at), pointer(groups_at)
        used = progress[1]
        for index in range(progress[0], count):
            scratch[0], scratch[1] = rows[words * index], rows[words * index + 1] if words == 2 else 0
            state = load(scratch, 0)
            made = children_of(constants, state, scratch, room - used)
            if made > room - used:
                break
            depth = depth_of(constants, state)
            for move in range(made):
                child = load(scratch, move)
                for word in range(words):
                    children[words * used + word] = scratch[2 * move + word]
                depths[used] = depth_of(constants, child)
                if depths[used] <= depth:
                    raise OverflowError
                if has_groups:
                    groups[used] = shard_group(constants, child)
                used += 1
            pointer(movers_at)[index] = to_move(constants, state)
            pointer(endings_at)[index] = -1 if made else ending(constants, state)
            pointer(ends_at)[index], progress[0], progress[1] = used, index + 1, used
        return version

    return expand
