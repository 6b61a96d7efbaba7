// Setting up a position by hand, as a diagram. The server says which segments it implies, and whether it is legal.

import { editableBoard } from "./boards/grid.js";
import { byId, fill, html, range, showProblem } from "./dom.js";
import { showStatus } from "./position.js";

/** The sign of a place. A domino has none of its own, and counts as two blocked cells. */
function signOf(game, { owners, letters }, place) {
  if (letters?.[place]) return owners[place] ? letters[place].toLowerCase() : letters[place];
  return game.signs[game.sign_owners.indexOf(owners[place])] ?? "#";
}

const signsOf = (game, scene) => range(scene.owners.length).map((place) => signOf(game, scene, place));

function instructions(game, { places, letters }) {
  const noun = places === "dots" ? "dot" : "cell";
  const blocked = places === "dots" ? "a hole, at which no segment may end" : "filled";
  const meanings = game.sign_owners.slice(1).map((owner) => (owner < 0 ? blocked : `${game.sides[owner]}'s`));
  const choices = letters ? "each piece of each player" : meanings.join(", then ");
  const implied = places === "dots" ? " A diagram has every segment that a player could draw between their dots." : "";
  return `Tap a ${noun} to make it ${choices}, and then free again.${implied}`;
}

function showFields(game, shown) {
  const compensation = shown.notes.find((note) => note.startsWith("Compensation"));
  const [first = "", second = ""] = shown.scene.hands ?? [];
  fill(
    byId("mover"),
    game.sides.map((side, at) => html("option", { value: game.players[at] ?? at }, side)),
  );
  byId("mover").selectedIndex = shown.mover;
  byId("mover").parentElement.hidden = !game.diagram_needs_mover;
  byId("spent").checked = Boolean(compensation?.endsWith("spent"));
  byId("spent").parentElement.hidden = !compensation;
  byId("hand").value = first + second.toLowerCase();
  byId("hand").parentElement.hidden = !shown.scene.hands;
  byId("moves-card").hidden = byId("searching").hidden = byId("legend").hidden = true;
  byId("board").setAttribute("aria-busy", false);
  showStatus("Setting up", instructions(game, shown.scene));
}

/**
 * Edits a copy of the position that is `shown`. `describe` asks the server about a size and a position. `finish` is
 * given the `size`, the `position` and the `turn`, or null to leave things as they were.
 */
export function setUp(game, shown, { showBoard, describe, finish }) {
  let { size, scene } = shown;
  let signs = signsOf(game, scene);
  let links = scene.links;

  function diagram() {
    const picture = range(scene.rows)
      .map((row) => signs.slice(row * scene.cols, (row + 1) * scene.cols).join(""))
      .reverse()
      .join("/");
    const hand = byId("hand").value.trim();
    const mover = game.players.length > 0 && game.diagram_needs_mover && byId("mover").value;
    return [picture + (hand && `[${hand}]`), mover, byId("spent").checked && "spent"].filter(Boolean).join(" ");
  }

  const edit = () => ({ size, position: diagram(), turn: byId("mover").selectedIndex });
  const isEditStill = (earlier) => JSON.stringify(edit()) === JSON.stringify(earlier);

  function draw() {
    const owners = signs.map((sign) => game.sign_owners[game.signs.indexOf(sign)]);
    const letters = scene.letters && signs.map((sign) => sign.toUpperCase().replace(".", ""));
    const edited = isEditStill(untouched) ? shown.scene : { ...scene, owners, letters, links };
    showBoard(editableBoard({ game, scene: { ...edited, hands: null, last: [], deciding: [] }, change }));
  }

  /** Draws the edit at once, and again once the server has said what it implies. Returns whether it is legal. */
  async function check() {
    const checked = edit();
    draw();
    if (isEditStill(untouched)) {
      showProblem(null);
      return true;
    }
    try {
      const implied = (await describe(size, checked.position)).scene.links;
      if (!isEditStill(checked)) return false;
      showProblem(null);
      if (`${implied}` !== `${links}`) {
        links = implied;
        draw();
      }
      return true;
    } catch (error) {
      if (error.status !== undefined && isEditStill(checked)) showProblem(error.message);
      return false;
    }
  }

  function change(place) {
    signs[place] = game.signs[(game.signs.indexOf(signs[place]) + 1) % game.signs.length];
    links = scene.places === "dots" ? links.filter(([first, second]) => first !== place && second !== place) : [];
    check();
  }

  /** Returns whether the size is legal. The places keep their names, so the board changes at the top and on the right. */
  async function resize(typed) {
    try {
      const start = await describe(typed, "");
      if (!start.scene) {
        showProblem("That grid is too large to set up.");
        return false;
      }
      if (start.size !== size) {
        const { rows, cols } = start.scene;
        const kept = (row, col) => (col < scene.cols && signs[row * scene.cols + col]) || game.signs[0];
        signs = range(rows).flatMap((row) => range(cols).map((col) => kept(row, col)));
        [size, scene, links] = [start.size, start.scene, []];
      }
      await check();
      return true;
    } catch (error) {
      if (error.status !== undefined) showProblem(error.message);
      return false;
    }
  }

  let resizeAgain = () => true; // a size that was refused, or whose answer is not here yet, must not be passed over
  showFields(game, shown);
  const untouched = edit();
  for (const id of ["mover", "spent", "hand"]) byId(id).oninput = check;
  byId("clear").onclick = () => {
    signs.fill(game.signs[0]);
    links = [];
    check();
  };
  byId("done").onclick = async () => {
    if ((await resizeAgain()) && (await check())) finish(isEditStill(untouched) ? null : edit());
  };
  byId("abandon").onclick = () => finish(null);
  draw();
  byId("board").focus({ preventScroll: true });
  byId("verdict").scrollIntoView({ block: "nearest" });
  return {
    resize(typed) {
      resizeAgain = () => resize(typed);
      resize(typed);
    },
  };
}
