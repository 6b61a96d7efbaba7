// Names of squares, numbers in words, and links into the explorer.

export const titled = (word) => word[0].toUpperCase() + word.slice(1);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const signed = (margin) => (margin > 0 ? `+${margin}` : margin < 0 ? `−${-margin}` : "0");
export const movesOf = (position) => position.split(" ").filter(Boolean);
export const sidesOf = (size) => size.split("x").map(Number);

export const columnName = (col) =>
  (col >= 26 ? columnName(Math.floor(col / 26) - 1) : "") + String.fromCharCode(97 + (col % 26));

export const squareName = (row, col) => columnName(col) + (row + 1);

/** The row and column of a name such as b3, both from 0. */
export function parseSquare(name) {
  const [, letters, digits] = name.match(/([a-z]+)(\d+)/);
  return [digits - 1, [...letters].reduce((col, letter) => col * 26 + letter.charCodeAt(0) - 96, 0) - 1];
}

/** The names and values of some fields. A field whose value is a list is repeated for each item. */
export const pairsOf = (fields) =>
  Object.entries(fields).flatMap(([name, value]) => [value].flat().map((item) => [name, item]));

/** A query string without the fields that are empty. */
export const queryOf = (fields) =>
  new URLSearchParams(pairsOf(fields).filter(([, value]) => value)).toString().replaceAll("%2C", ",");

/** The size of an arena game, with any parameters that were changed. */
export const gridOf = (game) => [game.size, ...game.set].join(" ");

export const explorerLink = (fields) => `/?${queryOf(fields)}`;
