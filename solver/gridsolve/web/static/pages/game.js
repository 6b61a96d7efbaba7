// One arena game: played from a seat, watched, or replayed.

import { byId, copiesLink, fill, html, say, showProblem } from "../dom.js";
import { get, isTemporary, persistently, pollIfRoom, post, sleep } from "../http.js";
import { showHeadline, showMoves, showPlayers, showSegments } from "../match.js";
import { keep, recall } from "../memory.js";
import { explorerLink, movesOf, titled } from "../names.js";
import { fetchReview, reviewOf } from "../review.js";
import { keepToken, newToken, occupy, seatsIn } from "../seats.js";

const [SHORT_POLL_MS, RETRY_MS, REMATCH_POLL_MS] = [600, 1500, 3000];

const id = location.pathname.split("/").at(-1);
let [seat, seats] = [null, []]; // this tab's, and all of this browser's
let game = null;
let review = null;
let deadline = null;
let replayed = null; // how many moves the replay shows, or null for all
let acting = false;

const isOpen = () => game.status === "waiting" || game.status === "playing";
const shownCount = () => replayed ?? movesOf(game.position).length;

function accept(fresh) {
  if (game && fresh.version < game.version) return; // a move's answer and a poll's may cross
  deadline = fresh.seconds_left === null ? null : performance.now() + 1000 * fresh.seconds_left;
  if (fresh.version === game?.version && fresh.rematch === game.rematch) return;
  game = fresh;
  showProblem(null);
  show();
}

function sit(chosen) {
  seat = chosen;
  occupy(seat);
  if (game) show();
}

/** One request at a time, sent again while it gets no answer and the game stands still. All are safe to repeat. */
async function act(action, body = {}) {
  if (acting) return null;
  acting = true;
  const { version } = game;
  try {
    const request = () =>
      action === "moves" && game.version !== version ? game : post(`games/${id}/${action}`, body, seat?.token);
    const fresh = await persistently(request, (error) => showProblem(error.message));
    showProblem(null);
    if (fresh.id === id) accept(fresh);
    return fresh;
  } catch (error) {
    const now = await get(`games/${id}`).catch(() => game);
    accept(now);
    // If the game has moved on, the page shows why the request came too late, or that its first copy did arrive.
    if (now.version === version || ["cancel", "join"].includes(action)) showProblem(error.message);
    return null;
  } finally {
    acting = false;
  }
}

async function join(event) {
  event.preventDefault();
  if (acting) return;
  const token = newToken();
  try {
    keepToken(id, token);
  } catch (error) {
    return showProblem(error.message);
  }
  const joined = await act("join", { name: byId("name").value, token });
  if (!joined) return;
  keep("name", joined[joined.side]);
  sit(joined);
  byId("board").focus({ preventScroll: true });
}

async function rematch() {
  const next = await act("rematch");
  if (!next) return;
  keepToken(next.id, next.token);
  location.assign(`/arena/${next.id}`);
}

function show() {
  const hasFreeSeat = game.status === "waiting" && game.sides.some((side) => game[side] === null);
  showHeadline(game, seat);
  showPlayers(game);
  showClock();
  byId("table").hidden = false;
  showSegments(game, shownCount(), seat && game.to_move === seat.side ? game.legal_moves : [], (move) =>
    act("moves", { move }),
  );
  showMoves(game, review, shownCount(), replay);
  const choice = (one) =>
    html("button", { onclick: () => sit(one) }, `Play ${titled(one.side)} here, as `, html("bdi", {}, game[one.side]));
  say(byId("seats"), seats.map(choice));
  const shownIf = {
    join: hasFreeSeat && !seat,
    seats: !seat && isOpen() && seats.length > 0,
    live: isOpen(),
    cancel: seat && game.status === "waiting",
    resign: seat && game.status === "playing",
    replay: game.status === "finished",
    rematch: seat,
    "review-card": game.status === "finished",
  };
  for (const [part, shown] of Object.entries(shownIf)) byId(part).hidden = !shown;
  byId("rematch").textContent = game.rematch ? "Go to the rematch" : "Rematch";
  const position = movesOf(game.position).slice(0, shownCount()).join(" ");
  byId("explore").href = explorerLink({ game: game.game, size: game.size, set: game.set, position });
  if (review) say(byId("review"), reviewOf(game, review, shownCount(), replay));
}

function showClock() {
  if (!byId("clock") || deadline === null) return;
  const seconds = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
  fill(byId("clock"), `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
}

function replay(count) {
  replayed = Math.max(0, Math.min(count, movesOf(game.position).length));
  show();
}

async function nextState() {
  const asked = { after: game.version };
  const changed = await pollIfRoom(() => get(`games/${id}`, asked));
  return changed ?? sleep(SHORT_POLL_MS).then(() => get(`games/${id}`, { ...asked, wait: 0 }));
}

async function follow() {
  let interrupted = false;
  while (!game || isOpen()) {
    try {
      // After an outage, ask without waiting: a restarted server has reset the clock.
      accept(await (game && !interrupted ? nextState() : get(`games/${id}`)));
      if (interrupted) showProblem(null);
      interrupted = false;
    } catch (error) {
      if (error.status === 404 && game) return accept({ ...game, status: "cancelled", version: game.version + 1 });
      showProblem(error.message);
      if (!isTemporary(error)) return fill(byId("verdict"), "This game cannot be shown");
      interrupted = true;
      await sleep(RETRY_MS);
    }
  }
  if (game.status !== "finished") return;
  loadReview();
  while (seat) {
    await sleep(REMATCH_POLL_MS);
    if (!document.hidden) await get(`games/${id}`).then(accept, () => {});
  }
}

const loadReview = () =>
  fetchReview(id, (fuller) => {
    review = fuller;
    show();
  });

const on = (part, handle) => byId(part).addEventListener("click", handle);

byId("join").addEventListener("submit", join);
byId("name").addEventListener("input", () => showProblem(null));
on("cancel", () => act("cancel"));
on("resign", () => confirm("Resign this game?") && act("resign"));
on("rematch", rematch);
on("further", loadReview);
on("first", () => replay(0));
on("back", () => replay(shownCount() - 1));
on("next", () => replay(shownCount() + 1));
on("last", () => replay(Infinity));
addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && !event.altKey && !event.metaKey && game?.status === "finished") replay(shownCount() + step);
});
// A hidden tab's timers may be slowed to one a minute.
addEventListener("visibilitychange", () => game && !document.hidden && get(`games/${id}`).then(accept, () => {}));
copiesLink(byId("share"));
setInterval(showClock, 250);

const held = await seatsIn(id);
seats = held.seats;
if (held.own) sit(held.own);
byId("name").value = seats.length ? "" : (recall("name") ?? "");
follow();
