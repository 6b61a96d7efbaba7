// The list of a position's moves.

import { fill, html } from "./dom.js";

const LISTED_AT_FIRST = 120;

/** Shows lists in `holder`, and keeps the keyboard's place as they change. */
export function moveList(holder, play) {
  let unfolded = null;

  function show(choices, key, disabled) {
    const focused = holder.contains(document.activeElement) && document.activeElement.dataset.listed;
    const chip = ({ move, hint }) =>
      html(
        "button",
        {
          class: hint?.kind,
          disabled,
          "data-listed": move,
          "aria-label": hint && `${move}: ${hint.spoken}`,
          // The second click of a double click would land on the next position's list.
          onclick: (event) => event.detail > 1 || play(move),
        },
        move,
        hint && html("b", {}, hint.text, hint.winner && ` ${hint.winner}`),
      );
    function unfold() {
      unfolded = key;
      show(choices, key, disabled);
      holder.children[LISTED_AT_FIRST].focus();
    }
    const listed = unfolded === key ? choices : choices.slice(0, LISTED_AT_FIRST);
    const more = listed.length < choices.length && html("button", { onclick: unfold }, `Show all ${choices.length}`);
    const fresh = html("div", {}, listed.map(chip), more);
    const isSame =
      holder.dataset.key === key && [...fresh.children].every((one, at) => one.isEqualNode(holder.children[at]));
    if (isSame && fresh.children.length === holder.children.length) return;
    holder.dataset.key = key;
    fill(holder, [...fresh.children]);
    [...holder.children].find((one) => one.dataset.listed === focused)?.focus({ preventScroll: true });
  }
  return show;
}
