// What is known of a position or a move, in words.

import { counted, signed, titled } from "./names.js";

const SIGNS = { wins: "✓", draws: "=", loses: "✗" };

const isDraw = (known) => known.result === "draw";
const amountOf = (known) => known.margin ?? known.score;
const spanOf = ({ bounds }) => `from ${signed(bounds[0])} to ${signed(bounds[1])}`;

/** A move's hint. A tick or a cross tells winning from losing without colour. */
export function hintOf(game, move) {
  const kind = move.outcome;
  if (!kind) return null;
  const sign = SIGNS[kind];
  const hint = (value, spoken) => ({ kind, sign, text: value ? `${sign}\u202f${value}` : sign, spoken });
  if (amountOf(move) !== undefined)
    return hint(signed(amountOf(move)), `${kind}, ${game.measure} ${signed(amountOf(move))}`);
  if (move.plies !== undefined) return hint(`${move.plies}`, `${kind} in ${counted(move.plies, "move")}`);
  if (move.bounds) return hint("", `${kind}, ${game.measure} ${spanOf(move)}`);
  return move.winner ? { ...hint("", `${titled(move.winner)} wins`), winner: titled(move.winner) } : hint("", kind);
}

/** For sorting the moves of one position into the server's order. */
export const bestFirst = (one, other) => one.rank - other.rank;

function ending(game, { ending, winning_side: winner }, you) {
  if (winner === undefined) return { headline: "It is a draw", detail: ending };
  const hasWon = `${game.sides[winner]} has won`;
  if (you === null) return { headline: hasWon, detail: ending };
  return winner === you ? { headline: "You won", detail: ending } : { headline: "You lost", detail: `${ending} ${hasWon}.` };
}

function forecast(game, answer, you) {
  const winner = answer.winning_side;
  if (isDraw(answer)) return "Best play draws";
  if (winner === undefined) return "The winner is not known yet";
  const isDuel = you !== null && game.sides.length === 2;
  const wins = winner === you ? "You can win" : isDuel ? "The computer can win" : `${game.sides[winner]} wins`;
  if (amountOf(answer) !== undefined) return `${wins}, ${game.measure} ${signed(amountOf(answer))}`;
  return answer.plies === undefined ? wins : `${wins} in ${counted(answer.plies, "move")}`;
}

function turnInWords(side, isYours, you, waiting) {
  if (you === null) return `${side} to move.`;
  if (isYours) return `Your move, as ${side}.`;
  return waiting ? "The computer is thinking…" : `${side} to move, and the computer waits for you.`;
}

function winningMovesInWords({ moves }, whose) {
  const winning = moves.filter((move) => move.outcome === "wins").length;
  if (moves.length === 1) return `With best play, ${whose} only move ${winning ? "wins" : "does not win"}.`;
  return `With best play, ${winning || "none"} of ${whose} ${counted(moves.length, "move")} ${winning > 1 ? "win" : "wins"}.`;
}

/** `you` is an index of the game's sides in a game against the computer, and otherwise null. */
export function verdictOf(game, answer, { you, waiting, hints }) {
  if (answer.move_count === undefined)
    return { headline: forecast(game, answer, null), detail: "This grid is too large to play here." };
  if (!answer.move_count) return ending(game, answer, you);
  const [side, isYours] = [game.sides[answer.mover], answer.mover === you];
  const knowsEveryMove = answer.complete && answer.moves.length === answer.move_count;
  const sentences = [
    turnInWords(side, isYours, you, waiting),
    hints && !waiting && knowsEveryMove && winningMovesInWords(answer, isYours ? "your" : `${side}'s`),
    answer.bounds && answer.winning_side !== undefined && `The ${game.measure} is ${spanOf(answer)}.`,
    answer.can_force && `${titled(answer.can_force)} can force a win against both others.`,
  ];
  return { headline: forecast(game, answer, you), detail: sentences.filter(Boolean).join(" ") };
}

export function measureInWords({ measure, sides: [first, second] }) {
  const meanings = {
    margin:
      `The margin is ${first}'s segments minus ${second}'s with best play. It is not the final score: it also counts ` +
      "spare moves, those that the winner could still make once the loser is stuck. From the empty grid, " +
      `a margin of 0 is a win for ${second}, since ${first} runs out first.`,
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
    isDrawn && ["pile", "piles"].includes(game.board) && "Choose a stone to take the number on it.",
    hints && `✓ wins${draws} and ✗ loses, for whoever plays it.`,
    ...answer.explanations,
    measureInWords(game),
  ]
    .filter(Boolean)
    .join(" ");
}
