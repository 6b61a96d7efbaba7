// @ts-check
// A board on which pieces move. A move takes two taps: one on the piece, and one on where it goes.

import { svg } from "../dom.js";
import { bestFirst } from "../verdict.js";
import { Layout, STEP } from "./grid.js";
import { badge, target } from "./targets.js";

/**
 * @typedef {{ kind: string, text: string, spoken: string }} Hint
 * @typedef {{ move: string, places: number[], drop?: string, rank: number, hint: Hint | null }} Choice
 * @typedef {object} Position
 * @property {{ sides: string[] }} game
 * @property {object} scene
 * @property {string} name Tells this position from any other.
 * @property {Choice[]} choices
 * @property {number} mover
 * @property {(move: string) => void} play
 */

const SLOT_IN_HAND = 64;

// While a position stays, the page keeps its board and copies new hints into it from a fresh one. So every
// board of that position must have the same piece picked, and a tap must draw with the latest hints.
/** @type {Position} */
let latest;
/** @type {string | null} The square of the piece that is picked, or its letter if it is in the hand. */
let picked = null;

/** @param {Position} position */
export function stepsBoard(position) {
  if (position.name !== latest?.name || !position.choices.length) picked = null;
  latest = position;
  return draw();
}

/** @returns {SVGElement} */
function draw() {
  const { game, scene, choices, play } = latest;
  const layout = new Layout(scene, game.sides);
  /** @param {Choice} choice */
  const pieceOf = (choice) => choice.drop ?? layout.name(choice.places[0]);
  const ofPicked = choices.filter((choice) => pieceOf(choice) === picked);
  const goals = new Set(ofPicked.map((choice) => layout.name(choice.places.at(-1))));

  /** @param {string} piece */
  function pick(piece) {
    picked = piece === picked ? null : piece;
    const fresh = draw();
    board.replaceWith(fresh);
    const same = fresh.querySelector(`[data-move="${CSS.escape(piece)}"]`);
    if (same instanceof SVGElement) same.focus({ preventScroll: true });
  }

  /** @param {string} piece */
  function pieceTarget(piece) {
    const moves = choices.filter((choice) => pieceOf(choice) === piece);
    const [{ drop, places }] = moves;
    // A move that has no piece to pick, such as placing a stone, is played by one tap.
    if (!drop && places.length === 1) return goalTarget(moves[0]);
    const hint = piece === picked ? null : bestHint(moves);
    const point = drop ? layout.pointInHand(latest.mover, drop) : layout.point(places[0]);
    const attributes = target({ move: piece, hint }, pick, drop ? `${drop} in hand` : piece);
    return square({ ...attributes, "aria-pressed": String(piece === picked) }, point, drop ? SLOT_IN_HAND : STEP, hint);
  }

  /** @param {Choice} choice */
  function goalTarget(choice) {
    const attributes = target(choice, play);
    const point = layout.point(choice.places.at(-1));
    return square({ ...attributes, class: `${attributes.class} goal` }, point, STEP, choice.hint);
  }

  const pieces = [...new Set(choices.map(pieceOf))].filter((piece) => !goals.has(piece));
  const targets = [...pieces.map(pieceTarget), ...ofPicked.map(goalTarget)];
  const board = layout.draw({ targets });
  board.classList.toggle("has-picked", picked !== null);
  return board;
}

/**
 * Returns the hint of a piece's best move, unless a move that is not settled may be better in its result.
 * @param {Choice[]} moves
 */
function bestHint(moves) {
  const [best] = moves.filter(({ hint }) => hint).sort(bestFirst);
  return best?.hint?.kind === "wins" || moves.every(({ hint }) => hint) ? best.hint : null;
}

/**
 * @param {object} attributes
 * @param {number[]} centre
 * @param {number} side
 * @param {Hint | null} hint
 */
function square(attributes, [x, y], side, hint) {
  const area = { class: "area", x: x - side / 2 + 3, y: y - side / 2 + 3, width: side - 6, height: side - 6, rx: 8 };
  return svg("g", attributes, svg("rect", area), badge(hint, x, y + 0.33 * side, side / STEP));
}
