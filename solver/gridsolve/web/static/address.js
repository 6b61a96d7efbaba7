// The explorer's state, which lives in the address. Every move is an entry in the browser's history.

import { GAMES, explorerLink, sidesOf } from "./games.js";

export function readAddress() {
  const fields = new URLSearchParams(location.search);
  const game = (fields.get("game") ?? "articulated").toLowerCase();
  return {
    game,
    size: fields.get("size") || (GAMES.get(game)?.size ?? ""),
    position: fields.get("position") ?? "",
    // A square or a pair of piles does not say whose turn it is.
    turn: fields.get("turn") === "2" ? 1 : 0,
    opponent: ["perfect", "easy"].includes(fields.get("opponent")) ? fields.get("opponent") : "",
    you: fields.get("you") === "2" ? 1 : 0,
  };
}

export const linkTo = ({ game, size, position, turn, opponent, you }) =>
  explorerLink({
    game,
    size,
    position,
    turn: turn && !GAMES.get(game).scored && 2,
    opponent,
    you: opponent && you && 2,
  });

/** Equal piles are won by taking everything, so a new game of Wythoff's starts from unequal ones. */
export function startOf(game, size) {
  const [rows, cols] = sidesOf(size);
  const position = game === "wythoff" && rows === cols && rows > 3 ? `${rows - 1},${cols - 3}` : "";
  return { game, size, position, turn: 0 };
}
