// The winners by grid size, each a link into the explorer.

import { byId, fill, html, range, withCode } from "../dom.js";
import { GAMES, SIDES, counted, explorerLink, sidesOf, signed, titled } from "../games.js";
import { get } from "../http.js";

const LEAST_SIDE = 4;

function sidesShown(outcomes, axis) {
  const sides = [...range(LEAST_SIDE).map((index) => index + 1), ...outcomes.map(({ size }) => sidesOf(size)[axis])];
  return [...new Set(sides)].sort((one, other) => one - other);
}

function cell(game, size, outcome) {
  const href = explorerLink({ game, size });
  if (!outcome)
    return html("a", { class: "unknown", href, "aria-label": `${size}: not known`, title: `${size}: not known` }, "?");
  const { winner, margin, method } = outcome;
  const label = `${size}: ${titled(winner)} wins${margin === undefined ? "" : `, margin ${signed(margin)}`}, by ${method}`;
  return html(
    "a",
    { class: `${winner} ${method}`, href, "aria-label": label, title: label },
    html("b", {}, winner[0].toUpperCase()),
    margin !== undefined && signed(margin),
  );
}

function chart(game, outcomes) {
  const bySize = new Map(outcomes.map((outcome) => [outcome.size, outcome]));
  const [rows, cols] = [0, 1].map((axis) => sidesShown(outcomes, axis));
  const line = (row) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, row),
      cols.map((col) => html("td", {}, cell(game, `${row}x${col}`, bySize.get(`${row}x${col}`)))),
    );
  const head = html(
    "tr",
    {},
    html("td"),
    cols.map((col) => html("th", { scope: "col" }, col)),
  );
  const legend =
    "Rows of dots run down, and columns across. F is a win for Flats and S for Steeps. The number is " +
    "Flats's segments minus Steeps's. A dashed cell was proved by search. Exploring a large grid needs its table.";
  return [
    html("div", { class: "scrolls" }, html("table", { class: "chart" }, head, rows.map(line))),
    html("p", { class: "note" }, legend),
  ];
}

function list(game, outcomes) {
  const link = ({ size, wins, plies }) =>
    html(
      "a",
      { class: SIDES[wins ? 0 : 1], href: explorerLink({ game, size }) },
      html("b", {}, size),
      `Player ${wins ? 1 : 2} in ${counted(plies, "move")}`,
    );
  const legend = game === "lady" ? "Player 1 places the queen." : "Size 8x8 starts from piles of 7 and 7.";
  const other = html("a", { href: explorerLink({ game }) }, "Try any size.");
  return [html("div", { class: "chips" }, outcomes.map(link)), html("p", { class: "note" }, legend, " ", other)];
}

for (const [game, { title, scored }] of GAMES) {
  const content = html("div", {}, html("p", { class: "note" }, "Loading…"));
  byId("charts").append(html("section", { class: "card", id: game }, html("h2", {}, title), content));
  get("outcomes", { game }).then(
    ({ outcomes }) => fill(content, (scored ? chart : list)(game, outcomes)),
    (error) => fill(content, html("p", { class: "problem" }, withCode(error.message))),
  );
}
