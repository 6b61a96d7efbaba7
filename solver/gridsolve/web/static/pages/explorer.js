// The explorer: follows the position in the address, searches for its values, and plays the computer's side.

import { linkTo, readAddress } from "../address.js";
import { byId, copiesLink, fill, html } from "../dom.js";
import { GAMES } from "../games.js";
import { get, inLane, persistently, sleep } from "../http.js";
import { keep, recall } from "../memory.js";
import { movesOf, titled } from "../names.js";
import { positionView, showBoard, showNotice, showProgress, showStatus } from "../position.js";
import { setUp } from "../setup.js";
import { marginInShort } from "../verdict.js";

const REPLY_MS = 400;
const EASY_SKILL = 0.3;
const SEARCH_SECONDS = [0.5, 1, 1, 2, 2, 2, 3, 3, 4, 4, 8];
const FRESH = { position: "", turn: 0 };

const showPosition = positionView(play);
const edited = new Set(); // fields with typed text, which nothing may overwrite until it is used
let state = readAddress();
let answer = null; // null while it is on its way
let visit = new AbortController(); // ends the work for an address when that is left

const game = () => GAMES.get(state.game);
const computerMoves = () => Boolean(state.opponent) && mover() !== state.you && answer.move_count > 0;
function asked() {
  const { game, size, set, position, first } = state;
  return { game, size, set, position, first };
}

/** Besides the address, an entry of the history has the positions to undo to, the last replies, and `typed`. */
const entry = () => ({ trail: [], replies: [], ...history.state });

function mover(shown = answer, turn = state.turn) {
  if (shown.to_move) return game().players.indexOf(shown.to_move);
  if (game().board || shown.previous === undefined) return turn;
  return (shown.scene?.links.length || movesOf(shown.position).length) % 2;
}

function after(move) {
  return { position: answer.moves.find((one) => one.move === move).position, turn: 1 - mover() };
}

function go(changes, kept = {}) {
  edited.clear();
  history.pushState(kept, "", linkTo({ ...state, ...changes }));
  load();
}

function amend(changes, kept = {}) {
  history.replaceState({ ...entry(), ...kept }, "", linkTo({ ...state, ...changes }));
  load();
}

function play(move) {
  if (!answer || computerMoves()) return;
  go(after(move), { trail: [...entry().trail, { position: state.position, turn: mover() }] });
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
    answer = null;
    showNotice("That cannot be shown", error.message);
  }
}

const load = () =>
  begin(async (signal) => {
    [state, answer] = [readAddress(), null];
    showControls();
    if (!game()) return showNotice("There is no such game here", "Choose one from the menu.");
    const request = () => get("position", asked(), { signal });
    answer = await persistently(request, (error) => showStatus("No answer yet", error.message));
    state = { ...state, size: answer.size };
    showControls();
    show();
    await (computerMoves() ? reply(signal) : search(signal));
  });

async function search(signal) {
  for (const seconds of SEARCH_SECONDS) {
    showProgress(answer);
    if (answer.complete) return;
    const request = () => inLane("search", () => get("position", { ...asked(), seconds }, { signal }));
    answer = await persistently(request, (error) => showProgress(answer, { delay: error.message }));
    show();
  }
  showProgress(answer, { resting: true });
}

async function reply(signal) {
  byId("searching").hidden = true;
  const request = () => inLane("reply", () => get("reply", asked(), { signal }));
  const thinks = state.opponent === "strong" || Math.random() < EASY_SKILL;
  const [thought] = await Promise.all([
    thinks && persistently(request, (error) => showStatus("The computer is held up", error.message)),
    sleep(REPLY_MS),
  ]);
  signal.throwIfAborted();
  const { move } = thought || answer.moves[Math.floor(Math.random() * answer.moves.length)];
  const told = { side: game().sides[mover()], move, basis: state.opponent === "strong" && thought.basis };
  // The reply shares an entry with the move before it, so that Back undoes both.
  amend(after(move), { replies: [...entry().replies, told].slice(1 - game().sides.length) });
}

/** A position that came from a link has no trail, so its own text is retraced. */
const undo = () =>
  begin(async (signal) => {
    const { trail } = entry();
    if (trail.length) return go(trail.at(-1), { trail: trail.slice(0, -1) });
    let [shown, turn] = [answer, mover()];
    do {
      shown = await get("position", { ...asked(), position: shown.previous }, { signal });
      turn = mover(shown, 1 - turn);
    } while (state.opponent && turn !== state.you && shown.previous !== undefined);
    go({ position: shown.position, turn });
  });

function show() {
  const you = state.opponent ? state.you : null;
  showPosition({ game: game(), answer, mover: mover(), you, waiting: computerMoves(), replies: entry().replies });
}

