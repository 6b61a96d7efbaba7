// The explorer's state, which lives in the address. Every move is an entry in the browser's history.

import { GAMES } from "./games.js";
import { explorerLink } from "./names.js";

const OPPONENTS = new Map(Object.entries({ strong: "strong", perfect: "strong", easy: "easy" }));

export function readAddress() {
  const fields = new URLSearchParams(location.search || "opponent=strong");
  const game = (fields.get("game") ?? [...GAMES.keys()][0]).toLowerCase();
  const { sides = [], players = [] } = GAMES.get(game) ?? {};
  function side(name) {
    const found = sides.findIndex((_, at) => `${at + 1}` === fields.get(name));
    return found < 0 ? null : found;
  }
  return {
    game,
    size: fields.get("size") || (GAMES.get(game)?.size ?? ""),
    set: fields.getAll("set").filter(Boolean),
    position: fields.get("position") ?? "",
    first: fields.get("first") ?? "",
    // Where the players have no names, a diagram, a square or a pair of piles does not say whose turn it is.
    turn: players.length ? null : side("turn"),
    opponent: OPPONENTS.get(fields.get("opponent")) ?? "",
    you: side("you") ?? 0,
  };
}

export const linkTo = ({ game, size, set, position, first, turn, opponent, you }) =>
  explorerLink({
    game,
    size,
    set,
    position,
    first,
    turn: turn !== null && !GAMES.get(game)?.players.length && turn + 1,
    opponent,
    you: you && you + 1,
  });
