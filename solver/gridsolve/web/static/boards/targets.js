// What the boards share: moves that take a click, a tap or the keyboard, and the badge that shows a hint.

import { fill, svg } from "../dom.js";

const SAME_LINE_PX = 3;
const [PHONE_BOARD_PX, LEAST_HINT_PX] = [320, 11.5];
const HINT_UNITS = 16; // the size of a badge's font in boards.css

/** The attributes of a move on a board. `choice` is { move, hint }, and `name` is what a screen reader says. */
export const target = ({ move, hint }, play, name = move) => ({
  class: `target ${hint?.kind ?? ""}`,
  role: "button",
  tabindex: -1,
  "data-move": move,
  "aria-label": hint ? `${name}: ${hint.spoken}` : name,
  onclick: () => play(move),
});

/** Every target has one `.hint`, even if it is empty: values arrive in it, and the arrow keys steer by it. */
export function badge(hint, x, y, scale = 1) {
  const width = 10 + 9 * (hint?.text.length ?? 0);
  const node = svg(
    "g",
    { class: `hint badge ${hint?.kind ?? "empty"}`, transform: `translate(${x} ${y})` },
    svg("rect", { x: -width / 2, y: -11, width, height: 22, rx: 11 }),
    hint && svg("text", {}, hint.text),
  );
  node.style.setProperty("--scale", scale);
  return node;
}

/**
 * Returns a board whose hints can be read on a phone. There they grow as the board shrinks, until a unit of its drawing
 * takes only `leastUnit` pixels. A board that is still too wide then scrolls.
 */
export function legible(board, leastUnit) {
  const { width, height } = board.viewBox.baseVal;
  const unit = Math.max(leastUnit, PHONE_BOARD_PX / Math.max(width, height));
  board.style.setProperty("--least-width", `${leastUnit * width}px`);
  board.style.setProperty("--least-height", `${leastUnit * height}px`);
  board.style.setProperty("--least-scale", LEAST_HINT_PX / (HINT_UNITS * unit));
  return board;
}

/**
 * Shows boards in `holder`, which is one tab stop. Left and Right go through the moves in reading order, so they
 * reach them all; Up and Down keep to a column; Enter or Space plays.
 */
export function boardHolder(holder) {
  const targets = () => [...holder.querySelectorAll(".target")];
  let [lastPoint, shownKey] = [[0, 0], null];

  holder.tabIndex = -1;
  holder.addEventListener("focusin", (event) => {
    if (!event.target.matches(".target")) return;
    lastPoint = centre(event.target);
    for (const node of targets()) node.tabIndex = node === event.target ? 0 : -1;
  });
  holder.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !event.target.matches(".target")) return;
    if (event.key === "Enter" || event.key === " ") event.target.dispatchEvent(new MouseEvent("click"));
    else if (/^(Arrow|Home|End)/.test(event.key)) neighbour(targets(), event.target, event.key)?.focus();
    else return;
    event.preventDefault();
  });

  /** With the same `key` as last time only the hints change, so that no tap and no focus is lost. */
  return (board, key = null) => {
    if (key !== null && key === shownKey) return copyHints([...board.querySelectorAll(".target")], targets());
    shownKey = key;
    const focused = holder.contains(document.activeElement);
    fill(holder, board);
    const next = least(targets(), (node) => Math.hypot(...offset(node, lastPoint)));
    if (next) next.tabIndex = 0;
    // While the opponent moves there are no targets, so the holder keeps the keyboard's place.
    if (focused) (next ?? holder).focus({ preventScroll: true });
  };
}

function copyHints(fresh, shown) {
  fresh.forEach((node, index) => {
    if (node.ariaLabel === shown[index].ariaLabel) return;
    for (const name of ["class", "aria-label"]) shown[index].setAttribute(name, node.getAttribute(name));
    shown[index].querySelector(".hint").replaceWith(node.querySelector(".hint"));
  });
}

function centre(node) {
  const box = (node.querySelector(".hint") ?? node).getBoundingClientRect();
  return [scrollX + box.x + box.width / 2, scrollY + box.y + box.height / 2];
}

const offset = (node, from) => centre(node).map((coordinate, axis) => coordinate - from[axis]);

function least(nodes, cost) {
  const costs = nodes.map(cost);
  const lowest = Math.min(...costs);
  return lowest === Infinity ? null : nodes[costs.indexOf(lowest)];
}

function neighbour(nodes, from, key) {
  const [origin, vertical] = [centre(from), { ArrowUp: -1, ArrowDown: 1 }[key]];
  if (vertical) {
    return least(nodes, (node) => {
      const [x, y] = offset(node, origin);
      if (y * vertical < SAME_LINE_PX) return Infinity;
      return Math.abs(x) < SAME_LINE_PX ? y * vertical : 1e6 + Math.hypot(x, y);
    });
  }
  const placed = nodes.map((node) => [node, ...centre(node)]);
  placed.sort(([, x1, y1], [, x2, y2]) => (Math.abs(y1 - y2) < SAME_LINE_PX ? x1 - x2 : y1 - y2));
  const at = placed.findIndex(([node]) => node === from);
  return placed[{ ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: nodes.length - 1 }[key]]?.[0];
}