function showControls() {
  const options = (names, values) => names.map((name, at) => html("option", { value: values?.[at] ?? at }, name));
  const { title = "Explore", summary, details, example, sides = [], starters = [], signs, board } = game() ?? {};
  if (byId("title").textContent !== title) {
    for (const [id, text] of Object.entries({
      title,
      summary,
      rules: details,
      measure: game() && marginInShort(game()),
    }))
      fill(byId(id), text);
    fill(byId("you"), options(sides));
    fill(byId("first"), options(starters.map(titled), ["", ...starters.slice(1)]));
    byId("position").placeholder = example ? `such as ${example}` : "";
    document.body.dataset.board = board ?? "";
  }
  showParameters();
  const values = { ...state, position: answer?.position ?? state.position };
  for (const id of ["game", "opponent", "you", "first", "size", "position"]) {
    if (!edited.has(id)) byId(id).value = values[id];
  }
  byId("you").disabled = !state.opponent;
  byId("first").parentElement.hidden = starters.length < 2;
  byId("edit").hidden = !signs;
  byId("board").setAttribute("aria-busy", true);
  // Not `disabled`, which would drop the keyboard's place.
  byId("undo").ariaDisabled = !entry().trail.length && answer?.previous === undefined;
  showEditing(false);
}

/** Gives each parameter of the game a field, and says which differ from the rules as they are described. */
function showParameters() {
  const defaults = Object.entries(game()?.params ?? {});
  if (byId("params").dataset.game !== state.game) {
    byId("params").dataset.game = state.game;
    fill(byId("params"), defaults.map(parameterField));
  }
  for (const [name, usual] of defaults) {
    const given = state.set.find((one) => one.startsWith(`${name}=`));
    byId(`set-${name}`).value = given?.slice(name.length + 1) ?? `${usual}`;
  }
  byId("params").hidden = !defaults.length;
  byId("changed").hidden = !state.set.length;
  byId("changed").textContent = `These rules are changed here, by ${state.set.join(" and ")}.`;
}

function parameterField([name, usual]) {
  const id = `set-${name}`;
  const field =
    typeof usual === "boolean"
      ? html("select", { id }, html("option", { value: "true" }, "Yes"), html("option", { value: "false" }, "No"))
      : html("input", { id, maxlength: 1000, autocapitalize: "off", autocomplete: "off" });
  return html("label", {}, titled(name.replaceAll("_", " ")), field);
}

/** Other parameters make another game, so it starts afresh. */
function changeParameters() {
  const set = Object.entries(game().params).flatMap(([name, usual]) => {
    const typed = byId(`set-${name}`).value.trim();
    return typed === `${usual}` ? [] : [`${name}=${typed}`];
  });
  go({ ...FRESH, set, size: byId("size").value.trim() });
}

function showEditing(editing) {
  byId("editing").hidden = !editing;
  byId("playing").hidden = editing;
}

function edit() {
  if (!answer?.scene) return;
  visit.abort();
  showEditing(true);
  byId("moves-card").hidden = byId("searching").hidden = byId("legend").hidden = true;
  showStatus("Setting up", `Tap one of the ${answer.scene.places} to change it, and again for the next choice.`);
  byId("board").setAttribute("aria-busy", false);
  byId("board").focus();
  setUp(game(), answer, showBoard, (position) => {
    byId("board").focus({ preventScroll: true });
    if (position === null) load();
    else go({ position, first: "", turn: state.you }, { typed: true });
  });
}

function submit(event) {
  event.preventDefault();
  const [size, position] = [byId("size").value.trim(), byId("position").value.trim()];
  if (position !== (answer?.position ?? state.position))
    return go({ size, position, first: "", turn: state.opponent && position ? state.you : 0 }, { typed: true });
  // Another size is a new game, unless the position was given, or means the same on every size.
  const stays = size === state.size || entry().typed || !answer || game().board === "piles";
  go(stays ? { size } : { size, ...FRESH }, stays ? entry() : {});
}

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
on("params", "change", changeParameters);
on("opponent", "change", ({ target }) => amend({ opponent: target.value }));
on("you", "change", ({ target }) => amend({ you: Number(target.value) }));
on("first", "change", ({ target }) => go({ ...FRESH, first: target.value }));
for (const id of ["size", "position"]) on(id, "input", () => edited.add(id));
on("setup", "submit", submit);
on("undo", "click", () => byId("undo").ariaDisabled === "true" || undo());
on("restart", "click", () => go({ ...FRESH, size: byId("size").value.trim() }));
on("edit", "click", edit);
on("further", "click", () => {
  byId("board").focus({ preventScroll: true });
  begin(search);
});
copiesLink(byId("share"));
addEventListener("popstate", () => {
  edited.clear();
  load();
});
load();
