"""Writes random games in Python, for holding the compiler against the interpreter.

A program is made from templates, in which `<kind>` stands for any expression of that kind and
`<$kind>` for a variable. They lean towards what a compiler may get wrong: aliases, side effects
inside operands, lazy iterators, NumPy's numbers, unbound names and overflow. Now and then the kind
is wrong on purpose.
"""

import re
from collections.abc import Sequence
from random import Random

PREAMBLE = """\
import enum, functools, typing
import numpy as np
import gridsolve

class Side(enum.IntEnum):
    LEFT, RIGHT = 1, 2

class Step(typing.NamedTuple):
    rows: int
    cols: int

INTS, FLAGS, RAGGED = [3, -1, 4, 1, 5], [True, False, True], [[1], [2, 3], [], [7, 7, 0]]
PAIRS, STEPS, LONG = ((0, 1), (2, -3), (0, 0)), [Step(1, 2), Step(0, 5)], tuple(range(-3, 9))
ARRAY, GRID = np.array([5, 0, -2, 1 << 62, 9]), np.array([[1, 2, 0], [-4, 5, 6]])
LARGE = [[key, -key << 20] for key in range(1500)]
MASKED, SOMETIMES = np.array([True, False, True]), [4, None, 0]
SQUARES, BY_PAIR = {key: key * key for key in range(-2, 9)}, {(0, 1): 7, (1, 1): 8, (2, 0): 9}
MARKED, SETS, NAMES = {0, 3, 8, 21, 1 << 40}, [{1, 2}, set(), {0}], ["a", "b", "c"]

def leaves(number):
    yield "low", (int(number) & (1 << 40) - 1) << 1 | 1
    yield "high", (int(number) >> 40 & (1 << 60) - 1) << 1 | 1
"""

GAME = """
class Game(gridsolve.Rules):
    state_bits = {bits}

    def __init__(self, size):
        self.size = size

    def roots(self):
        return [0]

    def depth(self, state):
        return state & 1

    def moves(self, state):
        if state & 1:
            return
        n, size = state >> 1, self.size
"""

