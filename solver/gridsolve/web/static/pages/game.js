// One arena game: played from a seat, watched, or replayed.

import { compensationLeft, dotsBoard } from "../boards/dots.js";
import { boardHolder } from "../boards/targets.js";
import { byId, copiesLink, fill, html, showProblem, withCode } from "../dom.js";
import { GAMES, SIDES, explorerLink, movesOf, titled } from "../games.js";
import { get, isTemporary, post, sleep } from "../http.js";
import { isSeatedHere, keepSeat, seatIn, setting } from "../memory.js";
import { markOf, reviewOf } from "../review.js";

const RETRY_MS = 1500;
const ENDINGS = { no_move: "has no move left", time: "ran out of time", resigned: "resigned" };

const id = location.pathname.split("/").at(-1);
const showBoard = boardHolder(byId("board"));
let seat = seatIn(id);
let game = null;
let review = null;
let deadline = null;
let replayed = null; // how many moves the replay shows, or null for all

const isOpen = () => game.status === "waiting" || game.status === "playing";
const shownCount = () => replayed ?? movesOf(game.position).length;

function accept(fresh) {
  if (game && fresh.version < game.version) return; // a move's answer and a poll's may cross
  deadline = fresh.seconds_left === null ? null : performance.now() + 1000 * fresh.seconds_left;
  if (fresh.version === game?.version) return;
  game = fresh;
  show();
}

async function act(action, body) {
  try {
    const fresh = await post(`games/${id}/${action}`, body, seat?.token);
    if (fresh.token) {
      keepSeat(fresh);
      seat = seatIn(id);
    }
    showProblem(null);
    accept(fresh);
    if (fresh.token) show(); // the poll may have brought this version before the seat was ours
  } catch (error) {
    showProblem(error.message);
  }
}

function headline() {
  const name = (side) => html("bdi", {}, game[side]);
  if (game.status === "waiting")
    return ["Waiting for an opponent", seat ? "Send this page's link to a friend." : "One seat is free."];
  if (game.status === "cancelled") return ["This game was cancelled", "Nobody joined it."];
  if (game.status === "playing") {
    const title = game.to_move === seat?.side ? "Your move" : [name(game.to_move), " to move"];
    return [title, seat ? `You play ${titled(seat.side)}.` : "You are watching."];
  }
  const loser = SIDES[1 - SIDES.indexOf(game.winner)];
  const title = !seat ? [name(game.winner), " won"] : seat.side === game.winner ? "You won" : "You lost";
  return [title, `${titled(loser)} ${ENDINGS[game.reason]}.`];
}

function show() {
  const [title, detail] = headline();
  const position = movesOf(game.position).slice(0, shownCount()).join(" ");
  const compensation = game.game === "articulated" && (compensationLeft(position) ? "left" : "spent");
  fill(byId("verdict"), title);
  byId("verdict").className = game.winner ?? game.to_move ?? "";
  document.title = `${byId("verdict").textContent} · gridsolve`;
  const pill = compensation && html("span", { class: `pill ${compensation}` }, `Compensation ${compensation}`);
  fill(byId("detail"), `${GAMES.get(game.game).title} ${game.size}. ${detail} `, pill);

  byId("table").hidden = false;
  const choices = seat && game.to_move === seat.side ? game.legal_moves.map((move) => ({ move })) : [];
  showBoard(dotsBoard({ size: game.size, position, choices, play: (move) => act("moves", { move }) }));
  fill(byId("players"), SIDES.map(player));
  showClock();
  showMoves();
  byId("rules").textContent = GAMES.get(game.game).rules;
  // A second tab of the same browser may take the other seat.
  byId("join").hidden = game.status !== "waiting" || isSeatedHere(id);
  byId("live").hidden = !isOpen();
  byId("resign").hidden = !seat;
  byId("resign").textContent = game.status === "waiting" ? "Cancel the game" : "Resign";
  byId("replay").hidden = game.status !== "finished";
  byId("explore").href = explorerLink({ game: game.game, size: game.size, position });
  byId("explore").hidden = !review;
  if (review) fill(byId("review"), reviewOf(game, review, shownCount(), replay));
}

const player = (side) =>
  html(
    "div",
    { class: `player ${side} ${game.to_move === side ? "moving" : ""}` },
    html("div", {}, html("small", {}, titled(side)), html("bdi", {}, game[side] ?? "free seat")),
    game.to_move === side && html("span", { id: "clock", role: "timer" }),
  );

function showClock() {
  if (!byId("clock") || deadline === null) return;
  const seconds = Math.max(0, Math.ceil((deadline - performance.now()) / 1000));
  byId("clock").textContent = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}

function showMoves() {
  const finished = game.status === "finished";
  const focused = byId("moves").contains(document.activeElement);
  const chips = movesOf(game.position).map((move, index) => {
    const mark = markOf(review?.moves[index]);
    const replays = finished && {
      onclick: () => replay(index + 1),
      "aria-current": index + 1 === shownCount() && "step",
    };
    return html(
      finished ? "button" : "span",
      { class: SIDES[index % 2], ...replays },
      `${index + 1}. ${move}`,
      mark && html("b", {}, mark),
    );
  });
  fill(byId("moves"), chips.length ? chips : html("p", { class: "note" }, "None yet."));
  if (focused) chips[shownCount() - 1]?.focus();
}

function replay(count) {
  replayed = Math.max(0, Math.min(count, movesOf(game.position).length));
  show();
}

async function follow() {
  let interrupted = false;
  while (!game || isOpen()) {
    try {
      // After an outage, ask without waiting: a restarted server has reset the clock.
      accept(await get(`games/${id}`, game && !interrupted ? { after: game.version } : {}));
      if (interrupted) showProblem(null);
      interrupted = false;
    } catch (error) {
      showProblem(error.message);
      if (!isTemporary(error)) return (byId("verdict").textContent = "This game cannot be shown");
      interrupted = true;
      await sleep(RETRY_MS);
    }
  }
  if (game.status === "finished") await loadReview();
}

async function loadReview() {
  byId("review-card").hidden = false;
  fill(byId("review"), html("p", { class: "note" }, "Working it out…"));
  try {
    review = await get(`games/${id}/review`);
    show();
  } catch (error) {
    fill(byId("review"), html("p", { class: "note" }, "A review needs the grid's table. ", withCode(error.message)));
  }
}

byId("name").value = seat ? "" : (setting("name") ?? "");
byId("join").addEventListener("submit", (event) => {
  event.preventDefault();
  act("join", { name: byId("name").value });
});
byId("resign").addEventListener("click", () => {
  if (game.status === "waiting" || confirm("Resign this game?")) act("resign", {});
});
byId("first").addEventListener("click", () => replay(0));
byId("back").addEventListener("click", () => replay(shownCount() - 1));
byId("next").addEventListener("click", () => replay(shownCount() + 1));
byId("last").addEventListener("click", () => replay(Infinity));
addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step && !event.altKey && !event.metaKey && game?.status === "finished") replay(shownCount() + step);
});
copiesLink(byId("share"));
setInterval(showClock, 250);
follow();
