// The board that fits a position: the game's own, its scene, or its drawing in text.

import { html } from "../dom.js";
import { gridBoard } from "./grid.js";
import { pileBoard, pilesBoard } from "./piles.js";
import { ladyBoard } from "./squares.js";
import { stepsBoard } from "./steps.js";

const OWN = new Map(Object.entries({ pile: pileBoard, piles: pilesBoard, queen: ladyBoard }));

/** Null where there is only the list of moves to choose from. */
export function boardOf(game, answer, choices, play) {
  const { scene, mover } = answer;
  if (OWN.has(game.board)) return OWN.get(game.board)({ ...answer, choices, play });
  const isDrawn = scene && answer.moves.every(({ places }) => places?.length === 1 || places?.length === 2);
  if (isDrawn && scene.moves_pieces) {
    return stepsBoard({ game, scene, name: [game.game, answer.size, answer.position].join(" "), choices, mover, play });
  }
  return isDrawn ? gridBoard({ game, scene, choices, mover, play }) : null;
}

export const plainBoard = ({ text, position }, list) =>
  html("div", { class: "plain" }, html("pre", {}, text || position || "The start"), list);