_INT = """
    <int> + <int>; <int> - <int>; <int> * <int>; <int> & <int>
    <int> | <int>; <int> ^ <int>; <int> + <bool>
    <int> // <divisor>; <int> % <divisor>; <int> << <small>
    <int> >> <small>; <int> >> <int>; <small> ** <small>
    -<int>; ~<int>; +<int>; abs(<int>); int(<int>)
    pow(<int>, <small>); <bool>; <bool> + <bool>; -<bool>
    (<int>).bit_count(); of_items(<items>); bin(<int>).count('1'); (<$int>).bit_length()
    divmod(<int>, <divisor>)[<bit>]
    min(<int>, <int>); max(<int>, <int>, <int>); min(<items>)
    max(<items>, default=<int>); sum(<items>)
    sum(<items>, <int>); len(<sized>); <sized>[<index>]; <pair>[<bit>]; <int> if <test> else <int>
    <int> and <int>; <int> or <int>; <$list>.pop(); <$list>.pop(<index>); <list>.count(<small>)
    <tuple>.index(<small>); <$list>.index(<small>); ARRAY[<index>]
    GRID[<bit>, <index>]; GRID[<bit>][<index>]
    SQUARES[<small>]; SQUARES.get(<int>, <int>); BY_PAIR.get(<pair>, 0); <maybe> or 0; <maybe>
    LARGE[<int> % 1500][<bit>]
    of_int(<int>); of_list(<list>, <int>); cached(<int>)
    of_int(b=<int>, a=<int>); of_int(*<pair>); (w := <int>)
"""
_BOOL = """
    <int> == <int>; <int> != <int>; <int> < <int>
    <int> >= <int>; <small> < <int> <= <int>; not <test>
    <int> in <sized>; <small> not in <items>; <small> in (<int>, <int>)
    <int> in MARKED; <small> in {1, 2}
    <pair> in BY_PAIR; <pair> in <pairs>; <small> in SETS[<index>]
    <int> in <range>; <small> in SQUARES
    any(<items>); all(<items>); bool(<test>)
    <maybe> is None; <maybe> is not None; <maybe> == <maybe>
    <list> == <list>; <list> < <list>; <tuple> != <tuple>
    <tuple> >= <tuple>; <pair> < <pair>; <pair> == <pair>
    <nested> == <nested>; <nested> <= <nested>; FLAGS[<index>]
    MASKED[<index>]; ARRAY[<index>] > <small>
    <int> in ARRAY; <bool> & <bool>; <bool> | <bool>; <bool> ^ <bool>
"""
_LIST = """
    []; [<int>]; [<int>, <int>, <int>]; [<bool>, <bool>]
    [<small>] * <small>; <list> + <list>; list(<items>)
    [<int> for <new> in <items>]; [<bool> for <new> in <items> if <test>]
    sorted(<items>); <list>.copy()
    [<int> for <new> in <items> for <new> in <range>]; [<int> for <new>, <new> in <pairs>]
    [*<items>, <int>]
    sorted(<items>, reverse=<bool>); <list>[<slice>]
    <nested>[<index>]; <list> if <test> else <list>
    <list> or <list>; INTS; <small> * <list>; makes_list(<int>); same(<list>)
"""
_TUPLE = """
    (); (<int>,); <pair>; (<int>, <int>, <int>)
    tuple(<items>); <tuple> + <tuple>; <tuple>[<slice>]; LONG
    <tuple> * <small>; <tuple> if <test> else <tuple>; (*<items>, <int>); min(<tuple>, <tuple>)
"""
_ITEMS = """
    <list>; <list>; <tuple>; <range>; ARRAY
    MARKED; SQUARES.values(); reversed(<sized>); lazily(<$list>, <int>)
    (<int> for <new> in <items>); (<int> for <new> in <items> if <test>)
    (<bool> for <new> in <$list>)
    (<int> for <new>, <new> in <pairs>); shifted(<list>, <int>); either(<int>); GRID[<bit>]; b'az'
    map(abs, <items>); map(cached, <tuple>); <$items>; <range> if <test> else range(3)
    <items> if <test> else None
"""
_PAIRS = """
    PAIRS; STEPS; enumerate(<items>)
    enumerate(<items>, <small>); zip(<items>, <sized>); SQUARES.items()
    zip(<sized>, <sized>, strict=True); [<pair>, <pair>]
    sorted(<pairs>); [<pair> for <new> in <items>]
    list(<pairs>); (<pair> for <new> in <items>); BY_PAIR
"""
_TEXT = """
    'move'; f'{<int>}-{<list>}'; f'{<$int>:03d}'; str(<int>)
    NAMES[<index>]; 'xyz'[<index>]; chr(<int> % 200 - 3)
    <text> + <text>; '%d %s' % (<int>, <maybe>); '{}{k}'.format(<int>, k=<pair>); <text>.upper()
    '-'.join(str(<int>) for <new> in <items>); <text> if <test> else <text>; <text> * <small>
    <text>[<small>:<int>]; <text>.zfill(<int>); <text>.ljust(<small>, '.')
"""
_STATEMENTS = """
    <=int> = <int>; <=int> = <int>; <=list> = <list>
    <=list> = <$list>; <=tuple> = <tuple>; <=pair> = <pair>
    <=nested> = <nested>; <=maybe> = <maybe>; <=int>, <=int> = <pair>; <=int>, <=int> = <items>
    <=list> = <=list> = <list>; <$int> += <int>; <$int> ^= <int>
    <$int> //= <divisor>; <$int> <<= <small>
    <$list>[<index>] = <int>; <$list>[<index>] += <int>; <$list>[<$list>.pop() % 2] -= <$list>.pop()
    <$list>[<index>], <$list>[<index>] = <int>, <int>; <$list> += <items>; <$tuple> += <tuple>
    <$list>.append(<int>); <$list>.append(<int>)
    <$list>.extend(<items>); <$list>.insert(<small> - 3, <int>)
    <$list>.remove(<small>); <$list>.reverse(); <$list>.sort()
    <$list>.clear(); <$nested>.append(<list>)
    <$nested>[<index>].append(<int>); <$nested>[<index>] += <list>
    <$nested>[<index>] = <list>; <$nested>.sort()
    assert <int> != 3; of_list(<$list>, <int>); <=items> = <items>; <=items> = <items>
    <$list>[<small> - 2:<small>] = <sized>; <$list>[:<index>] = <list>; <$list>[<index>:] = <tuple>
"""


def _split(templates: str) -> list[str]:
    return [template.strip() for template in re.split("[;\n]", templates) if template.strip()]


