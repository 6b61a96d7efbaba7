// What the explorer shows of one position.

import { boardOf, plainBoard } from "./boards/choose.js";
import { boardHolder } from "./boards/targets.js";
import { byId, fill, html, say, showProblem, withCode } from "./dom.js";
import { moveList } from "./moves.js";
import { counted } from "./names.js";
import { bestFirst, hintOf, legendOf, verdictOf } from "./verdict.js";

const BASES = { exact: "an exact move", estimate: "by estimate" };

export const showBoard = boardHolder(byId("board"));

export function showStatus(headline, detail, winner = null) {
  byId("verdict").className = `verdict side-${winner}`;
  say(byId("verdict"), headline);
  say(byId("detail"), detail);
}

const notice = (text) => html("div", { class: "notice" }, html("p", {}, text));

export function showNotice(title, message) {
  showStatus(title, withCode(message));
  showBoard(notice("Change the size or the position, or start a new game."));
  byId("board").setAttribute("aria-busy", false);
  for (const id of ["moves-card", "legend", "searching", "release"]) byId(id).hidden = true;
  showProblem(null);
}

/** `delay` says why the search is held up, and `resting` that it has stopped. */
export function showProgress(answer, { delay, resting } = {}) {
  const { moves } = answer;
  const decided = moves.filter((move) => move.outcome);
  const unvalued = decided.filter((move) => !move.settled).length;
  const remark = unvalued ? `, ${unvalued} of them with no exact value yet` : "";
  const counts = `${decided.length} of ${counted(moves.length, "move")} decided${remark}.`;
  const searching = moves.length
    ? `Searching: ${counts} ${delay ?? "You can play meanwhile."}`
    : `Searching for the winner. ${delay ?? ""}`;
  byId("searching").hidden = answer.complete;
  byId("searching").classList.toggle("spinning", !resting);
  byId("progress").textContent = resting ? (moves.length ? counts : "The search has paused.") : searching;
  byId("verdict").classList.toggle("spinning", !resting && !answer.settled);
  byId("further").hidden = !resting;
}

/** Returns the function that shows a position. */
export function positionView(play) {
  const inBoard = html("div", { class: "chips", role: "group", "aria-label": "Moves" });
  function playListed(move) {
    byId("board").focus({ preventScroll: true }); // the list is about to be replaced, and the keyboard's place with it
    play(move);
  }
  const [showBeside, showInBoard] = [byId("moves"), inBoard].map((holder) => moveList(holder, playListed));

  return ({ game, answer, you, waiting, resting, replies }) => {
    const hints = byId("hints").checked;
    const { headline, detail } = verdictOf(game, answer, { you, waiting, hints });
    const told = replies.map(({ side, move, basis }) => `${side} played ${move}${basis ? `, ${BASES[basis]}` : ""}. `);
    const notes = answer.notes.map((note) => [" ", html("span", { class: "pill" }, note)]);
    showStatus(headline, [told, detail, notes], answer.winning_side ?? null);
    showProblem(null);
    document.title = `${game.name} ${answer.size}: ${headline} · gridsolve`;

    const choicesOf = (moves) => moves.map((move) => ({ ...move, hint: hints ? hintOf(game, move) : null }));
    // Sorted only once the search rests, so that none moves from under a finger.
    const isSorted = hints && (answer.complete || resting);
    const listed = choicesOf(isSorted ? answer.moves.toSorted(bestFirst) : answer.moves);
    const key = [game.game, answer.size, answer.position, answer.mover, waiting].join(" ");
    const board = boardOf(game, answer, waiting ? [] : choicesOf(answer.moves), play);
    const isPlayable = answer.move_count !== undefined;
    if (!isPlayable) showBoard(notice("Choose a smaller size to get a board."));
    else if (board) showBoard(board, key);
    else if (!inBoard.isConnected || inBoard.dataset.key !== key) showBoard(plainBoard(answer, inBoard));
    (board ? showBeside : showInBoard)(listed, key, waiting);
    byId("board").setAttribute("aria-busy", waiting);
    byId("moves-card").hidden = !board || !listed.length;
    byId("moves-title").textContent = isSorted ? "Moves, best first" : "Moves";

    const unlisted = answer.moves.length < answer.move_count;
    byId("legend").hidden = !isPlayable;
    fill(
      byId("legend"),
      unlisted &&
        `Of ${counted(answer.move_count, "move")}, the likeliest are listed. Type any other as the position. `,
      legendOf(game, answer, hints, board !== null),
    );
  };
}
