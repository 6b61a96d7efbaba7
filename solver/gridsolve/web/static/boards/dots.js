// The board of Flats and Steeps. Flats's dots are round and Steeps's are diamonds.

import { range, svg } from "../dom.js";
import { SIDES, columnName, movesOf, parseSquare, sidesOf, squareName } from "../games.js";
import { badge, target } from "./targets.js";

const STEP = 100;
const [LEFT, TOP, RIGHT, BOTTOM] = [56, 40, 46, 56];

/** Whether Steeps has yet to draw a flat that touches none of its own dots. */
export function compensationLeft(position) {
  const own = new Set();
  for (const move of movesOf(position).filter((_, turn) => turn % 2)) {
    const ends = move.split("-");
    const flat = parseSquare(ends[0])[0] === parseSquare(ends[1])[0];
    if (flat && !ends.some((end) => own.has(end))) return false;
    for (const end of ends) own.add(end);
  }
  return true;
}

export function dotsBoard({ size, position, choices = [], play }) {
  const [rows, cols] = sidesOf(size);
  const drawn = movesOf(position);
  const owners = new Map(drawn.flatMap((move, turn) => move.split("-").map((end) => [end, SIDES[turn % 2]])));
  const point = ([row, col]) => [LEFT + col * STEP, TOP + (rows - 1 - row) * STEP];
  const ends = (move) => move.split("-").flatMap((end) => point(parseSquare(end)));

  function line(move, kind) {
    const [x1, y1, x2, y2] = ends(move);
    return svg("line", { class: kind, x1, y1, x2, y2 });
  }

  function option(choice) {
    const [x1, y1, x2, y2] = ends(choice.move);
    const [x, y, half] = [(x1 + x2) / 2, (y1 + y2) / 2, STEP / 2];
    // Diamonds tile the board, so a finger always lands on the nearest segment.
    const area = svg("path", {
      class: "area",
      d: `M${x - half} ${y}L${x} ${y - half}L${x + half} ${y}L${x} ${y + half}Z`,
    });
    const ghost = line(choice.move, `ghost ${SIDES[drawn.length % 2]}`);
    return svg("g", target(choice, play), area, ghost, choice.hint && badge(choice.hint, x, y));
  }

  function dot(row, col) {
    const [[x, y], owner] = [point([row, col]), owners.get(squareName(row, col))];
    if (owner === "steeps") return svg("path", { class: "dot steeps", d: `M${x - 16} ${y}l16 -16l16 16l-16 16Z` });
    return svg("circle", { class: `dot ${owner ?? "free"}`, cx: x, cy: y, r: owner ? 13 : 7 });
  }

  const axis = (x, y, text) =>
    svg(
      "text",
      { class: "axis", transform: `translate(${x} ${y}) scale(${Math.max(rows, cols) > 5 ? 1.6 : 1})` },
      text,
    );
  const [width, height] = [LEFT + (cols - 1) * STEP + RIGHT, TOP + (rows - 1) * STEP + BOTTOM];
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": `${size} dots. Drawn: ${position || "nothing"}` },
    range(cols).map((col) => axis(point([0, col])[0], height - 18, columnName(col))),
    range(rows).map((row) => axis(14, point([row, 0])[1], row + 1)),
    drawn.length > 0 && line(drawn.at(-1), `last ${SIDES[(drawn.length - 1) % 2]}`),
    drawn.map((move, turn) => line(move, `segment ${SIDES[turn % 2]}`)),
    choices.map(option),
    range(rows).map((row) => range(cols).map((col) => dot(row, col))),
  );
}
