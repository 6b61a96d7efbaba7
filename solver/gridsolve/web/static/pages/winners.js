// The winners by grid size, each with what it rests on and a link into the explorer.

import { byId, fill, html, range, withCode } from "../dom.js";
import { GAMES } from "../games.js";
import { get, persistently } from "../http.js";
import { counted, explorerLink, sidesOf, signed, titled } from "../names.js";
import { sieveSteps } from "../sieve.js";
import { measureInWords } from "../verdict.js";

const LARGEST_PILE_LISTED = 40;

const basisOf = (outcome) => (outcome.certified && outcome.method === "search" ? "checked" : outcome.method);

/** As short as tells the players apart: F and S, or Fl, St and Sl. */
function initials({ players }) {
  const length = range(9).find((count) => new Set(players.map((name) => name.slice(0, count))).size === players.length);
  return players.length ? players.map((name) => titled(name.slice(0, length))) : ["1st", "2nd"];
}

/** Where either player may begin, the winner may be whoever does, or whoever does not. */
function resultOf(game, outcome) {
  if (outcome.result === "draw") return { side: null, sign: "=", words: "a draw" };
  const order = game.players.length && { first: "1st", second: "2nd" }[outcome.outcome_class];
  if (order) return { side: null, sign: order, words: `whoever moves ${outcome.outcome_class} wins` };
  const side = outcome.winner ? game.players.indexOf(outcome.winner) : outcome.wins ? 0 : 1;
  return { side, sign: initials(game)[side], words: `${game.sides[side]} wins` };
}

function cell(game, size, outcome) {
  if (!outcome) return null;
  const { side, sign, words } = resultOf(game, outcome);
  const amount =
    outcome[game.measure] !== undefined && ["margin", "score"].includes(game.measure) && signed(outcome[game.measure]);
  const label = `${size}: ${words}${amount ? `, ${game.measure} ${amount}` : ""}, by ${basisOf(outcome)}`;
  return html(
    "a",
    {
      class: `side-${side} ${outcome.method}`,
      href: explorerLink({ game: game.game, size }),
      "aria-label": label,
      title: label,
    },
    html("b", {}, sign, amount && ` ${amount}`),
    html("small", {}, basisOf(outcome)),
  );
}

function chart(game, outcomes) {
  const bySize = new Map(outcomes.map((outcome) => [outcome.size, outcome]));
  const [rows, cols] = [0, 1].map((axis) =>
    [...new Set(outcomes.map(({ size }) => sidesOf(size)[axis]))].sort((a, b) => a - b),
  );
  const head = html(
    "tr",
    {},
    html("td"),
    cols.map((col) => html("th", { scope: "col" }, col)),
  );
  const line = (row) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, row),
      cols.map((col) => html("td", {}, cell(game, `${row}x${col}`, bySize.get(`${row}x${col}`)))),
    );
  const key = initials(game).map((sign, side) => `${sign} is a win for ${game.sides[side]}`);
  const orders = game.starters.length > 1 ? " 1st and 2nd: whoever moves first, or second, wins." : "";
  return [
    html("div", { class: "scrolls" }, html("table", { class: "chart" }, head, rows.map(line))),
    html(
      "p",
      { class: "note" },
      `Rows run down, and columns across. ${key.join(", ")}.${orders} `,
      game.measure !== "plies" && measureInWords(game),
    ),
  ];
}

const chip = (game, fields, side, title, text) =>
  html("a", { class: `side-${side}`, href: explorerLink({ game: game.game, ...fields }) }, html("b", {}, title), text);

function list(game, outcomes) {
  function link(outcome) {
    const { side, words } = resultOf(game, outcome);
    const plies = outcome.plies === undefined ? "" : ` in ${counted(outcome.plies, "move")}`;
    return chip(game, { size: outcome.size }, side, outcome.size, `${titled(words)}${plies}, by ${basisOf(outcome)}`);
  }
  return html("div", { class: "chips" }, outcomes.map(link));
}

/** A size says little of a game of piles, so its winners are given by piles. */
function safePiles(game, outcomes) {
  const safe = sieveSteps(LARGEST_PILE_LISTED).flatMap((step) => (step.kind === "safe" ? step.squares : []));
  const pairs = safe.filter(([a, b]) => a < b).map((piles) => chip(game, { position: `${piles}` }, 1, `${piles}`));
  const table = ({ size, method }) => chip(game, { size }, null, size, `piles below that, by ${method}`);
  return [
    html(
      "p",
      {},
      "Player 2 wins from these piles, which follow the golden ratio for ever. Player 1 wins from all others.",
    ),
    html("div", { class: "chips" }, pairs),
    html("div", { class: "chips" }, outcomes.map(table)),
  ];
}

function contentOf(game, outcomes) {
  if (game.board === "piles") return safePiles(game, outcomes);
  const other = html("a", { href: explorerLink({ game: game.game }) }, `Explore any size of ${game.name}.`);
  const shown = game.board === "queen" || !game.size.includes("x") ? list : chart;
  return [
    outcomes.length > 0 && shown(game, outcomes),
    html("p", { class: "note" }, !outcomes.length && "No size is solved here yet. ", other),
  ];
}

const holders = [...GAMES.values()].map((game) => [game, html("div", {}, html("p", { class: "note" }, "Loading…"))]);
fill(
  byId("charts"),
  holders.map(([game, holder]) =>
    html("section", { class: "card", id: game.game }, html("h2", {}, game.title), holder),
  ),
);
for (const [game, holder] of holders) {
  await persistently(() => get("outcomes", { game: game.game })).then(
    ({ outcomes }) => fill(holder, contentOf(game, outcomes)),
    (error) => fill(holder, html("p", { class: "problem" }, withCode(error.message))),
  );
}
