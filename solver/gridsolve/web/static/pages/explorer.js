// The explorer: shows the position in the address, and plays the computer's side.

import { linkTo, readAddress, startOf } from "../address.js";
import { compensationLeft, dotsBoard } from "../boards/dots.js";
import { pilesBoard } from "../boards/piles.js";
import { ladyBoard } from "../boards/squares.js";
import { boardHolder } from "../boards/targets.js";
import { byId, copiesLink, fill, html, withCode } from "../dom.js";
import { GAMES, SIDES, hintOf, movesOf } from "../games.js";
import { get, isTemporary, sleep } from "../http.js";
import { keepSetting, setting } from "../memory.js";
import { legendOf, verdictOf } from "../verdict.js";

const BOARDS = { straight: dotsBoard, articulated: dotsBoard, lady: ladyBoard, wythoff: pilesBoard };
const [PATIENCE_MS, REPLY_MS, RETRY_MS] = [600, 450, 2000];
const MOVES_LISTED = 120;
const EASY_SKILL = 0.3;

const showBoard = boardHolder(byId("board"));
let state = readAddress();
let answer = null; // null while it is on its way
let visit = 0; // work for an address that has since been left sees a newer number, and stops

const isScored = () => GAMES.get(state.game).scored;
const mover = () => (isScored() ? SIDES.indexOf(answer.to_move) : state.turn);
const computerMoves = () => Boolean(state.opponent) && mover() !== state.you && answer.moves.length > 0;
const pick = (items) => items[Math.floor(Math.random() * items.length)];
const after = (move) => ({ position: isScored() ? `${answer.position} ${move}`.trim() : move, turn: 1 - mover() });

function go(changes, entry = {}) {
  history.pushState(entry, "", linkTo({ ...state, ...changes }));
  load();
}

function play(move) {
  if (answer && !computerMoves()) go(after(move), { moved: true });
}

async function load() {
  const mine = ++visit;
  [state, answer] = [readAddress(), null];
  showControls();
  if (!GAMES.has(state.game)) return showNotice("There is no such game here", "Choose one of the games above.");
  const slow = setTimeout(() => mine === visit && showWaiting(), PATIENCE_MS);
  const result = await get("query", { game: state.game, size: state.size, position: state.position }).catch(
    (error) => error,
  );
  clearTimeout(slow);
  if (mine !== visit) return;
  if (result instanceof Error) return explain(result, mine);
  answer = result;
  state = { ...state, size: answer.size, position: answer.position };
  showAnswer();
  if (computerMoves()) await reply(mine);
}

async function explain(error, mine) {
  const titles = { 400: "That cannot be shown", 404: "This grid is not solved here" };
  showNotice(titles[error.status] ?? "No answer yet", error.message);
  if (!isTemporary(error)) return;
  await sleep(RETRY_MS);
  if (mine === visit) load();
}

async function reply(mine) {
  await sleep(REPLY_MS);
  if (mine !== visit) return;
  // When it is lost, the best moves are those that hold out best.
  const best = answer.moves.filter((move) => move.margin === answer.margin && move.plies === answer.plies);
  const choice = pick(state.opponent === "perfect" || Math.random() < EASY_SKILL ? best : answer.moves);
  // The reply shares an entry with the move before it, so that Back undoes both.
  history.replaceState(history.state, "", linkTo({ ...state, ...after(choice.move) }));
  await load();
}

/** For a position that came from a link, and so has no history to go back through. */
function earlierPosition() {
  if (!answer || !isScored()) return null;
  const moves = movesOf(answer.position);
  const count = moves.length - (state.opponent && mover() === state.you ? 2 : 1);
  return count < 0 ? null : moves.slice(0, count).join(" ");
}

function undo() {
  if (history.state?.moved) history.back();
  else if (earlierPosition() !== null) go({ position: earlierPosition() });
}

function showControls() {
  const game = GAMES.get(state.game);
  const tab = ([name, { title, size }]) =>
    html("a", { href: linkTo(startOf(name, size)), "aria-current": name === state.game && "page" }, title);
  fill(byId("games"), [...GAMES].map(tab));
  byId("board").setAttribute("aria-busy", true);
  document.querySelector(".split").hidden = !game;
  if (!game) return;
  fill(
    byId("you"),
    game.sides.map((name, side) => html("option", { value: side }, name)),
  );
  for (const field of ["opponent", "you", "size", "position"]) byId(field).value = state[field];
  byId("you").disabled = !state.opponent;
  byId("position").placeholder = `such as ${game.example}`;
  byId("rules").textContent = game.rules;
}

