// The explorer: follows the position in the address, searches for its values, and plays the computer's side.

import { linkTo, readAddress } from "../address.js";
import { chosenParameters, showControls, showEditing } from "../controls.js";
import { byId, copiesLink, fill, html } from "../dom.js";
import { GAMES } from "../games.js";
import { get, inLane, persistently, sleep } from "../http.js";
import { keep, recall } from "../memory.js";
import { positionView, showBoard, showNotice, showProgress, showStatus } from "../position.js";
import { prepared } from "../preparing.js";
import { setUp } from "../setup.js";

const REPLY_MS = 400;
const EASY_SKILL = 0.3;
const SEARCH_SECONDS = [0.5, 1, 1, 2, 2, 2, 3, 3, 4, 4, 8];
const FRESH = { position: "", turn: null };

const showPosition = positionView(play);
const edited = new Set(); // fields with typed text, which nothing may overwrite until it is used
let state = readAddress();
let answer = null; // null while it is on its way
let left = null; // the address's answer, while the board is about to leave it
let editor = null; // null unless a position is being set up
let visit = new AbortController(); // ends the work for an address when that is left

/**
 * An entry of the history has more than the address: the `trail` to undo along, the last `replies`, the move that was
 * just `played`, whether the position was `typed` or set up, and whether the computer is `held` until it is told to move.
 */
const entry = () => ({ trail: [], replies: [], ...history.state });

const game = () => GAMES.get(state.game);
const isComputersTurn = (shown) => Boolean(state.opponent) && shown.mover !== state.you && shown.move_count > 0;
const computerMoves = () => isComputersTurn(answer) && !entry().held;
const typedSize = () => byId("size").value.trim();
const hasNewSize = () => edited.has("size") && typedSize() !== "" && typedSize() !== state.size;

function asked() {
  const { game, size, set, position, first } = state;
  return { game, size, set, position, first };
}

const positionWith = (changes, signal) => get("position", { ...asked(), mover: state.turn, ...changes }, { signal });

// Going from one address to the next

function go(changes, kept = {}, used = ["size", "position"]) {
  for (const field of used) edited.delete(field);
  history.pushState(kept, "", linkTo({ ...state, ...changes }));
  load();
}

function amend(changes, kept = {}) {
  history.replaceState({ ...entry(), ...kept }, "", linkTo({ ...state, ...changes }));
  load();
}

/** Runs one task for the address in place of any other. */
async function begin(task) {
  visit.abort();
  const { signal } = (visit = new AbortController());
  try {
    await task(signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === undefined) throw error;
    answer = left = null;
    showNotice("That cannot be shown", error.message);
  }
}

/** Makes the board take no move until the next answer, and returns the last one. */
function leave() {
  left = answer ?? left;
  answer = null;
  byId("board").setAttribute("aria-busy", true);
  return left;
}

/** Asks for as long as it takes, and says so meanwhile. */
function patiently(request, played) {
  const kept = played ? ` Your move ${played} is kept, and the game goes on as soon as it does.` : "";
  return persistently(request, (error) => showStatus("No answer yet", error.message + kept));
}

/** The answer to a request that the server may well refuse, or null if it does. */
const unlessRefused = (request) =>
  patiently(request).catch((error) => (error.status === 400 ? null : Promise.reject(error)));

const load = () =>
  begin(async (signal) => {
    leave();
    [state, left, editor] = [readAddress(), null, null];
    updateControls();
    if (!game()) return showNotice("There is no such game here", "Choose one from the menu.");
    answer = await patiently(() => positionWith({}, signal), entry().played);
    const first = answer.starter === game().starters[0] ? "" : (answer.starter ?? "");
    state = { ...state, size: answer.size, first };
    updateControls();
    show();
    await (computerMoves() ? reply(signal) : search(signal));
  });

function updateControls() {
  const canUndo = entry().trail.length > 0 || answer?.previous !== undefined;
  showControls(game(), { ...state, position: answer?.position ?? state.position }, edited, canUndo);
  showEditing(editor !== null);
}

function show({ resting = false } = {}) {
  const you = state.opponent ? state.you : null;
  showPosition({ game: game(), answer, you, waiting: computerMoves(), resting, replies: entry().replies });
  byId("release").hidden = !isComputersTurn(answer) || computerMoves();
}

// Searching and playing

async function search(signal) {
  showProgress(answer);
  if (answer.complete) return;
  await prepared(asked(), "search", signal);
  for (const seconds of SEARCH_SECONDS) {
    const request = () => inLane("search", () => positionWith({ seconds }, signal));
    answer = await persistently(request, (error) => showProgress(answer, { delay: error.message }));
    show();
    showProgress(answer);
    if (answer.complete) return;
  }
  show({ resting: true });
  showProgress(answer, { resting: true });
}

const placeAfter = ({ position, next_mover }) => ({ position, turn: next_mover });
const trailWith = (shown) => [...entry().trail, { position: shown.position, turn: shown.mover, first: state.first }];

function play(move) {
  if (!answer || computerMoves()) return;
  if (hasNewSize()) return resize();
  go(placeAfter(answer.moves.find((one) => one.move === move)), { trail: trailWith(answer), played: move });
}

async function thoughtOfStrong(signal) {
  if (!answer.complete) await prepared(asked(), "reply", signal);
  const request = () => inLane("reply", () => get("reply", asked(), { signal }));
  return persistently(request, (error) => showStatus("The computer is held up", error.message));
}

