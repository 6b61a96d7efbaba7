// Arena games and standings as lists.

import { html } from "./dom.js";
import { GAMES } from "./games.js";
import { gridOf, queryOf } from "./names.js";
import { tokensFor } from "./seats.js";

const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const dateOf = (game) => DATES.format(1000 * (game.ended ?? game.opened));

export const nameLink = (name, side = null) =>
  html("a", { class: `name side-${side}`, href: `/arena/history?${queryOf({ name })}` }, html("bdi", {}, name));

function entry(game) {
  const names = game.sides.map((side, at) => [
    at > 0 && " v ",
    game[side] === null ? "free seat" : nameLink(game[side], at),
  ]);
  const ending = game.winner ? [html("bdi", {}, game[game.winner]), " won"] : `${game.seconds_per_move} s a move`;
  const summary = html("small", {}, `${GAMES.get(game.game).name} ${gridOf(game)} · `, ending, ` · ${dateOf(game)}`);
  const action = game.winner
    ? "Replay"
    : tokensFor(game.id).length
      ? "Return"
      : game.status === "waiting"
        ? "Join"
        : "Watch";
  const label = `${action}: ${game.sides.map((side) => game[side] ?? "free seat").join(" v ")}`;
  const link = html("a", { class: "button", href: `/arena/${game.id}`, "aria-label": label }, action);
  return html("li", {}, html("div", {}, names, summary), link);
}

export const gameList = (games, empty) => (games.length ? games.map(entry) : html("li", { class: "note" }, empty));

export function standingsTable(standings, empty) {
  if (!standings.length) return html("p", { class: "note" }, empty);
  const row = (tag, ...cells) =>
    html(
      "tr",
      {},
      cells.map((cell) => html(tag, {}, cell)),
    );
  const rows = standings.map(({ name, rating, wins, losses }) => row("td", nameLink(name), rating, wins, losses));
  return html("table", { class: "rows standings" }, row("th", "Name", "Rating", "Won", "Lost"), rows);
}

export const arenaOptions = () =>
  [...GAMES.values()].filter((game) => game.arena).map(({ game, name }) => html("option", { value: game }, name));
