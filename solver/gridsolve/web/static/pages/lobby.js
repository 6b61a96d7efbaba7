// The arena's front page: open a game, find one, and see the standings.

import { byId, fill, html, say, showProblem } from "../dom.js";
import { GAMES } from "../games.js";
import { get, post, sleep } from "../http.js";
import { arenaOptions, gameList, standingsTable } from "../listings.js";
import { keep, recall } from "../memory.js";
import { forgetGame, forgetOpening, keepOpening, keepToken, newToken, ownGames, recoverOpenings } from "../seats.js";

const [REFRESH_MS, RESEND_MS, MOST_SENDS] = [3000, 1000, 30];
const LISTS = {
  waiting: { limit: 200, empty: "Nobody is waiting. Open a game below." },
  playing: { limit: 200, empty: "No game is being played." },
  finished: { limit: 8, empty: "No game has finished yet." },
};
const PEOPLE = { friend: "A friend, by link", anyone: "Anyone who joins" };
const OPPONENTS = { ...PEOPLE, strong: "Strong", perfect: "Perfect", easy: "Easy", random: "Random" };

const menus = [byId("opponent"), byId("second-opponent")];
const rules = () => GAMES.get(byId("game").value);
const chosen = () => menus.slice(0, rules().sides.length - 1).map((menu) => menu.value);
let sent = null; // the last request, whose token is used again if its answer never came

/** A game for a friend is in no list, so its tab's closing would lose it. */
async function showOwnGames() {
  await recoverOpenings();
  const open = [];
  for (const id of ownGames()) {
    const game = await get(`games/${id}`).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    if (game && !game.winner) open.push(game);
    else forgetGame(id);
  }
  byId("own-card").hidden = !open.length;
  say(byId("own"), gameList(open, ""));
}

async function refresh() {
  await showOwnGames();
  for (const [status, { limit, empty }] of Object.entries(LISTS))
    say(byId(status), gameList((await get("games", { status, limit })).games, empty));
  const { standings } = await get("standings", { order: "rating", limit: 10 });
  say(byId("standings"), standingsTable(standings, "Ratings, wins and losses are counted by name."));
}

function offerSides() {
  const { players, sides } = rules();
  const side = byId("side").value;
  fill(
    byId("side"),
    players.map((value, at) => html("option", { value }, `${sides[at]} (${["first", "second", "third"][at]})`)),
  );
  byId("side").value = players.includes(side) ? side : players[0];
  byId("second-opponent").parentElement.hidden = sides.length < 3;
  nameOpponents();
}

function nameOpponents() {
  const others = rules().sides.filter((_, at) => at !== byId("side").selectedIndex);
  others.forEach((side, at) => fill(menus[at].previousElementSibling, `Opponent, as ${side}`));
}

/** It only warns: a size that is half typed must not change the choice. */
async function checkOpponents() {
  const [game, size] = [byId("game").value, byId("size").value];
  const offer = chosen().includes("perfect") && (await get("opponents", { game, size }).catch(() => null));
  if (game === byId("game").value && size === byId("size").value)
    byId("no-table").hidden = !offer || offer.opponents.includes("perfect");
}

async function send(body) {
  for (let count = 1; ; count++) {
    try {
      return await post("games", body);
    } catch (error) {
      if (error.status !== 0 || count === MOST_SENDS) throw error;
      showProblem(error.message, "refusal");
      await sleep(RESEND_MS);
    }
  }
}

async function openGame(event) {
  event.preventDefault();
  if (byId("open").ariaDisabled) return;
  const fields = {
    ...Object.fromEntries(["name", "game", "size", "side"].map((field) => [field, byId(field).value])),
    opponents: chosen().map((name) => (name in PEOPLE ? null : name)),
    listed: !chosen().includes("friend"),
    seconds_per_move: Number(byId("seconds").value),
  };
  if (JSON.stringify(fields) !== sent?.fields) sent = { fields: JSON.stringify(fields), token: newToken() };
  byId("open").ariaDisabled = true;
  try {
    keepOpening(sent.token);
    const game = await send({ ...fields, token: sent.token });
    keepToken(game.id, game.token);
    forgetOpening(game.token);
    keep("name", game[game.side]);
    sent = null;
    location.assign(`/arena/${game.id}`);
  } catch (error) {
    if (error.status >= 400) forgetOpening(sent.token);
    showProblem(error.message, "refusal");
    byId("open").ariaDisabled = null;
  }
}

byId("name").value = recall("name") ?? "";
fill(byId("game"), arenaOptions());
for (const menu of menus)
  fill(
    menu,
    Object.entries(OPPONENTS).map(([value, name]) => html("option", { value }, name)),
  );
offerSides();
byId("game").addEventListener("change", offerSides);
byId("side").addEventListener("change", nameOpponents);
byId("new").addEventListener("input", () => {
  showProblem(null, "refusal");
  checkOpponents();
});
byId("new").addEventListener("submit", openGame);
addEventListener("pageshow", () => (byId("open").ariaDisabled = null));

for (let first = true; ; first = false) {
  if (first || !document.hidden)
    await refresh().then(
      () => showProblem(null),
      (error) => showProblem(error.message),
    );
  await sleep(REFRESH_MS);
}
