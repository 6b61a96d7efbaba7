// Corner the Lady solved backward, one step at a time. A square is [a, b]: its distances from the corner.

import { range } from "./dom.js";

export const reaches = ([a, b], [x, y]) => a >= x && b >= y && a + b > x + y && (a === x || b === y || a - x === b - y);

/** Steps take turns: one finds safe squares, and the next crosses out every square that can move to them. */
export function sieveSteps(side) {
  let unknown = range(side).flatMap((a) => range(side).map((b) => [a, b]));
  const steps = [];
  while (unknown.length) {
    // A move only goes nearer the corner, so the nearest unknown squares can move to crossed-out ones alone.
    const nearest = Math.min(...unknown.map(([a, b]) => a + b));
    const safe = unknown.filter(([a, b]) => a + b === nearest);
    const unsafe = unknown.filter((square) => safe.some((goal) => reaches(square, goal)));
    steps.push({ kind: "safe", squares: safe });
    if (unsafe.length) steps.push({ kind: "unsafe", squares: unsafe, goals: safe });
    unknown = unknown.filter((square) => !safe.includes(square) && !unsafe.includes(square));
  }
  return steps;
}
