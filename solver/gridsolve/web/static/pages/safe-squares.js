// The animation of the backward search for safe squares.

import { chessboard, square, star } from "../boards/squares.js";
import { byId, fill, html, svg } from "../dom.js";
import { counted, explorerLink, squareName } from "../names.js";
import { sieveSteps } from "../sieve.js";

const STEP_MS = 2200;
const SPREAD_MS = 700;

let side, steps, shown, timer;

const placeOf = ([a, b]) => [a, side - 1 - b];
const nameOf = (distances) => squareName(...placeOf(distances));
const named = (squares) => squares.map(nameOf).join(" and ");

function caption() {
  const { kind, squares, goals } = steps[shown];
  if (shown === 0) return `The corner, ${named(squares)}, is safe: whoever moves the queen there has won.`;
  const text =
    kind === "safe"
      ? `${named(squares)} are the nearest squares left. ` +
        "Every move from them lands on a crossed-out square, so they are safe."
      : `Cross out ${counted(squares.length, "square")} in line with ${named(goals)}. Leave the queen on one of them, ` +
        "and your opponent moves her to safety.";
  const ending =
    " Now every square is known. The safe ones follow two lines, of slopes φ and 1/φ, where φ is the golden ratio.";
  return shown === steps.length - 1 ? text + ending : text;
}

function rays(middle, [a, b]) {
  const diagonal = side - 1 - Math.max(a, b);
  const [x1, y1] = middle(...placeOf([a, b]));
  return [
    [side - 1, b],
    [a, side - 1],
    [a + diagonal, b + diagonal],
  ].map((end) => {
    const [x2, y2] = middle(...placeOf(end));
    return svg("line", { class: "ray", x1, y1, x2, y2, pathLength: 1 });
  });
}

function show() {
  const { board, on, middle } = chessboard(`${side}x${side}`, "The board, with safe squares starred");
  const [done, current] = [steps.slice(0, shown + 1), steps[shown]];

  function marks(step) {
    return step.squares.map((distances) => {
      const sign = step.kind === "safe" ? star() : svg("path", { class: "cross", d: "M-9 -9L9 9M9 -9L-9 9" });
      const kind = `mark ${step.kind} ${step === current ? "fresh" : ""}`;
      const mark = on(...placeOf(distances), { class: kind, "data-square": nameOf(distances) }, square("wash"), sign);
      if (step.goals)
        mark.style.animationDelay = `${(SPREAD_MS * (Math.max(...distances) - Math.max(...step.goals[0]))) / side}ms`;
      return mark;
    });
  }

  const [safe, unsafe] = ["safe", "unsafe"].map((kind) => done.filter((step) => step.kind === kind));
  board.append(
    ...unsafe.flatMap(marks),
    ...(current.goals ?? []).flatMap((goal) => rays(middle, goal)),
    ...safe.flatMap(marks),
  );
  fill(byId("board"), board);
  byId("step").textContent = `Step ${shown + 1} of ${steps.length}`;
  byId("caption").textContent = caption();
  const link = (distances) => {
    const href = explorerLink({ game: "lady", size: `${side}x${side}`, position: nameOf(distances) });
    return html("a", { class: "wins", href }, html("b", {}, nameOf(distances)), `(${distances.join(", ")})`);
  };
  fill(byId("found"), safe.flatMap((step) => step.squares).map(link));
  // Not `disabled`, which would drop the keyboard's place.
  byId("back").ariaDisabled = shown === 0;
  byId("next").ariaDisabled = shown === steps.length - 1;
  history.replaceState(null, "", `?${new URLSearchParams({ size: side, step: shown + 1 })}`);
}

function pause() {
  timer = clearInterval(timer);
  byId("play").textContent = "Play";
}

function advance() {
  shown = (shown + 1) % steps.length;
  if (shown === steps.length - 1) pause();
  show();
}

function stepBy(count) {
  pause();
  shown = Math.max(0, Math.min(shown + count, steps.length - 1));
  show();
}

function reset(step) {
  side = Number(byId("side").value);
  [steps, shown] = [sieveSteps(side), 0];
  stepBy(step - 1);
}

byId("play").addEventListener("click", () => {
  if (timer) return pause();
  timer = setInterval(advance, STEP_MS);
  byId("play").textContent = "Pause";
  advance();
});
byId("back").addEventListener("click", () => stepBy(-1));
byId("next").addEventListener("click", () => stepBy(1));
byId("side").addEventListener("change", () => reset(1));

const asked = new URLSearchParams(location.search);
byId("side").value = asked.get("size");
byId("side").selectedIndex = Math.max(0, byId("side").selectedIndex);
reset(parseInt(asked.get("step"), 10) || 1);
