// The chessboard of Corner the Lady.

import { range, svg } from "../dom.js";
import { columnName, parseSquare, sidesOf } from "../names.js";
import { badge, legible, target } from "./targets.js";

export const SQUARE = 60;
export const LONGEST_DRAWN_SIDE = 40;
const LEAST_UNIT_PX = 0.55;

const STAR = "M0 -20L5.9 -8.1L19 -6.2L9.5 3.1L11.8 16.2L0 10L-11.8 16.2L-9.5 3.1L-19 -6.2L-5.9 -8.1Z";
const CROWN = "M-15 11L-21 -13L-9 -2L0 -19L9 -2L21 -13L15 11ZM-15 15h30v5h-30Z";

/** An empty board, and `on`, which makes a group whose origin is the middle of a square. */
export function chessboard(size, label) {
  const [rows, cols] = sidesOf(size);
  const scale = Math.max(1, Math.max(rows, cols) / 11);
  const edge = 28 * scale;
  const middle = (row, col) => [edge + (col + 0.5) * SQUARE, (rows - row - 0.5) * SQUARE];
  const on = (row, col, attributes, ...children) =>
    svg("g", { ...attributes, transform: `translate(${middle(row, col).join(" ")})` }, children);
  const axis = (x, y, text) => svg("text", { class: "axis", transform: `translate(${x} ${y}) scale(${scale})` }, text);
  const board = svg(
    "svg",
    { viewBox: `0 0 ${edge + cols * SQUARE} ${edge + rows * SQUARE}`, role: "group", "aria-label": label },
    range(rows).map((row) => range(cols).map((col) => on(row, col, {}, square((row + col) % 2 ? "light" : "dark")))),
    range(cols).map((col) => axis(middle(0, col)[0], rows * SQUARE + edge * 0.6, columnName(col))),
    range(rows).map((row) => axis(edge * 0.4, middle(row, 0)[1], row + 1)),
  );
  return { board, on, middle };
}

export const square = (kind) =>
  svg("rect", { class: kind, x: -SQUARE / 2, y: -SQUARE / 2, width: SQUARE, height: SQUARE });
export const star = () => svg("path", { class: "star", d: STAR });

export function ladyBoard({ size, position, choices, play }) {
  if (Math.max(...sidesOf(size)) > LONGEST_DRAWN_SIDE) return null;
  const { board, on } = chessboard(size, position ? `The queen is on ${position}` : "The board is empty");
  const option = (choice) =>
    on(
      ...parseSquare(choice.move),
      target(choice, play),
      square("area"),
      svg("circle", { class: "spot", r: 9 }),
      badge(choice.hint, 0, 0, 1.15),
    );
  board.append(on(0, sidesOf(size)[1] - 1, {}, star()), ...choices.map(option));
  if (position)
    board.append(on(...parseSquare(position), {}, square("here"), svg("path", { class: "queen", d: CROWN })));
  return legible(board, LEAST_UNIT_PX);
}
