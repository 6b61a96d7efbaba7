// The arena's front page: open a game, find one, and see the standings.

import { byId, fill, html, showProblem } from "../dom.js";
import { GAMES, titled } from "../games.js";
import { get, post, sleep } from "../http.js";
import { keepSeat, seatIn, setting } from "../memory.js";

const REFRESH_MS = 3000;
const LISTS = {
  waiting: { limit: 200, action: "Join", empty: "Nobody is waiting. Open a game, and send its link to a friend." },
  playing: { limit: 200, action: "Watch", empty: "No game is being played." },
  finished: { limit: 12, action: "Replay", empty: "No game has finished yet." },
};

const lastShown = new Map();
let unreachable = false;

/** Redrawing an unchanged list would take the keyboard's place away. */
function update(id, nodes) {
  const fresh = html("div", {}, nodes);
  if (lastShown.get(id)?.isEqualNode(fresh)) return;
  lastShown.set(id, fresh.cloneNode(true));
  fill(byId(id), [...fresh.childNodes]);
}

function entry(game, action) {
  const player = (side) => html("bdi", { class: side }, game[side] ?? "free seat");
  const ending = game.winner ? `${titled(game.winner)} won` : `${game.seconds_per_move} s a move`;
  const summary = html("small", {}, `${GAMES.get(game.game).title} ${game.size} · ${ending}`);
  const link = html(
    "a",
    { class: "button", href: `/arena/${game.id}` },
    !game.winner && seatIn(game.id) ? "Return" : action,
  );
  return html("li", {}, html("div", {}, player("flats"), " v ", player("steeps"), summary), link);
}

function standingsTable(standings) {
  if (!standings.length) return html("p", { class: "note" }, "Wins and losses are counted by name.");
  const row = (tag, ...cells) =>
    html(
      "tr",
      {},
      cells.map((cell) => html(tag, {}, cell)),
    );
  const rows = standings.map(({ name, wins, losses }) => row("td", html("bdi", {}, name), wins, losses));
  return html("table", { class: "rows standings" }, row("th", "Name", "Won", "Lost"), rows);
}

async function refresh() {
  for (const [status, { limit, action, empty }] of Object.entries(LISTS)) {
    const { games } = await get("games", { status, limit });
    update(status, games.length ? games.map((game) => entry(game, action)) : html("li", { class: "note" }, empty));
  }
  update("standings", standingsTable((await get("standings")).standings));
}

async function offerOpponents() {
  const [game, size] = [byId("game").value, byId("size").value];
  const offer = await get("opponents", { game, size }).catch(() => null); // a bad size is explained on submitting
  if (game !== byId("game").value || size !== byId("size").value) return;
  const unsolved = offer !== null && !offer.opponents.includes("perfect");
  byId("opponent").querySelector("[value=perfect]").disabled = unsolved;
  if (unsolved && byId("opponent").value === "perfect") byId("opponent").value = "easy";
  byId("no-table").hidden = !unsolved;
}

async function openGame(event) {
  event.preventDefault();
  const [button, label] = [byId("open"), byId("open").textContent];
  const fields = Object.fromEntries(["name", "game", "size", "side"].map((field) => [field, byId(field).value]));
  const opponent = byId("opponent").value || null;
  button.disabled = true;
  button.textContent = opponent === "perfect" ? "Preparing the table…" : "Opening…";
  try {
    const game = await post("games", { ...fields, opponent, seconds_per_move: Number(byId("seconds").value) });
    keepSeat(game);
    location.assign(`/arena/${game.id}`);
  } catch (error) {
    showProblem(error.message);
    byId("problem").scrollIntoView({ block: "nearest" });
  }
  button.disabled = false;
  button.textContent = label;
}

byId("name").value = setting("name") ?? "";
byId("game").addEventListener("change", offerOpponents);
byId("size").addEventListener("input", offerOpponents);
byId("new").addEventListener("submit", openGame);
offerOpponents();

for (;;) {
  try {
    if (!document.hidden || !lastShown.size) await refresh();
    if (unreachable) showProblem(null);
    unreachable = false;
  } catch (error) {
    unreachable = true;
    showProblem(error.message);
  }
  await sleep(REFRESH_MS);
}
