// An answer in words.

import { GAMES, counted } from "./games.js";

/** `mover` is 0 or 1, and `you` is the visitor's side in a game against the computer, or else null. */
export function verdictOf(answer, mover, you) {
  const { sides, scored } = GAMES.get(answer.game);
  const winner = answer.wins ? mover : 1 - mover;
  const name = (side) => (you === null ? sides[side] : side === you ? "You" : "The computer");

  if (!answer.moves.length) {
    const stuck = `${sides[mover]} has no move left.`;
    const done = answer.game === "lady" ? "The queen is in the corner." : "The last stone is taken.";
    const headline = you === null ? `${sides[winner]} has won` : winner === you ? "You won" : "You lost";
    return { winner, headline, detail: scored ? stuck : done };
  }

  const wins = `${name(winner)} ${winner === you ? "can win" : "wins"}`;
  const by = answer.margin ? `by ${counted(Math.abs(answer.margin), "segment")}` : "as Flats runs out first";
  const winning = answer.moves.filter((move) => move.wins).length;
  const turn =
    you === null ? `${sides[mover]} to move` : mover === you ? `Your move, as ${sides[you]}` : "The computer moves";
  const odds = winning
    ? `${winning} of ${counted(answer.moves.length, "move")} ${winning === 1 ? "wins" : "win"}`
    : "every move loses";
  return {
    winner,
    headline: `${wins} ${scored ? by : `in ${counted(answer.plies, "move")}`}`,
    detail: `${turn}. With best play, ${odds}.`,
  };
}

export function legendOf(game, hints) {
  const how = game === "wythoff" ? "Choose a stone to take the number on it. " : "";
  if (!hints) return how;
  const value = GAMES.get(game).scored
    ? "the margin: Flats's segments minus Steeps's at the end"
    : "the number of moves to the end, both players' counted";
  return `${how}✓ wins and ✗ loses for whoever plays it. Beside it is ${value}.`;
}
