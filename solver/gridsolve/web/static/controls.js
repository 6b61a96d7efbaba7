// @ts-check
// The explorer's menus and fields, and the words around them.

import { byId, fill, html } from "./dom.js";
import { titled } from "./names.js";
import { marginInShort } from "./verdict.js";

/**
 * @typedef {object} Game
 * @property {string} title
 * @property {string} summary
 * @property {string} details
 * @property {string} example
 * @property {string} measure
 * @property {string} signs
 * @property {string} [board]
 * @property {[string, string]} sides
 * @property {string[]} starters
 * @property {Record<string, unknown>} params
 * @typedef {{ game: string, set: string[] } & Record<string, unknown>} Choices
 */

const FIELDS = ["game", "opponent", "you", "first", "size", "position"];

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (byId(id));
/** @param {string} id */
const field = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** @param {string} id */
const labelOf = (id) => /** @type {HTMLElement} */ (part(id).parentElement);

/**
 * @param {Game | undefined} game It is undefined if the address names no game that the server has.
 * @param {Choices} choices What each field is to show.
 * @param {Set<string>} edited The fields that keep what was typed in them.
 * @param {boolean} canUndo
 */
export function showControls(game, choices, edited, canUndo) {
  if (part("title").dataset.game !== choices.game) {
    part("title").dataset.game = choices.game;
    introduce(game);
  }
  // The fields are filled only when the rules change, so that an answer does not overwrite what is being typed.
  const rules = JSON.stringify([choices.game, choices.set]);
  if (part("params").dataset.rules !== rules) {
    part("params").dataset.rules = rules;
    showParameters(game, choices.set);
  }
  for (const id of FIELDS) if (!edited.has(id)) field(id).value = String(choices[id]);
  field("you").disabled = !choices.opponent;
  // Not `disabled`, which would drop the keyboard's place.
  part("undo").ariaDisabled = String(!canUndo);
}

/** @param {Game | undefined} game */
function introduce(game) {
  const { sides = [], starters = [], params = {} } = game ?? {};
  /** @type {(value: string | number, name: string) => HTMLElement} */
  const option = (value, name) => html("option", { value }, name);
  fill(byId("title"), game?.title ?? "Explore");
  fill(byId("summary"), game?.summary);
  fill(byId("rules"), game?.details);
  fill(byId("measure"), game && marginInShort(game));
  fill(
    byId("you"),
    sides.map((side, at) => option(at, side)),
  );
  fill(
    byId("first"),
    starters.map((starter, at) => option(at ? starter : "", titled(starter))),
  );
  fill(byId("params"), Object.entries(params).map(parameterField));
  field("position").placeholder = game?.example ? `such as ${game.example}` : "";
  labelOf("first").hidden = starters.length < 2;
  part("edit").hidden = !game?.signs;
  document.body.dataset.sides = sides.join(" ");
}

/** @param {[string, unknown]} parameter Its name and its default. */
function parameterField([name, usual]) {
  const id = `set-${name}`;
  const control =
    typeof usual === "boolean"
      ? html("select", { id }, html("option", { value: "true" }, "Yes"), html("option", { value: "false" }, "No"))
      : html("input", { id, maxlength: 1000, autocapitalize: "off", autocomplete: "off" });
  return html("label", {}, titled(name.replaceAll("_", " ")), control);
}

/**
 * Fills in the field of each parameter, and says which differ from the rules as they are described.
 * @param {Game | undefined} game
 * @param {string[]} set
 */
function showParameters(game, set) {
  const defaults = Object.entries(game?.params ?? {});
  for (const [name, usual] of defaults) {
    const given = set.find((one) => one.startsWith(`${name}=`));
    field(`set-${name}`).value = given?.slice(name.length + 1) ?? `${usual}`;
  }
  part("params").hidden = !defaults.length;
  part("changed").hidden = !set.length;
  part("changed").textContent = `These rules are changed here, by ${set.join(" and ")}.`;
}

/**
 * Returns the parameters whose fields differ from their defaults, each as `name=value`.
 * @param {Game} game
 */
export function chosenParameters(game) {
  return Object.entries(game.params).flatMap(([name, usual]) => {
    const typed = field(`set-${name}`).value.trim();
    return typed === `${usual}` ? [] : [`${name}=${typed}`];
  });
}

/**
 * Swaps the buttons under the board. The choices that would start a new game wait until an edit is done.
 * @param {boolean} isEditing
 */
export function showEditing(isEditing) {
  part("editing").hidden = !isEditing;
  part("playing").hidden = isEditing;
  field("params").disabled = isEditing;
  field("first").disabled = isEditing;
}
