"""The LLVM function that is being written, and what one pass over a game leaves for the next."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from llvmlite import ir

from gridsolve.authoring.compiler.errors import DeadEnd, NotCompilable
from gridsolve.authoring.compiler.types import Items, Type

if TYPE_CHECKING:
    from gridsolve.authoring.compiler.values import Value

BIT, CELL, POINTER = ir.IntType(1), ir.IntType(64), ir.PointerType()
"""Memory is counted in cells of 64 bits."""

MOST_STEPS = 1 << 30
"""The turns of loops that one state may take. Python would need minutes for them."""

ARENA_CELLS = 1 << 20
"""The lists of one state are built side by side in an arena, which the next state uses again."""

FIRST_FAILURE = 16
"""The function returns this number plus an index in `Code.failures` when it gives up."""

OVERFLOWS = "a number overflows"
RAISES = "it raises an exception"
NEVER_ENDS = "a loop does not end"

_MOST_BLOCKS = 20_000

Variable = tuple[int, str]
"""The site of a scope, and a name in it."""


class Place(NamedTuple):
    """A line of the game's own code."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"line {self.line} of {self.file}"


class Failure(NamedTuple):
    """Where and why compiled code gives up."""

    place: Place | None
    reason: str


class Facts:
    """The types of lists and of loops' variables, which are known only once all their uses were
    seen.

    A game is translated again and again until a pass changes none of them. Only that pass is kept.
    """

    def __init__(self) -> None:
        self.have_changed = False
        self._sites: dict[Hashable, int] = {}
        self._items: dict[int, Items] = {}
        self._carried: dict[int, dict[Variable, Type]] = {}

    def site(self, *path: Hashable) -> int:
        """Return a number for a place in the inlined code, which is the same in every pass."""
        return self._sites.setdefault(path, len(self._sites))

    def items(self, site: int) -> Items:
        """Return the item type of the lists that are made at a site."""
        return self._items.setdefault(site, Items(self.change))

    def carried(self, site: int) -> dict[Variable, Type]:
        """Return the types of the variables that the loop at a site changes."""
        return self._carried.setdefault(site, {})

    def change(self) -> None:
        self.have_changed = True


class Code:
    """One pass's function. It takes the address of a job, and returns a status."""

    def __init__(self, bits: int, facts: Facts) -> None:
        self.facts = facts
        self.integer = ir.IntType(bits)
        """The machine type of every Python int."""
        self.module = ir.Module()
        self.function = ir.Function(self.module, ir.FunctionType(CELL, [POINTER]), "expand")
        self._prologue = ir.IRBuilder(self.function.append_basic_block())
        self.builder = ir.IRBuilder(self.function.append_basic_block())
        self._prologue.position_before(self._prologue.branch(self.builder.block))

        self.variables: dict[Variable, Value] = {}
        """What each variable holds at the point that is being written."""
        self.place: Place | None = None
        self.constants: list[tuple[Any, Type]] = []
        """The collections that the code reads, each with the type in which it reads it."""
        self.failures: dict[Failure, ir.Block] = {}
        self.reached: list[ir.Value] = []
        """Cells with a bit for each branch, which is set when control takes it."""
        self._branches: dict[Hashable, int] = {}

        self.steps_left = self.local(CELL(MOST_STEPS))
        self.arena, self.arena_used = self.local(POINTER(None)), self.local(CELL(0))

    def local(self, initial: ir.Constant) -> ir.Value:
        """Return the address of a new machine variable."""
        address = self._prologue.alloca(initial.type)
        self._prologue.store(initial, address)
        return address

    def new_block(self) -> ir.Block:
        if len(self.function.blocks) > _MOST_BLOCKS:
            raise NotCompilable("its code is too long once every call is written out")
        return self.function.append_basic_block()

    def resized(self, number: ir.Value, to: ir.IntType) -> ir.Value:
        """Return a signed number in another width, in which it must fit."""
        return (
            self.builder.sext(number, to)
            if number.type.width < to.width
            else self.builder.trunc(number, to)
        )

    def offset(self, address: ir.Value, cells: ir.Value | int) -> ir.Value:
        """Return the address that lies so many cells further."""
        return self.builder.gep(
            address, [CELL(cells) if isinstance(cells, int) else cells], source_etype=CELL
        )

    def load(
        self, address: ir.Value, cells: ir.Value | int = 0, machine_type: ir.Type = CELL
    ) -> ir.Value:
        return self.builder.load(self.offset(address, cells), align=8, typ=machine_type)

    def store(self, word: ir.Value, address: ir.Value, cells: ir.Value | int = 0) -> None:
        self.builder.store(word, self.offset(address, cells), align=8)

    def give_up_if(self, condition: ir.Value, reason: str) -> None:
        """Leave the state to Python if a condition holds."""
        otherwise = self.new_block()
        self.builder.cbranch(condition, self._failure(reason), otherwise).set_weights([1, 10_000])
        self.builder.position_at_end(otherwise)

    def give_up(self, reason: str) -> NoReturn:
        """Leave the state to Python."""
        self.builder.branch(self._failure(reason))
        raise DeadEnd

    def _failure(self, reason: str) -> ir.Block:
        failure = Failure(self.place, reason)
        if failure not in self.failures:
            block = self.new_block()
            ir.IRBuilder(block).ret(CELL(FIRST_FAILURE + len(self.failures)))
            self.failures[failure] = block
        return self.failures[failure]

    def count_step(self) -> None:
        """Count a turn of a loop that may never end, since no signal can interrupt machine code."""
        left = self.builder.sub(self.builder.load(self.steps_left), CELL(1))
        self.builder.store(left, self.steps_left)
        self.give_up_if(self.builder.icmp_signed("<", left, CELL(0)), NEVER_ENDS)

    def mark_branch(self, *branch: Hashable) -> None:
        """Note that control came here. The first state to do so is held against Python."""
        cell, bit = divmod(self._branches.setdefault(branch, len(self._branches)), 63)
        if cell == len(self.reached):
            self.reached.append(self.local(CELL(0)))
        marks = self.builder.or_(self.builder.load(self.reached[cell]), CELL(1 << bit))
        self.builder.store(marks, self.reached[cell])

    def allocate(self, cells: ir.Value) -> ir.Value:
        """Return the address of so many cells, which last until the next state."""
        builder = self.builder
        start = builder.load(self.arena_used)
        end = builder.add(start, cells)
        self.give_up_if(
            builder.icmp_unsigned(">", end, CELL(ARENA_CELLS)), "its lists are too long"
        )
        builder.store(end, self.arena_used)
        return self.offset(builder.load(self.arena), start)
