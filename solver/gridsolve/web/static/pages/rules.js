// The rules of every game.

import { byId, fill, html } from "../dom.js";
import { GAMES } from "../games.js";
import { explorerLink } from "../names.js";
import { measureInWords } from "../verdict.js";

const card = (game) =>
  html(
    "section",
    { class: "card", id: game.game },
    html("h2", {}, game.title),
    html("p", {}, game.summary, " ", game.details),
    html("p", { class: "note" }, measureInWords(game)),
    html(
      "p",
      { class: "note" },
      html("a", { href: explorerLink({ game: game.game, opponent: "strong" }) }, `Play ${game.name}`),
    ),
  );

fill(byId("games"), [...GAMES.values()].map(card));
