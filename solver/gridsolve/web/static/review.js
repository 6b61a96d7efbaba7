// A finished arena game's review, in words.

import { html } from "./dom.js";
import { SIDES, signed, titled } from "./games.js";

/** As in chess: ?? threw a win away, and ? gave up some of the margin. */
export const markOf = (move) => (!move || move.best ? "" : move.threw_win ? "??" : "?");

function summary(game, review, showMove) {
  const number = review.decisive_move;
  if (number === null) {
    const loser = SIDES[1 - SIDES.indexOf(game.winner)];
    const neverAhead = game.reason === "no_move";
    return neverAhead ? `${titled(loser)} never had a winning position.` : "No move decided this game.";
  }
  const { move, side } = review.moves[number - 1];
  const link = html("button", { class: "link", onclick: () => showMove(number) }, `move ${number}, ${move}`);
  return [`${titled(side)} threw the win away at `, link, "."];
}

function share(game, side, { moves, best }) {
  return html(
    "div",
    { class: `share ${side}` },
    html("bdi", {}, game[side]),
    html("span", {}, moves ? `${Math.round((100 * best) / moves)}% best moves (${best} of ${moves})` : "no moves"),
    html("progress", { max: moves || 1, value: best, "aria-hidden": true }),
  );
}

function comment(move, number) {
  const verdict = move.best ? "was a best move" : move.threw_win ? "threw the win away" : "gave up some of the margin";
  const better = move.best ? "" : ` Best was ${move.best_moves.slice(0, 3).join(" or ")}.`;
  return `Move ${number}, ${move.move}, ${verdict}.${better} The margin is now ${signed(move.margin)}.`;
}

/** `shown` is how many moves are on the board. */
export const reviewOf = (game, review, shown, showMove) => [
  html("p", { id: "decisive", class: "caption" }, summary(game, review, showMove)),
  SIDES.map((side) => share(game, side, review[side])),
  shown > 0 && html("p", { id: "comment", class: "note" }, comment(review.moves[shown - 1], shown)),
];
