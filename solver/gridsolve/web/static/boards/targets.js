// What the boards share: moves that take a click, a tap or the keyboard, and the badge that shows a hint.

import { fill, svg } from "../dom.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** The attributes of a move on a board. `choice` is { move, hint }, and `name` is what a screen reader says. */
export const target = ({ move, hint }, play, name = move) => ({
  class: `target ${hint?.kind ?? ""}`,
  role: "button",
  tabindex: -1,
  "data-move": move,
  "aria-label": hint ? `${name}: ${hint.spoken}` : name,
  onclick: () => play(move),
});

export function badge(hint, x, y, scale = 1) {
  const width = 10 + 11 * hint.text.length;
  return svg(
    "g",
    { class: `badge ${hint.kind}`, transform: `translate(${x} ${y}) scale(${scale})` },
    svg("rect", { x: -width / 2, y: -14, width, height: 28, rx: 14 }),
    svg("text", {}, hint.text),
  );
}

/** Shows boards in `holder`. It is one tab stop: arrows go from move to move, and Enter or Space plays. */
export function boardHolder(holder) {
  const targets = () => [...holder.querySelectorAll(".target")];
  let lastPoint = [0, 0];

  holder.tabIndex = -1;
  holder.addEventListener("focusin", (event) => {
    if (event.target === holder) return;
    lastPoint = centre(event.target);
    for (const node of targets()) node.tabIndex = node === event.target ? 0 : -1;
  });
  holder.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !event.target.matches(".target")) return;
    if (event.key in DIRECTIONS) toward(targets(), centre(event.target), DIRECTIONS[event.key])?.focus();
    else if (event.key === "Enter" || event.key === " ") event.target.dispatchEvent(new MouseEvent("click"));
    else return;
    event.preventDefault();
  });

  return (board) => {
    const focused = holder.contains(document.activeElement);
    fill(holder, board);
    const next = least(targets(), (node) => Math.hypot(...offset(node, lastPoint)));
    if (next) next.tabIndex = 0;
    // While the opponent moves there are no targets, so the holder keeps the keyboard's place.
    if (focused) (next ?? holder).focus({ preventScroll: true });
  };
}

function centre(node) {
  const box = node.getBoundingClientRect();
  return [scrollX + box.x + box.width / 2, scrollY + box.y + box.height / 2];
}

const offset = (node, from) => centre(node).map((coordinate, axis) => coordinate - from[axis]);

function least(nodes, cost) {
  const costs = nodes.map(cost);
  const lowest = Math.min(...costs);
  return lowest === Infinity ? null : nodes[costs.indexOf(lowest)];
}

/** The nearest move that way. A diagonal neighbour beats the next in line, or some moves could not be reached. */
function toward(nodes, from, [dx, dy]) {
  return least(nodes, (node) => {
    const [x, y] = offset(node, from);
    const ahead = x * dx + y * dy;
    return ahead > 4 ? Math.hypot(x, y) + Math.abs(x * dy + y * dx) / 4 - (x * dy - y * dx) / 1000 : Infinity;
  });
}