function showNotice(title, message, picture = null) {
  byId("verdict").className = "";
  byId("verdict").textContent = title;
  fill(byId("detail"), !GAMES.has(state.game) && message);
  showBoard(html("div", { class: "notice" }, picture, html("p", {}, withCode(message.replace(/`\.$/, "`")))));
  byId("board").setAttribute("aria-busy", Boolean(picture));
  byId("moves-card").hidden = byId("legend").hidden = true;
  byId("undo").disabled = !history.state?.moved;
}

function showWaiting() {
  const message = "A small grid is solved when it is first asked for. The first time, that can take a minute.";
  showNotice("Working it out…", message, html("div", { class: "spinner" }));
}

function showAnswer() {
  const hints = byId("hints").checked;
  const { winner, headline, detail } = verdictOf(answer, mover(), state.opponent ? state.you : null);
  byId("verdict").className = SIDES[winner];
  byId("verdict").textContent = headline;
  document.title = `${GAMES.get(state.game).title} ${state.size}: ${headline} · gridsolve`;
  const compensation = state.game === "articulated" && (compensationLeft(answer.position) ? "left" : "spent");
  fill(
    byId("detail"),
    detail,
    " ",
    compensation && html("span", { class: `pill ${compensation}` }, `Compensation ${compensation}`),
  );

  const choices = answer.moves.map((move) => ({ move: move.move, hint: hints ? hintOf(move) : null }));
  // The server's order, best first, would be a hint too.
  if (!hints) choices.sort((one, other) => one.move.localeCompare(other.move, "en", { numeric: true }));
  const waiting = computerMoves();
  const board = BOARDS[state.game]({ ...state, choices: waiting ? [] : choices, play });
  const tooLarge = "This position is too large to draw, so choose from the list of moves.";
  showBoard(board ?? html("div", { class: "notice" }, html("p", {}, tooLarge)));
  byId("board").setAttribute("aria-busy", waiting);
  showMoves(choices, hints, waiting);
  byId("legend").hidden = false;
  byId("legend").textContent = legendOf(state.game, hints);
  byId("undo").disabled = !history.state?.moved && earlierPosition() === null;
}

function showMoves(choices, hints, waiting, count = MOVES_LISTED) {
  const chip = ({ move, hint }) =>
    html(
      "button",
      {
        class: hint?.kind,
        disabled: waiting,
        "aria-label": hint && `${move}: ${hint.spoken}`,
        onclick: () => playListed(move),
      },
      move,
      hint && html("b", {}, hint.text),
    );
  const more = html(
    "button",
    { onclick: () => showMoves(choices, hints, waiting, Infinity) },
    `Show all ${choices.length}`,
  );
  byId("moves-card").hidden = !choices.length;
  byId("moves-title").textContent = hints ? "Moves, best first" : "Moves";
  fill(byId("moves"), choices.slice(0, count).map(chip), choices.length > count && more);
}

function playListed(move) {
  byId("board").focus({ preventScroll: true }); // the list is about to be replaced, and the keyboard's place with it
  play(move);
}

byId("hints").checked = setting("hints") ?? true;
byId("hints").addEventListener("change", () => {
  keepSetting("hints", byId("hints").checked);
  if (answer) showAnswer();
});
byId("opponent").addEventListener("change", () => go({ opponent: byId("opponent").value }));
byId("you").addEventListener("change", () => go({ you: Number(byId("you").value) }));
byId("setup").addEventListener("submit", (event) => {
  event.preventDefault();
  const [size, position] = [byId("size").value.trim(), byId("position").value.trim()];
  const onlyResized = size !== state.size && position === state.position;
  go(onlyResized ? startOf(state.game, size) : { size, position, turn: state.opponent ? state.you : 0 });
});
byId("undo").addEventListener("click", undo);
byId("restart").addEventListener("click", () => go(startOf(state.game, state.size)));
copiesLink(byId("share"));
addEventListener("popstate", load);
load();
