// @ts-check
// Two slopes cross in the middle of a cell. A tap there could mean either, so the page asks.

import { html } from "../dom.js";

/**
 * @typedef {{ move: string, sign: string }} Slope
 * @param {Slope[]} slopes
 * @param {(move: string) => void} play
 */
export function askWhichSlope(slopes, play) {
  /** @param {Slope} slope */
  const button = ({ move, sign }) => html("button", { value: move }, `${sign} ${move}`);
  const choices = html("form", { method: "dialog", class: "chips" }, slopes.map(button), html("button", {}, "Neither"));
  const dialog = html("dialog", { class: "card", "aria-label": "Which slope?" }, html("h2", {}, "Which slope?"), choices);
  dialog.addEventListener("close", () => {
    dialog.remove();
    if (dialog.returnValue) play(dialog.returnValue);
  });
  document.body.append(dialog);
  dialog.showModal();
}
