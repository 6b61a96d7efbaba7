"""Results in words."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gridsolve.core.amounts import format_bytes

if TYPE_CHECKING:
    import gridsolve

_MOVES_SHOWN, _LINE_SHOWN, _WIDEST_BOARD = 120, 40, 40
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else 'plies' if noun == 'ply' else noun + 's'}"


def duration(seconds: float) -> str:
    for unit, length in (("years", 31_557_600), ("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.1f} s"


def amount(number: float) -> str:
    if number >= 1e15:
        return f"{number:.1e}"
    for unit, size in (("trillion", 1e12), ("billion", 1e9), ("million", 1e6)):
        if number >= size:
            return f"{number / size:.1f} {unit}"
    return f"{number:,.0f}"


def columns(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def listed(moves: Sequence[str], most: int) -> str:
    return " ".join(moves[:most]) + (f" ... and {len(moves) - most:,} more" if len(moves) > most else "")


def signed(margin: int) -> str:
    return f"{margin:+}" if margin else "0"


def verdict(
    wins: bool, winner: str | None, margin: int | None, plies: int | None, player: str = "The player to move"
) -> str:
    sentence = f"{winner.title()} wins" if winner else f"{player} {'wins' if wins else 'loses'}"
    if margin is not None:
        return sentence + (
            f" by {counted(abs(margin), 'segment')}"
            if margin
            else ": the segments come out even, so Flats runs out first"
        )
    return sentence + (f" in {counted(plies, 'ply')}" if plies else "")


def run(result: gridsolve.Solved | gridsolve.Proof) -> str:
    from gridsolve import Solved

    return _solved(result) if isinstance(result, Solved) else _proof(result)


def _solved(solved: gridsolve.Solved) -> str:
    sentence = verdict(solved.wins, solved.winner, solved.margin, solved.plies, "The first player")
    lines = [f"{solved.game} {solved.size}: {sentence}."]
    lines.append(f"  Winning first moves: {listed(solved.winning_moves, 40) or 'none'}")
    took = "already solved" if solved.already_solved else f"solved in {duration(solved.seconds)}"
    lines.append(f"  {counted(solved.states, 'state')}, {took}, digest {solved.digest}")
    return "\n".join(lines + [f"  Parquet in {solved.exported_to}"] * bool(solved.exported_to))


def _proof(proof: gridsolve.Proof) -> str:
    sentence = verdict(proof.wins, proof.winner, proof.margin, None)
    if proof.size is None:
        return "\n".join([f"{sentence}, by the golden ratio.", *(f"  Leave {move.move}" for move in proof.moves or ())])
    after = f" after {proof.position}" if proof.position else ""
    lines = [f"{proof.game} {proof.size}{after}: {sentence}."]
    if proof.moves:
        lines += _moves(proof.moves)
    elif proof.move:
        lines.append(f"  A winning move: {proof.move}")
    return "\n".join([*lines, f"  By search, {counted(proof.nodes, 'node') if proof.nodes else 'with no new nodes'}."])


def answer(found: gridsolve.Answer, board: str) -> str:
    sentence = verdict(found.wins, found.winner, found.margin, found.plies)
    if not found.moves:
        sentence = f"The game is over. {sentence}"
    elif found.to_move:
        sentence = f"{found.to_move.title()} to move. {sentence}"
    lines = [
        f"{found.game} {found.size}  {found.position}".rstrip(),
        "",
        *([board, ""] if board else []),
        f"{sentence}.",
    ]
    if found.grundy is not None:
        lines.append(f"Its Grundy value is {found.grundy}.")
    if found.moves:
        line = found.best_line or ()
        unshown = max(len(line), found.plies or 0) > _LINE_SHOWN
        lines += [
            "",
            *_moves(found.moves),
            "",
            _wrapped("Best line: ", " ".join(line[:_LINE_SHOWN]) + " ..." * unshown),
        ]
    return "\n".join(lines)


def _moves(moves: Sequence[Any]) -> list[str]:
    """One line for each value."""
    groups: dict[str, list[str]] = {}
    shown = 0
    for move in moves[:_MOVES_SHOWN]:
        plies = getattr(move, "plies", None)
        value = f", margin {signed(move.margin)}" if move.margin is not None else f" in {plies}" if plies else ""
        if len(groups) < 16 or move.margin is not None:
            groups.setdefault(("wins" if move.wins else "loses") + value, []).append(move.move)
            shown += 1
    width = max(map(len, groups))
    lines = [_wrapped(f"  {label:<{width}}  ", " ".join(names)) for label, names in groups.items()]
    return lines + [f"  ... and {counted(len(moves) - shown, 'more move')}; --json lists all"] * (shown < len(moves))


def _wrapped(label: str, text: str) -> str:
    return textwrap.fill(text, 100, initial_indent=label, subsequent_indent=" " * len(label), break_on_hyphens=False)


def batch_line(fields: dict[str, Any]) -> str:
    if "error" in fields:
        return f"line {fields['line']}: {fields['error']}"
    best = f" Best: {fields['moves'][0].move}" if fields["moves"] else ""
    sentence = verdict(fields["wins"], fields["winner"], fields["margin"], fields["plies"])
    return f"line {fields['line']}: {fields['position'] or 'start'}: {sentence}.{best}"


def outcomes(found: Sequence[gridsolve.Outcome]) -> str:
    def cell(outcome: gridsolve.Outcome) -> str:
        winner = outcome.winner[0].upper() if outcome.winner else "1st" if outcome.wins else "2nd"
        marks = "s" * (outcome.method == "search") + "p" * outcome.published
        return " ".join(
            filter(None, [winner + ("" if outcome.margin is None else signed(outcome.margin)), marks and f"({marks})"])
        )

    by_size = {tuple(map(int, outcome.size.split("x"))): outcome for outcome in found}
    if len(next(iter(by_size))) == 1:
        rows = [["size", "winner"], *([outcome.size, cell(outcome)] for outcome in found)]
    else:
        heights, widths = (sorted(set(sides)) for sides in zip(*by_size, strict=True))
        rows = [["rows\\cols", *map(str, widths)]]
        rows += [[str(r), *(cell(by_size[r, c]) if (r, c) in by_size else "" for c in widths)] for r in heights]
    names = sorted(
        {f"{outcome.winner[0].upper()}: {outcome.winner.title()} wins" for outcome in found if outcome.winner}
    )
    key = "; ".join(names or ["1st, 2nd: the player who wins"])
    key += ", with the margin (Flats minus Steeps)." if any(outcome.margin is not None for outcome in found) else "."
    key += "\n(s): by search." * any(outcome.method == "search" for outcome in found)
    key += "\n(p): published with gridsolve, not computed here." * any(outcome.published for outcome in found)
    return f"Who wins {found[0].game}\n\n{columns(rows)}\n\n{key}"


def safe_squares(table: gridsolve.Table, pairs: Sequence[tuple[int, int]], most: int, grundy: bool) -> str:
    from gridsolve.core.size import Size, parse_size, square_name
    from gridsolve.games.wythoff.game import draw_squares

    size, lady = parse_size(table.size), table.game == "lady"
    corner, safe = (Size(*(min(side, _WIDEST_BOARD) for side in size)), {*pairs, *(pair[::-1] for pair in pairs)})
    signs = [["●" if (a, b) in safe else "·" for b in range(corner.cols)] for a in range(corner.rows)]
    if grundy:
        name = (lambda a, b: square_name(a, size.cols - 1 - b)) if lady else "{},{}".format
        values = table.lookup([name(a, b) for a in range(corner.rows) for b in range(corner.cols)]).grundy
        assert values is not None
        signs = values.reshape(corner).astype(str).tolist()
    if lady and corner == size and not grundy:
        board = draw_squares(size, signs)
    else:
        lines = [*([str(a), *signs[a]] for a in reversed(range(corner.rows))), ["", *map(str, range(corner.cols))]]
        width = max(len(cell) for line in lines for cell in line)
        board = "\n".join(" ".join(cell.rjust(width) for cell in line) for line in lines)
    title = "Grundy values" if grundy else "● is safe: the player to move loses there"
    part = f" (piles below {_WIDEST_BOARD})" * (corner != size)
    rows = [["k", "pair", "kφ", "kφ²"]]
    rows += [
        [str(k), f"{a},{b}", f"{k * _GOLDEN_RATIO:.3f}", f"{k * _GOLDEN_RATIO**2:.3f}"]
        for k, (a, b) in enumerate(pairs[:most])
    ]
    more = f"\n... of {len(pairs):,}; --pairs N lists more" * (len(pairs) > most)
    return f"{table.game} {table.size}: {title}{part}\n\n{board}\n\n{columns(rows)}{more}"


def statuses(found: Sequence[gridsolve.Status]) -> str:
    rows = [["game", "size", "kind", "state", "so far", "disk", ""]]
    for one in found:
        state = f"{one.state}: {one.phase}, {one.fraction:.0%}" if one.phase else one.state
        work = (
            counted(one.states, "state")
            if one.states is not None
            else counted(one.nodes, "node")
            if one.nodes is not None
            else ""
        )
        note = one.detail or (f"digest {one.digest}" if one.digest else "")
        rows.append(
            [one.game, one.size, one.kind + ", grundy" * one.grundy, state, work, format_bytes(one.bytes), note]
        )
    return columns(rows)


def published(found: Sequence[gridsolve.Published]) -> str:
    rows = [["game", "size", "outcome", "method", "bytes", "datasets"]]
    for one in found:
        outcome = one.outcome
        winner = outcome.winner or ("first player" if outcome.wins else "second player")
        value = winner + ("" if outcome.margin is None else f" {signed(outcome.margin)}")
        rows.append([one.game, one.size, value, outcome.method, format_bytes(one.bytes), ", ".join(one.datasets)])
    return columns(rows)


def plan(planned: gridsolve.Plan) -> str:
    rows = [
        ["  states", amount(planned.states)],
        [
            "  memory",
            f"{format_bytes(planned.memory_bytes)} a node; "
            f"the least budget is {format_bytes(planned.least_memory_bytes)}",
        ],
        ["  disk", f"{format_bytes(planned.table_bytes)}, and {format_bytes(planned.export_bytes)} for the export"],
        [
            "  time",
            f"{duration(planned.seconds)} on {counted(planned.nodes, 'node')} of {counted(planned.cores, 'core')}",
        ],
    ]
    limit = "\nThis grid is past the limit of the table encoding. `gridsolve prove` can search it." * (
        not planned.solvable
    )
    return f"{planned.game} {planned.size}, estimated:\n{columns(rows)}{limit}"


def verification(passed: gridsolve.Verification) -> str:
    return (
        f"{passed.game} {passed.size} is sound, with digest {passed.digest}.\n"
        f"  Checked every checksum, the values of {passed.states_checked:,} of {counted(passed.states, 'state')}, "
        f"and {counted(passed.positions_checked, 'position')} by the literal rules, in {duration(passed.seconds)}."
    )


def conformance(passed: gridsolve.Conformance) -> str:
    return (
        f"{passed.game} {passed.size} conforms: {counted(passed.states, 'state')} solved, and "
        f"{counted(passed.positions, 'position')} checked, {passed.by_brute_force:,} of them by brute force."
    )


def progress(report: gridsolve.Progress) -> str:
    show = format_bytes if report.unit == "bytes" else amount
    unit = "" if report.unit == "bytes" else f" {report.unit}"
    about = "about " * (report.phase in ("discovering", "proving"))
    parts = [f"{show(report.done)}{f' of {about}{show(report.total)}' * bool(report.total)}{unit}"]
    if report.layers:
        finished = sum(done == known for _, done, known in report.layers)
        parts.insert(0, f"{finished} of {counted(len(report.layers), 'layer')} done")
    if report.rate:
        parts.append(f"{show(report.rate)}/s")
    if report.seconds_left:
        parts.append(f"{duration(report.seconds_left)} left")
    return f"{report.name}: {report.phase}, {', '.join(parts)}"
