// One arena game: played from a seat, watched, or replayed.

import { byId, copiesLink, fill, html, say, showProblem } from "../dom.js";
import { get, isTemporary, persistently, pollIfRoom, post, sleep } from "../http.js";
import { showHeadline, showMoves, showPlayers, showSegments } from "../match.js";
import { keep, recall } from "../memory.js";
import { explorerLink, movesOf, titled } from "../names.js";
import { prepared } from "../preparing.js";
import { fetchReview, reviewOf } from "../review.js";
import { dropToken, keepToken, newToken, occupy, seatsIn } from "../seats.js";

const [SHORT_POLL_MS, RETRY_MS, REMATCH_POLL_MS] = [600, 1500, 3000];
const USUAL_ANSWER_MS = 700;
const LOOKING_AHEAD = ["strong", "perfect"];

const id = location.pathname.split("/").at(-1);
let [seat, seats] = [null, []]; // this tab's, and all of this browser's
let game = null;
let review = null;
let deadline = null;
let replayed = null; // how many moves the replay shows, or null for all
let unsent = []; // the requests that have no answer yet, in order
let sending = Promise.resolve();

const isOpen = () => game.status === "waiting" || game.status === "playing";
const shownCount = () => replayed ?? movesOf(game.position).length;

function accept(fresh) {
  if (game && fresh.version < game.version) return; // a move's answer and a poll's may cross
  deadline = fresh.seconds_left === null ? null : performance.now() + 1000 * fresh.seconds_left;
  if (fresh.version === game?.version && fresh.rematch === game.rematch) return;
  game = fresh;
  showProblem(null);
  show();
  // Its move may have to wait for the server to compile. That is only said here, so a failure does not matter.
  const { size, set, position } = game;
  if (LOOKING_AHEAD.includes(game[game.to_move]))
    prepared({ game: game.game, size, set, position }, "reply").catch(() => {});
}

function sit(chosen) {
  seat = chosen;
  occupy(seat);
  if (game) show();
}

/**
 * Sends a request after those before it, and returns its answer, or null if it is refused or is under way already.
 * `target` is the id of the game that it goes to.
 */
function act(action, body = {}, target = id) {
  const request = { action, body, target, version: game.version, isLate: false };
  if (unsent.some((other) => other.action === action && other.version === request.version)) return null;
  unsent.push(request);
  show();
  setTimeout(() => {
    request.isLate = true;
    showUnsent();
  }, USUAL_ANSWER_MS);
  sending = sending
    .then(() => send(request))
    .finally(() => {
      unsent = unsent.filter((other) => other !== request);
      show();
    });
  return sending;
}

/** A request is sent again while it gets no answer, and a move only while the game stands still. That is safe. */
async function send({ action, body, target, version }) {
  try {
    const request = () =>
      action === "moves" && game.version !== version ? game : post(`games/${target}/${action}`, body, seat?.token);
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
  }
}

const unsentMove = () => unsent.find(({ action, version }) => action === "moves" && version === game.version);

function showUnsent() {
  const resignation = unsent.find(({ action }) => action === "resign");
  const late = [unsentMove()?.isLate && `move ${unsentMove().body.move}`, resignation?.isLate && "resignation"];
  const sentence = (what) => `Your ${what} is not confirmed yet, and is sent again until it is. `;
  byId("unsent").hidden = !late.some(Boolean) || !isOpen();
  say(byId("unsent"), late.filter(Boolean).map(sentence));
}

async function join(event) {
  event.preventDefault();
  if (unsent.length) return;
  const token = newToken();
  try {
    keepToken(id, token);
  } catch (error) {
    return showProblem(error.message);
  }
  const joined = await act("join", { name: byId("name").value, token });
  if (!joined) return dropToken(id, token);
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
  const move = unsentMove()?.body.move;
  showSegments(game, {
    count: shownCount(),
    legalMoves: seat && game.to_move === seat.side && !move ? game.legal_moves : [],
    unsentMove: move,
    play: (move) => act("moves", { move }),
  });
  showUnsent();
  showMoves(game, review, shownCount(), replay);
  const choice = (one) =>
    html("button", { onclick: () => sit(one) }, `Play ${titled(one.side)} here, as `, html("bdi", {}, game[one.side]));
  say(byId("seats"), seats.map(choice));
  const shownIf = {
    join: hasFreeSeat && !seat,
    seats: !seat && isOpen() && seats.length > 0,
    live: isOpen(),
    expiry: game.status === "waiting",
    accept: seat && game.status === "waiting" && game.awaited.includes(seat.side),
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
  const clock = byId(game?.status === "waiting" ? "waiting-clock" : "clock");
  if (!clock || deadline === null) return;
  const seconds = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
  fill(clock, `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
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

/** A cancelled game is not kept, so a page that missed the moment has only its clock to go by. */
const cancellation = () => (performance.now() >= deadline ? "Nobody joined in time." : "A player cancelled it.");

async function follow() {
  let interrupted = false;
  while (!game || isOpen()) {
    try {
      // After an outage, ask without waiting: a restarted server has reset the clock.
      accept(await (game && !interrupted ? nextState() : get(`games/${id}`)));
      if (interrupted) showProblem(null);
      interrupted = false;
    } catch (error) {
      if (error.status === 404 && game)
        return accept({ ...game, status: "cancelled", ending: cancellation(), version: game.version + 1 });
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
  fetchReview(game, (fuller) => {
    review = fuller;
    show();
  });

const on = (part, handle) => byId(part).addEventListener("click", handle);

byId("join").addEventListener("submit", join);
byId("name").addEventListener("input", () => showProblem(null));
on("cancel", () => act("cancel"));
on("resign", () => confirm("Resign this game?") && act("resign"));
on("rematch", rematch);
on("accept", () => act("rematch", {}, game.rematch_of));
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

const tellOfDelay = (error) => showProblem(error.message);
const first = await persistently(() => get(`games/${id}`), tellOfDelay).catch(() => null);
const held = await seatsIn(id, first?.rematch_of);
seats = held.seats;
if (held.own) sit(held.own);
byId("name").value = seats.length ? "" : (recall("name") ?? "");
follow();
