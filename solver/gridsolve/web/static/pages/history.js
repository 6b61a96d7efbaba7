// Finished games and standings, narrowed by the address.

import { byId, fill, html, showProblem } from "../dom.js";
import { get } from "../http.js";
import { arenaOptions, gameList, standingsTable } from "../listings.js";

const PAGE = 50;

const { name, search, game, size } = Object.fromEntries(new URLSearchParams(location.search));

/** Shows the first page of a route's list, and one more at each press of its button. */
function paged(route, parameters, holder, draw) {
  const [button, items] = [byId(`more-${route}`), []];
  async function more() {
    const offset = items.length;
    try {
      const page = (await get(route, { ...parameters, name, search, offset, limit: PAGE + 1 }))[route];
      items.splice(offset, Infinity, ...page.slice(0, PAGE));
      fill(holder, draw(items));
      if (offset) holder.querySelectorAll("li, tr:has(td)")[offset]?.querySelector("a").focus();
      button.hidden = page.length <= PAGE;
      if (offset) showProblem(null);
    } catch (error) {
      showProblem(error.message);
    }
  }
  button.addEventListener("click", more);
  more();
}

byId("game").append(...arenaOptions());
for (const [id, value] of Object.entries({ search: search ?? name, game, size })) byId(id).value = value ?? "";
if (name) fill(byId("title"), "Games of ", html("bdi", {}, name));
paged("games", { status: "finished", game, size }, byId("finished"), (games) => gameList(games, "No game fits."));
paged("standings", { order: "rating" }, byId("standings"), (rows) => standingsTable(rows, "No player fits."));
