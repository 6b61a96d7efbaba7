// The winners by grid size, each with what it rests on and a link into the explorer.

import { byId, fill, html, range, withCode } from "../dom.js";
import { GAMES } from "../games.js";
import { get, persistently } from "../http.js";
import { counted, explorerLink, sidesOf, signed, titled } from "../names.js";
import { measureInWords } from "../verdict.js";

const basisOf = ({ method, certified }) => `by ${method}${certified ? ", and checked by a certificate" : ""}`;

/** As short as tells the players apart: F and S, or Fl, St and Sl. */
function initials({ players }) {
  const length = range(9).find((count) => new Set(players.map((name) => name.slice(0, count))).size === players.length);
  return players.length ? players.map((name) => titled(name.slice(0, length))) : ["1st", "2nd"];
}

/** Where either player may begin, the winner may be whoever does, or whoever does not. */
function resultOf(game, { winning_side: side, outcome_class }) {
  const order = game.players.length && { first: "1st", second: "2nd" }[outcome_class];
  if (order) return { side: null, sign: order, words: `whoever moves ${outcome_class} wins` };
  if (side === undefined) return { side: null, sign: "=", words: "a draw" };
  return { side, sign: initials(game)[side], words: `${game.sides[side]} wins` };
}

function cell(game, size, outcome) {
  if (!outcome) return null;
  const { side, sign, words } = resultOf(game, outcome);
  const amount =
    outcome[game.measure] !== undefined && ["margin", "score"].includes(game.measure) && signed(outcome[game.measure]);
  const label = `${size}: ${words}${amount ? `, ${game.measure} ${amount}` : ""}, ${basisOf(outcome)}`;
  return html(
    "a",
    {
      class: `side-${side} ${outcome.method}`,
      href: explorerLink({ game: game.game, size }),
      "aria-label": label,
      title: label,
    },
    html("b", {}, sign, amount && ` ${amount}`),
    html("small", {}, outcome.method, outcome.certified && "✓"),
  );
}

function keyOf(game, outcomes) {
  const signs = initials(game).map((sign, side) => `${sign} is a win for ${game.sides[side]}`);
  if (outcomes.some((outcome) => outcome.winning_side === undefined)) signs.push("= is a draw");
  const orders = game.starters.length > 1 ? " 1st and 2nd: whoever moves first, or second, wins." : "";
  return html(
    "p",
    { class: "note" },
    `Rows run down, and columns across. ${signs.join(", ")}.${orders} `,
    game.measure !== "plies" && measureInWords(game),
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
  return [keyOf(game, outcomes), html("div", { class: "scrolls" }, html("table", { class: "chart" }, head, rows.map(line)))];
}

const chip = (game, fields, side, title, text) =>
  html("a", { class: `side-${side}`, href: explorerLink({ game: game.game, ...fields }) }, html("b", {}, title), text);

function list(game, outcomes) {
  function link(outcome) {
    const { side, words } = resultOf(game, outcome);
    const plies = outcome.plies === undefined ? "" : ` in ${counted(outcome.plies, "move")}`;
    return chip(game, { size: outcome.size }, side, outcome.size, `${titled(words)}${plies}, ${basisOf(outcome)}`);
  }
  return html("div", { class: "chips" }, outcomes.map(link));
}

/** A size says little of a game of piles, so its winners are given by piles. */
function safePiles(game, pairs, outcomes) {
  const bothOrders = pairs.flatMap((piles) => [...new Set([piles, piles.split(",").reverse().join(",")])]);
  const table = ({ size, method }) => chip(game, { size }, null, size, `piles below that, by ${method}`);
  return [
    html(
      "p",
      {},
      "The player to move loses from a safe pair of piles, and wins from any other. ",
      "These are the first safe pairs. They go on for ever, in the golden ratio.",
    ),
    html(
      "div",
      { class: "chips" },
      bothOrders.map((position) => chip(game, { position }, 1, position)),
    ),
    html("div", { class: "chips" }, outcomes.map(table)),
  ];
}

const longGrids = (families) => [
  html("h3", {}, "Grids of any length"),
  html("p", { class: "note" }, "Each line rests on cuts, and is checked by a certificate."),
  html(
    "ul",
    { class: "families" },
    families.map(({ words }) => html("li", {}, words)),
  ),
];

function contentOf(game, { outcomes, families, safe_piles }) {
  if (safe_piles) return safePiles(game, safe_piles, outcomes);
  const other = html("a", { href: explorerLink({ game: game.game }) }, `Explore any size of ${game.name}.`);
  return [
    outcomes.length > 0 && (game.size.includes("x") ? chart : list)(game, outcomes),
    families.length > 0 && longGrids(families),
    html("p", { class: "note" }, !outcomes.length && "No size is solved here yet. ", other),
  ];
}

// The charts arrive after the page, which is too late for the browser to find its place again by itself.

const scrollers = () => [...document.querySelectorAll(".scrolls")];

function keepPlace() {
  history.replaceState({ top: scrollY, lefts: scrollers().map((scroller) => scroller.scrollLeft) }, "");
}

function returnToPlace() {
  if (!history.state) return byId(decodeURIComponent(location.hash.slice(1)))?.scrollIntoView();
  scrollers().forEach((scroller, at) => (scroller.scrollLeft = history.state.lefts[at] ?? 0));
  scrollTo(0, history.state.top);
}

const holders = [...GAMES.values()].map((game) => [game, html("div", {}, html("p", { class: "note" }, "Loading…"))]);
fill(
  byId("index"),
  holders.map(([game]) => html("a", { href: `#${game.game}` }, game.name)),
);
fill(
  byId("charts"),
  holders.map(([game, holder]) =>
    html("section", { class: "card", id: game.game }, html("h2", {}, game.title), holder),
  ),
);
addEventListener("click", keepPlace, { capture: true });
for (const [game, holder] of holders) {
  await persistently(() => get("outcomes", { game: game.game })).then(
    (answer) => fill(holder, contentOf(game, answer)),
    (error) => fill(holder, html("p", { class: "problem" }, withCode(error.message))),
  );
}
if (history.state || !scrollY || location.hash) returnToPlace();
