// Setting up a position by hand, as a diagram.

import { BLOCKED, FREE, editableBoard } from "./boards/grid.js";
import { byId, fill, html, range } from "./dom.js";

/** Edits a copy of the answer's scene. `finish` is given the diagram, or null to leave things as they were. */
export function setUp(game, answer, showBoard, finish) {
  // The signs are those of a free place, of each player if the game tells them apart, and of any blocked place.
  const owners = [...game.signs].map((sign, at) => (sign === "#" ? BLOCKED : at ? at - 1 : FREE));
  const { rows, cols } = answer.scene;
  const scene = {
    ...answer.scene,
    links: [],
    owners: answer.scene.owners.map((owner) => (owners.includes(owner) ? owner : BLOCKED)),
  };
  const draw = () => showBoard(editableBoard({ game, scene, change }));

  function change(place) {
    scene.owners[place] = owners[(owners.indexOf(scene.owners[place]) + 1) % owners.length];
    draw();
  }

  function diagram() {
    const signs = scene.owners.map((owner) => game.signs[owners.indexOf(owner)]);
    const picture = range(rows)
      .map((row) => signs.slice(row * cols, (row + 1) * cols).join(""))
      .reverse()
      .join("/");
    return [picture, byId("mover").value, byId("spent").checked && "spent"].filter(Boolean).join(" ");
  }

  const compensation = answer.notes.find((note) => note.startsWith("Compensation"));
  fill(
    byId("mover"),
    game.players.map((player, side) => html("option", { value: player }, game.sides[side])),
  );
  byId("mover").value = answer.to_move ?? "";
  byId("mover").parentElement.hidden = !game.players.length;
  byId("spent").parentElement.hidden = !compensation;
  byId("spent").checked = Boolean(compensation?.endsWith("spent"));
  byId("clear").onclick = () => {
    scene.owners.fill(FREE);
    draw();
  };
  byId("done").onclick = () => finish(diagram());
  byId("abandon").onclick = () => finish(null);
  draw();
}