_TEMPLATES = {
    "int": _split(_INT),
    "bool": _split(_BOOL),
    "list": _split(_LIST),
    "tuple": _split(_TUPLE),
    "items": _split(_ITEMS),
    "pairs": _split(_PAIRS),
    "text": _split(_TEXT),
    "pair": _split(
        "(<int>, <int>); (<small>, <bit>); divmod(<int>, <divisor>); PAIRS[<index>]; max(<pairs>)"
    ),
    "nested": _split(
        "[<list>, <list>]; [<list>] * 2; [<list> for <new> in <range>]; RAGGED; <nested>[<slice>]"
    ),
    "maybe": _split(
        "None; <int> if <test> else None; SOMETIMES[<index>]; SQUARES.get(<int>); <small>"
    ),
    "range": _split(
        "range(<small>); range(<small> - 3, <small>); range(<small>, <small> - 6, <small> - 7)"
    ),
    "slice": _split(":; <small>:; :<small> - 3; ::-1; <small> - 4:<small>:<small> - 3; 1:2; ::2"),
    "sized": _split("<list>; <$list>; <tuple>; <range>"),
    "test": _split(
        "<bool>; <bool>; <int>; <list>; <maybe>; <tuple>; <test> and <test>; <test> or <test>"
    ),
    "small": _split("<int> % 6; <$int> & 3; n % 5; 0; 1; 2; 3"),
    "index": _split("<int> % 2; <$int> & 1; 0; 0; -1; 1; n % 3 - 1; <bool>"),
    "bit": _split("0; 1; -1; <int> & 1"),
    "divisor": _split("<small> + 1; 7; 8; <int>; 1 + abs(<int>)"),
}
_LEAVES = {
    "int": _split(
        "n; n; n % 7; n >> 2; size; 0; 1; 5; -3; True; Side.RIGHT; STEPS[1].cols; 1 << 61; -(1 << "
        "63)"
    ),
    "bool": _split("n > 9; n & 1 == 0; n % 3 == 1; True; False"),
    "list": _split("[n, 1]; [2, n % 4, 2]; [n & 3]"),
    "tuple": _split("(n, 1); (4, n % 3, 0)"),
    "pair": _split("(n, 2); (n & 1, 1)"),
    "nested": _split("[[n], [1, 2]]"),
    "maybe": _split("None; n"),
    "items": _split("[n, 3]; range(n % 4); INTS"),
    "pairs": _split("PAIRS"),
    "text": _split("'move'"),
}
_STATEMENT_TEMPLATES = _split(_STATEMENTS)
_HOLE = re.compile(r"<([$=]?)([a-z]+)>")
_WRONG_KIND, _UNBOUND_NAME = 0.002, 0.01

# Each helper has its parameters with their kinds, and the lines that follow its random statements.
_HELPERS: dict[str, tuple[dict[str, str], list[str]]] = {
    "cached(a)": ({"a": "int"}, ["return a * 3 ^ 5"]),
    "same(l)": ({"l": "list"}, ["return l"]),
    "of_int(a, b=2)": ({"a": "int", "b": "int"}, ["return <int>"]),
    "makes_list(a)": ({"a": "int"}, ["if <test>:", "    return []", "return <list>"]),
    "of_list(l, a)": ({"l": "list", "a": "int"}, ["l.append(a)", "return <int>"]),
    "of_items(g)": ({"g": "items"}, ["return <int> + sum(g)"]),
    "shifted(l, a)": ({"l": "list", "a": "int"}, ["return (x + a for x in l)"]),
    "either(a)": ({"a": "int"}, ["if <test>:", "    return <tuple>", "return <list>"]),
    "lazily(l, a)": (
        {"l": "list", "a": "int"},
        ["l.append(a)", "yield len(l)", "yield l.pop()", "yield from <items>"],
    ),
}


def random_program(seed: int) -> str:
    """Return the text of a game. Its even states have moves that show its variables."""
    random = Random(seed)
    parts, helpers = [PREAMBLE], list[str]()
    for signature, (parameters, last_lines) in _HELPERS.items():
        writer = _Writer(random, helpers, parameters)
        if signature.startswith("cached"):
            parts.append(f"@functools.cache\ndef {signature}:\n    {last_lines[0]}\n")
        else:
            lines = ["n, size = a, 4" if "a" in parameters else "n, size = 6, 4"]
            lines += writer.block(random.randrange(2), nesting=1) + [
                writer.fill(line, 1) for line in last_lines
            ]
            parts.append("\n".join([f"def {signature}:", *_indented(lines)]) + "\n")
        helpers.append(signature.partition("(")[0])

    writer = _Writer(random, helpers, {}, shows_values=True)
    lines = writer.block(random.randrange(1, 6), nesting=2) + writer.showing_all()
    parts.append(
        GAME.format(bits=random.choice([63, 63, 126])) + "\n".join(_indented(_indented(lines)))
    )
    return "\n".join(parts) + "\n"


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]


