// Piles of stones: one in Fibonacci Nim, and two in Wythoff's. Choosing a stone takes it and all that come after it.

import { html, range } from "../dom.js";
import { counted } from "../names.js";
import { target } from "./targets.js";

const LARGEST_DRAWN_PILE = 60;

/** `choiceFor` gives the move that takes so many stones, if there is one. */
function pile({ kind, title, source, count, choiceFor, play }) {
  const stones = range(count).map((index) => {
    const taken = count - index;
    const choice = choiceFor(taken);
    return html(
      "div",
      choice ? target(choice, play, `Take ${taken} from ${source}`) : {},
      html("span", { class: "stone" }, choice && taken),
      html("span", { class: `hint tag ${choice?.hint?.kind ?? ""}` }, choice?.hint?.text),
    );
  });
  return html("div", { class: `pile ${kind}` }, html("h2", {}, title), html("div", { class: "stones" }, stones));
}

export function pileBoard({ position, choices, play }) {
  const [count, most] = position.split(",").map(Number);
  if (count > LARGEST_DRAWN_PILE) return null;
  const title = `${counted(count, "stone")}${most ? `, of which up to ${most} may be taken` : ""}`;
  const choiceFor = (taken) => choices.find(({ move }) => move === `${taken}`);
  return html("div", { class: "piles" }, pile({ kind: "one", title, source: "the pile", count, choiceFor, play }));
}

export function pilesBoard({ position, choices, play }) {
  const [a, b] = position.split(",").map(Number);
  if (Math.max(a, b) > LARGEST_DRAWN_PILE) return null;
  const byMove = new Map(choices.map((choice) => [choice.move, choice]));
  const row = (kind, title, source, count, leaves) =>
    pile({ kind, title, source, count, choiceFor: (taken) => byMove.get(leaves(taken).join(",")), play });

  return html(
    "div",
    { class: "piles" },
    row("one", `First pile: ${counted(a, "stone")}`, "the first pile", a, (taken) => [a - taken, b]),
    row("two", `Second pile: ${counted(b, "stone")}`, "the second pile", b, (taken) => [a, b - taken]),
    Math.min(a, b) > 0 &&
      row("both", "Or the same from both", "both piles", Math.min(a, b), (taken) => [a - taken, b - taken]),
  );
}
