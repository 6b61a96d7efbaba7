// What the page of an arena game shows.

import { FREE, gridBoard } from "./boards/grid.js";
import { boardHolder } from "./boards/targets.js";
import { byId, fill, html, say } from "./dom.js";
import { GAMES } from "./games.js";
import { dateOf, nameLink } from "./listings.js";
import { gridOf, movesOf, parseSquare, sidesOf, titled } from "./names.js";
import { markOf } from "./review.js";

const BASES = { exact: ", an exact move", estimate: ", by estimate" };

const showBoard = boardHolder(byId("board"));

function headline(game, seat) {
  const name = (side) => html("bdi", {}, game[side]);
  if (game.status === "waiting") {
    const absent = game.awaited.filter((side) => game[side] !== null);
    if (absent.includes(seat?.side)) return ["You are offered a rematch", `You would play ${titled(seat.side)}.`];
    if (absent.length)
      return [["Waiting for ", name(absent[0])], "A rematch is offered, to be accepted in the browser of the last game."];
    return ["Waiting for an opponent", seat ? "Send this page's link to a friend." : "A seat is free."];
  }
  if (game.status === "cancelled") return ["This game was cancelled", game.ending];
  if (game.status === "playing") {
    const title = game.to_move === seat?.side ? "Your move" : [name(game.to_move), " to move"];
    const moves = movesOf(game.position);
    const last = moves.length ? ` The last move was ${moves.at(-1)}${BASES[game.basis.at(-1)] ?? ""}.` : "";
    return [title, (seat ? `You play ${titled(seat.side)}.` : "You are watching.") + last];
  }
  const own = seat && { [game.winner]: "You won", [game.loser]: "You lost" }[seat.side];
  const sentences = [game.ending, `${titled(game.winner)} won.`, game.why_unrated, `${dateOf(game)}.`];
  return [own || [name(game.winner), " won"], sentences.filter(Boolean).join(" ")];
}

export function showHeadline(game, seat) {
  const [rules, [title, detail]] = [GAMES.get(game.game), headline(game, seat)];
  const pill =
    game.status === "playing" && game.compensation_left && html("span", { class: "pill" }, "Compensation left");
  say(byId("verdict"), title);
  say(byId("detail"), `${rules.name} ${gridOf(game)}. ${detail} `, pill);
  byId("verdict").className = `side-${game.sides.indexOf(game.winner ?? game.to_move)}`;
  document.title = `${byId("verdict").textContent} · gridsolve`;
  byId("rules").textContent = rules.summary;
  byId("details").textContent = rules.details;
}

export function showPlayers(game) {
  const player = (side, at) =>
    html(
      "div",
      { class: `player side-${at} ${game.to_move === side ? "moving" : ""}` },
      html("div", {}, html("small", {}, titled(side)), game[side] === null ? "free seat" : nameLink(game[side], at)),
      game.to_move === side && html("span", { id: "clock", role: "timer" }),
    );
  fill(byId("players"), game.sides.map(player));
}

/** The board after `count` moves, and any that is unsent. The arena's games all draw segments, from an empty grid. */
export function showSegments(game, { count, legalMoves, unsentMove, play }) {
  const [rows, cols] = sidesOf(game.size);
  const placesOf = (move) =>
    move
      .split("-")
      .map(parseSquare)
      .map(([row, col]) => row * cols + col);
  const links = movesOf(game.position)
    .slice(0, count)
    .map((move, turn) => [...placesOf(move), turn % game.sides.length]);
  const owners = Array(rows * cols).fill(FREE);
  for (const [first, second, player] of links) owners[first] = owners[second] = player;
  const scene = { places: "dots", rows, cols, owners, links, last: links.at(-1)?.slice(0, 2) ?? [], deciding: [] };
  const choices = legalMoves.map((move) => ({ move, places: placesOf(move) }));
  const mover = game.sides.indexOf(game.to_move);
  const unsent = unsentMove && [...placesOf(unsentMove), mover];
  showBoard(
    gridBoard({ game: GAMES.get(game.game), scene, choices, mover, play, unsent }),
    `${count} ${choices.length} ${unsentMove}`,
  );
}

export function showMoves(game, review, shown, replay) {
  const finished = game.status === "finished";
  const focused = byId("moves").querySelector(":focus");
  const chips = movesOf(game.position).map((move, index) => {
    const replays = finished && { onclick: () => replay(index + 1), "aria-current": index + 1 === shown && "step" };
    return html(
      finished ? "button" : "span",
      { class: `side-${index % game.sides.length}`, ...replays },
      `${index + 1}. ${move}`,
      html("b", {}, markOf(review?.moves[index])),
      game.basis[index] && html("i", {}, game.basis[index]),
    );
  });
  fill(byId("moves"), chips.length ? chips : html("p", { class: "note" }, "None yet."));
  if (focused) chips[Math.max(0, shown - 1)]?.focus();
}
