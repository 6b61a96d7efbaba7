// The explorer's state, which lives in the address. Every move is an entry in the browser's history.

import { GAMES } from "./games.js";
import { explorerLink } from "./names.js";

const OPPONENTS = new Map(Object.entries({ strong: "strong", perfect: "strong", easy: "easy" }));

export function readAddress() {
  const fields = new URLSearchParams(location.search || "opponent=strong");
  const game = (fields.get("game") ?? [...GAMES.keys()][0]).toLowerCase();
  const side = (name) =>
    Math.max(
      0,
      (GAMES.get(game)?.sides ?? []).findIndex((_, at) => `${at + 1}` === fields.get(name)),
    );
  return {
    game,
    size: fields.get("size") || (GAMES.get(game)?.size ?? ""),
    set: fields.getAll("set").filter(Boolean),
    position: fields.get("position") ?? "",
    first: fields.get("first") ?? "",
    // A square or a pair of piles does not say whose turn it is.
    turn: side("turn"),
    opponent: OPPONENTS.get(fields.get("opponent")) ?? "",
    you: side("you"),
  };
}

export const linkTo = ({ game, size, set, position, first, turn, opponent, you }) =>
  explorerLink({
    game,
    size,
    set,
    position,
    first,
    turn: turn && !GAMES.get(game).players.length && turn + 1,
    opponent,
    you: opponent && you && you + 1,
  });
