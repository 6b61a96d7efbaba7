// What is known of a position or a move, in words.

import { counted, signed, titled } from "./names.js";

const isDraw = (known) => known.result === "draw";
const amountOf = (known) => known.margin ?? known.score;
const spanOf = ({ bounds }) => `from ${signed(bounds[0])} to ${signed(bounds[1])}`;

/** Bounds may show that a player does not win and leave open whether they lose. */
const isDecided = (game, known) =>
  known.settled || known.wins || known.winner || (known.wins === false && game.measure === "margin");

/** A move's hint. A tick or a cross tells winning from losing without colour. */
export function hintOf(game, move) {
  if (!isDecided(game, move)) return null;
  const kind = isDraw(move) ? "draws" : move.wins ? "wins" : "loses";
  const sign = { wins: "✓", draws: "=", loses: "✗" }[kind];
  const hint = (value, spoken) => ({ kind, text: value ? `${sign}\u202f${value}` : sign, spoken });
  if (amountOf(move) !== undefined)
    return hint(signed(amountOf(move)), `${kind}, ${game.measure} ${signed(amountOf(move))}`);
  if (move.plies !== undefined) return hint(`${move.plies}`, `${kind} in ${counted(move.plies, "move")}`);
  if (move.bounds) return hint("", `${kind}, ${game.measure} ${spanOf(move)}`);
  return move.winner ? { ...hint("", `${titled(move.winner)} wins`), winner: titled(move.winner) } : hint("", kind);
}

/** For sorting the moves of one position, the best first. */
export function bestFirst(mover) {
  const rank = (move) => [
    -(move.wins ? 2 : isDraw(move)),
    (amountOf(move) ?? 0) * (mover ? 1 : -1),
    (move.plies ?? 0) * (move.wins ? 1 : -1),
  ];
  return (one, other) =>
    rank(one)
      .map((value, at) => value - rank(other)[at])
      .find(Boolean) ?? 0;
}

function winnerOf(game, answer, mover) {
  if (!isDecided(game, answer) || isDraw(answer)) return null;
  return answer.winner ? game.players.indexOf(answer.winner) : answer.wins ? mover : 1 - mover;
}

function ending(game, answer, mover, winner, you) {
  const why = { queen: "The queen is in the corner.", piles: "The last stone is taken.", columns: "" }[game.board];
  const detail = why ?? `${game.sides[mover]} has no move left.`;
  if (winner === null) return { headline: "It is a draw", detail };
  return { headline: you === null ? `${game.sides[winner]} has won` : winner === you ? "You won" : "You lost", detail };
}

function forecast(game, answer, winner, you) {
  if (isDraw(answer)) return "Best play draws";
  if (winner === null) return "The winner is not known yet";
  const isDuel = you !== null && game.sides.length === 2;
  const wins = winner === you ? "You can win" : isDuel ? "The computer can win" : `${game.sides[winner]} wins`;
  if (amountOf(answer) !== undefined) return `${wins}, ${game.measure} ${signed(amountOf(answer))}`;
  return answer.plies === undefined ? wins : `${wins} in ${counted(answer.plies, "move")}`;
}

/** `mover` is an index of the game's sides. So is `you` in a game against the computer, and otherwise it is null. */
export function verdictOf(game, answer, mover, you) {
  const winner = winnerOf(game, answer, mover);
  if (answer.move_count === undefined)
    return { winner, headline: forecast(game, answer, winner, null), detail: "This grid is too large to play here." };
  if (!answer.move_count) return { winner, ...ending(game, answer, mover, winner, you) };
  const side = game.sides[mover];
  const turn =
    you === null ? `${side} to move.` : mover === you ? `Your move, as ${side}.` : "The computer is thinking…";
  const winning = answer.moves.filter((move) => move.wins).length;
  const odds = winning
    ? `${winning} of ${counted(answer.move_count, "move")} ${winning === 1 ? "wins" : "win"}`
    : "no move wins";
  const sentences = [
    turn,
    answer.complete && answer.moves.length === answer.move_count && `With best play, ${odds}.`,
    answer.bounds && winner !== null && `The ${game.measure} is ${spanOf(answer)}.`,
    answer.can_force && `${titled(answer.can_force)} can force a win against both others.`,
  ];
  return { winner, headline: forecast(game, answer, winner, you), detail: sentences.filter(Boolean).join(" ") };
}

export function measureInWords({ measure, sides: [first, second] }) {
  const meanings = {
    margin:
      `The margin is ${first}'s segments minus ${second}'s with best play. It is not the final score: it also counts ` +
      "spare moves, those that the winner could still make once the loser is stuck.",
    score: `The score is ${first}'s points minus ${second}'s at the end, with best play.`,
    plies: "A number counts the moves to the end, both players' together, as the winner hurries and the loser stalls.",
    winner: "Best play supposes that each player would most like to win, and least like to be stuck.",
  };
  return meanings[measure] ?? "";
}

export const marginInShort = ({ measure, sides: [first, second] }) =>
  measure === "margin" && `Margin: ${first}'s segments minus ${second}'s, spare moves included.`;

export function legendOf(game, answer, hints, isDrawn) {
  const draws = answer.moves.some(isDraw) ? ", = draws" : "";
  return [
    isDrawn && game.board === "piles" && "Choose a stone to take the number on it.",
    hints && `✓ wins${draws} and ✗ loses, for whoever plays it.`,
    measureInWords(game),
  ]
    .filter(Boolean)
    .join(" ");
}
