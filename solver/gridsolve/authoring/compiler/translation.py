"""Translates a game into one LLVM function that expands the states of a job."""

from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import cast

from llvmlite import ir

from gridsolve.authoring.compiler import job, numbers, sequences
from gridsolve.authoring.compiler.code import CELL, MOST_STEPS, OVERFLOWS, POINTER, Code, Facts
from gridsolve.authoring.compiler.entries import Methods
from gridsolve.authoring.compiler.errors import DeadEnd, NotCompilable, Refused
from gridsolve.authoring.compiler.scope import Primitive, Scope
from gridsolve.authoring.compiler.statements import Frame
from gridsolve.authoring.compiler.types import INT, type_of_constant
from gridsolve.authoring.compiler.values import Value, fixed

Entry = Callable[..., tuple[int, int]]
"""A function of entries.py or search_entries.py."""

_MOST_PASSES = 40
_STEPS_BEFORE_A_PAUSE = 1 << 27


def translate(entry: Entry, methods: Methods, state_words: int, bits: int) -> Code:
    """Translate a function, with arithmetic of so many bits. Raises NotCompilable or TooWide."""
    facts = Facts()
    try:
        for _ in range(_MOST_PASSES):
            facts.have_changed = False
            code = Code(bits, facts)
            _JobLoop(code, state_words).write(entry, methods)
            if not facts.have_changed:
                return code
    except Refused as refusal:
        raise NotCompilable(
            f"one of its methods is, or returns, something {refusal}".rstrip()
        ) from None
    except RecursionError:
        pass
    finally:
        type_of_constant.cache_clear()
    raise NotCompilable("its lists or tuples nest without limit")


class _JobLoop:
    """Writes the loop over the states of a job, around the code for one state."""

    def __init__(self, code: Code, state_words: int) -> None:
        self._code, self._builder, self._words = code, code.builder, state_words
        self._job = code.function.args[0]
        self._fields = {field: code.load(self._job, field) for field in (job.STATES, job.ROOM)}
        self._arrays = {
            field: code.load(self._job, field, POINTER) for field in range(job.ROWS, job.ARGUMENTS)
        }
        self._moves_done, self._steps_done = code.local(CELL(0)), code.local(CELL(0))

    def write(self, entry: Entry, methods: Methods) -> None:
        code, builder = self._code, self._builder
        builder.store(self._arrays[job.ARENA], code.arena)
        next_state = code.new_block()
        builder.branch(next_state)
        builder.position_at_end(next_state)

        index = code.load(self._job, job.STATES_DONE)
        self._return_if(builder.icmp_signed(">=", index, self._fields[job.STATES]), job.FINISHED)
        self._return_if(
            builder.icmp_signed(">", builder.load(self._steps_done), CELL(_STEPS_BEFORE_A_PAUSE)),
            job.PAUSED,
        )
        builder.store(code.load(self._job, job.MOVES_DONE), self._moves_done)
        builder.store(CELL(0), code.arena_used)
        builder.store(CELL(MOST_STEPS), code.steps_left)
        with suppress(DeadEnd):
            function = cast(FunctionType, entry)
            write_move = fixed(Primitive(self._write_move))
            arguments = [fixed(methods), self._read_state(index), write_move]
            for field in range(job.ARGUMENTS, job.ARGUMENTS + job.arguments_of(entry)):
                word = code.resized(code.load(self._job, field), code.integer)
                arguments.append(Value(INT, (word,)))
            result = Frame(code, function, code.facts.site(), []).call(function, *arguments)
            self._finish_state(index, *sequences.unpacked(code, result, 2))
            builder.branch(next_state)

    def _read_state(self, index: ir.Value) -> Value:
        code, builder = self._code, self._builder
        first_cell = builder.mul(index, CELL(self._words))
        state = code.load(self._arrays[job.ROWS], first_cell, ir.IntType(64 * self._words))
        code.give_up_if(
            builder.icmp_signed("<", state, state.type(0)), OVERFLOWS
        )  # It has all 128 bits.
        return Value(INT, (code.resized(state, code.integer),))

    def _write_move(self, scope: Scope, child: Value, *columns: Value) -> None:
        code, builder = self._code, self._builder
        move = builder.load(self._moves_done)
        self._return_if(builder.icmp_signed(">=", move, self._fields[job.ROOM]), job.FULL)
        state = code.resized(numbers.number(code, child).words[0], ir.IntType(64 * self._words))
        code.store(state, self._arrays[job.CHILDREN], builder.mul(move, CELL(self._words)))
        for field, value in zip((job.FIRST_COLUMN, job.SECOND_COLUMN), columns, strict=True):
            code.store(numbers.index(code, value), self._arrays[field], move)
        builder.store(builder.add(move, CELL(1)), self._moves_done)

    def _finish_state(self, index: ir.Value, first: Value, second: Value) -> None:
        code, builder = self._code, self._builder
        moves_done = builder.load(self._moves_done)
        code.store(numbers.index(code, first), self._arrays[job.FIRST_RESULTS], index)
        code.store(numbers.index(code, second), self._arrays[job.SECOND_RESULTS], index)
        code.store(moves_done, self._arrays[job.ENDS], index)
        code.store(moves_done, self._job, job.MOVES_DONE)
        code.store(builder.add(index, CELL(1)), self._job, job.STATES_DONE)
        steps = builder.sub(CELL(MOST_STEPS), builder.load(code.steps_left))
        builder.store(builder.add(builder.load(self._steps_done), steps), self._steps_done)

        new_marks = CELL(0)
        for cell, reached in enumerate(code.reached, job.MARKS):
            known, marks = code.load(self._job, cell), builder.load(reached)
            code.store(builder.or_(known, marks), self._job, cell)
            new_marks = builder.or_(new_marks, builder.and_(marks, builder.not_(known)))
        self._return_if(builder.icmp_signed("!=", new_marks, CELL(0)), job.NEW_BRANCH)

    def _return_if(self, condition: ir.Value, status: int) -> None:
        with self._builder.if_then(condition, likely=False):
            self._builder.ret(CELL(status))
