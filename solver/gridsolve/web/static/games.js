// The four games as the pages name and explain them.

const FLATS_AND_STEEPS = { sides: ["Flats", "Steeps"], size: "4x4", example: "b2-c2 a3-a4", scored: true };
const TAKING_TURNS = { sides: ["Player 1", "Player 2"], size: "8x8", scored: false };

export const GAMES = new Map(
  Object.entries({
    articulated: {
      ...FLATS_AND_STEEPS,
      title: "Articulated",
      rules:
        "Flats draws horizontal segments and Steeps vertical ones, in turn. Either may draw the other way from a " +
        "dot of their own. Nobody may touch the opponent's dots. Once a game, Steeps may draw a flat that is attached " +
        "to nothing: the compensation. Whoever cannot move loses.",
    },
    straight: {
      ...FLATS_AND_STEEPS,
      title: "Straight",
      rules:
        "Flats draws horizontal segments and Steeps vertical ones, in turn. Nobody may touch a dot that the " +
        "opponent's segments touch. Whoever cannot move loses.",
    },
    lady: {
      ...TAKING_TURNS,
      title: "Corner the Lady",
      example: "e6",
      rules:
        "Player 1 puts the queen on the top row or the left column. Then the players take turns to move her any " +
        "distance right, down, or diagonally between the two. Whoever moves her to the star wins.",
    },
    wythoff: {
      ...TAKING_TURNS,
      title: "Wythoff's piles",
      example: "3,5",
      rules:
        "Take any number of stones from one pile, or the same number from both. Whoever takes the last stone wins.",
    },
  }),
);

export const SIDES = ["flats", "steeps"];

export const titled = (word) => word[0].toUpperCase() + word.slice(1);
export const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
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

/** A move's hint. A tick or a cross tells winning from losing without colour. */
export function hintOf({ wins, margin, plies }) {
  const scored = margin !== undefined;
  const value = scored ? signed(margin) : String(plies);
  const spoken = `${wins ? "wins" : "loses"}${scored ? `, margin ${value}` : ` in ${counted(plies, "move")}`}`;
  return { kind: wins ? "wins" : "loses", text: `${wins ? "✓" : "✗"}\u202f${value}`, spoken };
}

export function explorerLink(fields) {
  const given = Object.entries(fields).filter(([, value]) => value);
  return `/?${new URLSearchParams(given).toString().replaceAll("%2C", ",")}`;
}