async function reply(signal) {
  byId("searching").hidden = true;
  const thinks = state.opponent === "strong" || Math.random() < EASY_SKILL;
  const [thought] = await Promise.all([thinks && thoughtOfStrong(signal), sleep(REPLY_MS)]);
  signal.throwIfAborted();
  const { moves, mover } = answer;
  const chosen = moves.find(({ move }) => move === thought.move) ?? moves[Math.floor(Math.random() * moves.length)];
  const told = { side: game().sides[mover], move: chosen.move, basis: state.opponent === "strong" && thought.basis };
  // The reply shares an entry with the move before it, so that Back undoes both.
  amend(placeAfter(chosen), { replies: [...entry().replies, told].slice(1 - game().sides.length), played: null });
}

/** A position that came from a link has no trail, so its own text is retraced. The computer is held wherever it ends. */
const undo = () =>
  begin(async (signal) => {
    const { trail } = entry();
    if (trail.length) return go(trail.at(-1), { trail: trail.slice(0, -1), held: true });
    let shown = leave();
    do {
      const earlier = { position: shown.previous, mover: shown.previous_mover };
      shown = await patiently(() => positionWith(earlier, signal));
    } while (isComputersTurn(shown) && shown.previous !== undefined);
    go({ position: shown.position, turn: shown.mover }, { held: true });
  });

// Using what was typed or chosen

/** Another size is a new game, unless the position was given or is a pair of piles, and fits that size too. */
const resize = (changes = {}) =>
  begin(async (signal) => {
    leave();
    const size = typedSize();
    const isLegal = (changed) => unlessRefused(() => positionWith(changed, signal));
    // Where there is an error to show, the position stays, so that mending the error is all that it takes.
    const hasError = !(await isLegal({})) || !(await isLegal({ size, position: "" }));
    const isGiven = entry().typed || game()?.board === "piles";
    const stays = hasError || (isGiven && (await isLegal({ size })));
    go({ size, ...(stays ? {} : FRESH), ...changes }, stays ? entry() : {}, ["size"]);
  });

/** A typed position that follows by one move is that move, so the turn passes and the computer replies. */
const goToTyped = (position) =>
  begin(async (signal) => {
    const [size, shown] = [typedSize(), leave()];
    const typed = { size, position, first: "" };
    const mover = game()?.players.length ? null : shown?.mover;
    const fromHere = shown && { ...typed, after: shown.position || "start", mover };
    const reached = fromHere && (await unlessRefused(() => positionWith(fromHere, signal)));
    if (reached && reached.previous === shown.position)
      return go({ ...typed, turn: reached.mover }, { trail: trailWith(shown), typed: true });
    go({ ...typed, turn: state.opponent && position ? state.you : null }, { typed: true, held: position !== "" });
  });

function submit(event) {
  event.preventDefault();
  const position = byId("position").value.trim();
  if (edited.has("position") && position !== (answer?.position ?? state.position)) goToTyped(position);
  else useSize();
}

function useSize() {
  if (editor && edited.has("size")) editor.resize(typedSize());
  else if (hasNewSize()) resize();
}

/** Changes the opponent or the side. That leaves an edit as it is, and first puts a typed size to use. */
function choose(changes) {
  if (!editor) return hasNewSize() ? resize(changes) : amend(changes);
  state = { ...state, ...changes };
  history.replaceState(entry(), "", linkTo(state));
  updateControls();
}

function restart() {
  const position = hasNewSize() ? "" : (answer?.new_game ?? "");
  go({ ...FRESH, size: typedSize(), position });
}

/** Where there is no position to begin from, as after an error, the edit begins from the start. */
const edit = () =>
  begin(async (signal) => {
    const start = { size: typedSize(), position: "", first: "" };
    const present = leave() ?? (await unlessRefused(() => positionWith({}, signal)));
    const shown = present ?? (await patiently(() => positionWith(start, signal)));
    if (!shown.scene) return load();
    editor = setUp(game(), shown, {
      showBoard,
      describe: (size, position) => positionWith({ size, position, first: "" }, signal),
      finish(changes) {
        byId("board").focus({ preventScroll: true });
        if (changes) return go({ ...changes, first: "" }, { typed: true, held: true });
        edited.delete("size");
        load();
      },
    });
    showEditing(true);
    useSize();
  });

const on = (id, type, handle) => byId(id).addEventListener(type, handle);

fill(
  byId("game"),
  [...GAMES.values()].map(({ game, name }) => html("option", { value: game }, name)),
);
byId("hints").checked = recall("hints") ?? true;
on("hints", "change", () => {
  keep("hints", byId("hints").checked);
  if (answer) show();
});
on("game", "change", ({ target: { value } }) =>
  go({ ...FRESH, game: value, size: GAMES.get(value).size, set: [], first: "" }),
);
// Other parameters make another game, so it starts afresh.
on("params", "change", () => go({ ...FRESH, set: chosenParameters(game()), size: typedSize() }));
on("opponent", "change", ({ target }) => choose({ opponent: target.value }));
on("you", "change", ({ target }) => choose({ you: Number(target.value) }));
on("first", "change", ({ target }) => go({ ...FRESH, first: target.value, size: typedSize() }));
for (const id of ["size", "position"]) on(id, "input", () => edited.add(id));
on("size", "blur", () => document.hasFocus() && useSize()); // but not for a glance at another window
on("setup", "submit", submit);
on("undo", "click", () => byId("undo").ariaDisabled === "true" || undo());
on("restart", "click", restart);
on("release", "click", () => {
  byId("board").focus({ preventScroll: true });
  if (answer) go({}, { trail: trailWith(answer) });
});
on("edit", "click", () => editor || edit());
on("further", "click", () => {
  byId("board").focus({ preventScroll: true });
  if (answer) begin(search);
});
copiesLink(byId("share"));
// "Skip to the content" only moves the focus. Following it as a link would fire `popstate`, which loads the position
// again and so drops typed text, a board being set up, or a move played meanwhile.
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  byId("game").focus();
});
addEventListener("popstate", () => {
  edited.clear();
  load();
});
load();