class _Writer:
    """Writes the body of one function."""

    def __init__(
        self,
        random: Random,
        helpers: Sequence[str],
        parameters: dict[str, str],
        shows_values: bool = False,
    ) -> None:
        self._random, self._shows_values = random, shows_values
        self._later_helpers = {name.partition("(")[0] for name in _HELPERS} - set(helpers)
        self._variables = dict(parameters)
        self._ever_assigned = dict(parameters)
        self._loops = 0

    def block(self, statements: int, nesting: int) -> list[str]:
        return [line for _ in range(statements) for line in self._statement(nesting)]

    def showing_all(self) -> list[str]:
        return [
            line for name, kind in self._variables.items() for line in self._showing(name, kind)
        ]

    def fill(self, template: str, depth: int) -> str:
        """Fill the holes of a template. The names that it assigns to exist only afterwards."""
        assigned: dict[str, str] = {}
        loop_names = [self._random.choice("xyz") for _ in range(template.count("<new>"))]
        before, names = dict(self._variables), iter(loop_names)

        def filled(hole: re.Match[str]) -> str:
            mark, kind = hole.groups()
            if kind == "new":
                return next(names)
            if mark == "=":
                name = (
                    f"{kind}{self._random.randrange(3)}"
                    if self._random.random() < 0.9
                    else "reused"
                )
                assigned[name] = kind
                return name
            # What follows `in` is evaluated before the loop's own names exist.
            is_iterable = template[: hole.start()].endswith("> in ")
            self._variables = before if is_iterable else before | dict.fromkeys(loop_names, "int")
            return self._variable(kind) if mark else self._expression(kind, depth)

        text = _HOLE.sub(filled, template)
        self._variables = before | assigned
        self._ever_assigned |= assigned
        return text

    def _variable(self, kind: str) -> str:
        known = self._ever_assigned if self._random.random() < _UNBOUND_NAME else self._variables
        names = [name for name, its_kind in known.items() if its_kind == kind]
        return (
            self._random.choice(names)
            if names
            else "n"
            if kind == "int"
            else self._random.choice(_LEAVES[kind])
        )

    def _expression(self, kind: str, depth: int) -> str:
        random = self._random
        if kind != "slice" and random.random() < _WRONG_KIND:
            kind = random.choice([*_LEAVES])
        if kind in _LEAVES and (depth <= 0 or random.random() < 0.25):
            is_variable = kind in self._variables.values() and random.random() < 0.7
            return self._variable(kind) if is_variable else f"({random.choice(_LEAVES[kind])})"
        usable = [
            one
            for one in _TEMPLATES[kind]
            if not any(f"{name}(" in one for name in self._later_helpers)
        ]
        if depth < 0:
            usable = [one for one in usable if f"<{kind}>" not in one]
        text = self.fill(random.choice(usable), depth - 1)
        return text if kind == "slice" else f"({text})"

    def _statement(self, nesting: int) -> list[str]:
        random = self._random
        choice = random.random()
        if nesting and choice < 0.12:
            return self._compound("if <test>:", nesting) + self._else(nesting)
        if nesting and choice < 0.27:
            header = random.choice(
                ["for <=int> in <items>:"] * 2 + ["for <=int>, <=int> in <pairs>:"]
            )
            return self._compound(header, nesting, is_loop=True) + self._else(nesting, chance=0.2)
        if nesting and choice < 0.32:
            counter = f"turns{nesting}"
            header = f"while ({counter} := {counter} + 1) < 4 and <test>:"
            return [
                f"{counter} = 0",
                *self._compound(header, nesting, is_loop=True),
                *self._else(nesting, chance=0.2),
            ]
        if self._loops and choice < 0.42:
            return [self.fill("if <test>:", 1), f"    {random.choice(['break', 'continue'])}"]
        if self._shows_values and choice < 0.55:
            return [self.fill(random.choice(["yield from leaves(<int>)", "yield <text>, 1"]), 3)]

        template = random.choice(
            [one for one in _STATEMENT_TEMPLATES if "of_list" not in one or self._shows_values]
        )
        needed = {kind for mark, kind in _HOLE.findall(template) if mark == "$"} - set(
            self._variables.values()
        )
        return [
            *(self.fill(f"<={kind}> = <{kind}>", 1) for kind in sorted(needed)),
            self.fill(template, 2),
        ]

    def _compound(self, header: str, nesting: int, is_loop: bool = False) -> list[str]:
        before = dict(self._variables)
        first_line = self.fill(header, 2)
        self._loops += is_loop
        body = self.block(self._random.randrange(1, 4), nesting - 1)
        self._loops -= is_loop
        if self._shows_values:
            new = {name: kind for name, kind in self._variables.items() if name not in before}
            body += [line for name, kind in new.items() for line in self._showing(name, kind)]
        self._variables = before
        return [first_line, *_indented(body)]

    def _else(self, nesting: int, chance: float = 0.5) -> list[str]:
        return self._compound("else:", nesting) if self._random.random() < chance else []

    def _showing(self, name: str, kind: str) -> list[str]:
        if kind == "items" and self._random.random() < 0.5:
            return []  # It may have been read already.
        if kind == "int":
            return [f"yield from leaves({name})"]
        if kind == "maybe":
            return [f"yield from leaves(-77 if {name} is None else {name})"]
        if kind == "nested":
            return [
                f"yield from (move for row in {name} for item in (*row, "
                "99) for move in leaves(item))"
            ]
        return [f"yield from (move for item in (*{name}, 88) for move in leaves(item))"]
