// A finished arena game's review: fetched as the search gets on, and put in words.

import { byId, html } from "./dom.js";
import { GAMES } from "./games.js";
import { get, inLane, persistently } from "./http.js";
import { counted, movesOf, signed, titled } from "./names.js";
import { prepared } from "./preparing.js";
import { measureInWords } from "./verdict.js";

const SEARCH_SECONDS = [0, 1, 2, 4, 4, 8];

/** Calls `show` with each fuller review. */
export async function fetchReview({ id, game, size, set, position }, show) {
  function report(text, resting) {
    byId("progress").textContent = text;
    byId("reviewing").hidden = !text;
    byId("reviewing").classList.toggle("spinning", !resting);
    byId("further").hidden = !resting;
  }
  let [judged, firstOpen] = ["", ""];
  try {
    for (const seconds of SEARCH_SECONDS) {
      report(`Searching. ${judged}`);
      if (seconds) await prepared({ game, size, set, position: firstOpen }, "search");
      const request = () => inLane("search", () => get(`games/${id}/review`, { seconds }));
      const review = await persistently(request, (error) => report(`${error.message} Trying again.`));
      show(review);
      if (review.complete) return report("");
      const open = review.moves.findIndex((move) => move.best === null || !move.best_moves.length);
      firstOpen = movesOf(position).slice(0, open).join(" ");
      judged = `${review.moves.filter((move) => move.best !== null).length} of ${counted(review.moves.length, "move")} judged.`;
    }
    report(judged, true);
  } catch (error) {
    report(error.message, true);
  }
}

/** As in chess: ?? threw a win away, and ? was not the best. */
export const markOf = (move) => (move?.threw_win ? "??" : move?.best === false ? "?" : "");

/** The server's headline, in which the move that it names is a link. */
function summary({ headline, headline_move: number, moves }, showMove) {
  if (number === null) return headline;
  const named = `move ${number}, ${moves[number - 1].move}`;
  const [before, after] = headline.split(named);
  return [before, html("button", { class: "link", onclick: () => showMove(number) }, named), after];
}

function share(name, at, { moves, best }) {
  return html(
    "div",
    { class: `share side-${at}` },
    html("bdi", {}, name),
    html(
      "span",
      {},
      moves ? `${Math.round((100 * best) / moves)}% best moves (${best} of ${moves})` : "no move judged",
    ),
    html("progress", { max: moves || 1, value: best, "aria-hidden": true }),
  );
}

function comment(game, move, number) {
  const verdict = move.threw_win
    ? "threw the win away"
    : { true: "was a best move", false: "was not the best", null: "is not judged yet" }[move.best];
  return [
    `Move ${number}, ${move.move}, ${verdict}.`,
    !move.best && move.best_moves.length > 0 && ` Best was ${move.best_moves.slice(0, 3).join(" or ")}.`,
    move.margin !== null && ` The margin is now ${signed(move.margin)}. ${measureInWords(GAMES.get(game.game))}`,
    move.winner !== null && ` With best play from here, ${titled(move.winner)} wins.`,
  ];
}

/** `shown` is how many moves are on the board. */
export const reviewOf = (game, review, shown, showMove) => [
  html("p", { id: "decisive", class: "caption" }, summary(review, showMove)),
  game.sides.map((side, at) => share(game[side], at, review[side])),
  shown > 0 && html("p", { id: "comment", class: "note" }, comment(game, review.moves[shown - 1], shown)),
];
