// Any scene: dots joined by segments, or cells under stones and dominoes. Each player's mark has its own shape.

import { range, svg } from "../dom.js";
import { columnName, squareName } from "../names.js";
import { askWhichSlope } from "./crossing.js";
import { badge, legible, target } from "./targets.js";

export const [FREE, BLOCKED] = [-1, -2];

export const [STEP, HALF] = [100, 50];
const [LEFT, TOP, RIGHT, BOTTOM] = [78, 52, 52, 78];
const DOT_SHAPES = ["M-13 0a13 13 0 1 0 26 0a13 13 0 1 0 -26 0", "M-16 0L0 -16L16 0L0 16Z", "M0 -17L16 11H-16Z"];
// A piece of shogi, which points the way that its player goes.
const WEDGE = "M0 -42L29 -26L37 38H-37L-29 -26Z";
const HAND_STEP = 64;
const LEAST_UNIT_PX = 0.38; // with which eight dots fit across a phone
const [MIDDLE_RADIUS, CROSSING_RADIUS] = [24, 15];
const ALONG_A_SLOPE = 0.28; // where its hint stands, from its left end
const LONGEST_CROWDED_SIDE_WITH_NUMBERS = 4;

const polygon = (...points) => `M${points.join("L")}Z`;

/** A player who is called X or O is drawn so. Others have stones, and all but the first player's have a hole. */
function stone(owner, side) {
  if (side === "X") return svg("path", { class: `stroke side-${owner}`, d: "M-26 -26L26 26M26 -26L-26 26" });
  if (side === "O") return svg("circle", { class: `stroke side-${owner}`, r: 28 });
  return [svg("circle", { class: `piece side-${owner}`, r: 38 }), owner > 0 && svg("circle", { class: "ring", r: 17 })];
}

const wedge = (owner, letter) => [
  svg("path", { class: `piece side-${owner}`, d: WEDGE, transform: `rotate(${180 * owner})` }),
  svg("text", { class: "letter" }, letter),
];

export class Layout {
  constructor(scene, sides) {
    Object.assign(this, scene, { sides });
    this.width = LEFT + (this.cols - 1) * STEP + RIGHT + (this.hands ? STEP : 0);
    this.height = TOP + (this.rows - 1) * STEP + BOTTOM;
  }

  name = (place) => squareName(Math.floor(place / this.cols), place % this.cols);
  point = (place) => [LEFT + (place % this.cols) * STEP, TOP + (this.rows - 1 - Math.floor(place / this.cols)) * STEP];
  at = (place, attributes, ...children) =>
    svg("g", { ...attributes, transform: `translate(${this.point(place)})` }, children);
  middle = (places) => [0, 1].map((axis) => (this.point(places[0])[axis] + this.point(places[1])[axis]) / 2);
  isSlope = ([first, second = first]) => this.point(first).every((at, axis) => at !== this.point(second)[axis]);

  /** The hands are beside the board: the first player's from the bottom up, and the second's from the top down. */
  pointInHand(player, letter) {
    const offset = [...new Set(this.hands[player])].indexOf(letter) * HAND_STEP - 16;
    return [LEFT + this.cols * STEP, player ? TOP + offset : TOP + (this.rows - 1) * STEP - offset];
  }

  handMarks() {
    return (this.hands ?? []).map((hand, player) =>
      [...new Set(hand)].map((letter) => {
        const count = hand.split(letter).length - 1;
        const transform = `translate(${this.pointInHand(player, letter)}) scale(${HAND_STEP / STEP})`;
        return svg("g", { transform }, wedge(player, count > 1 ? `${count}${letter}` : letter));
      }),
    );
  }

  line([first, second], kind) {
    const [[x1, y1], [x2, y2]] = [first, second].map(this.point);
    return svg("line", { class: kind, x1, y1, x2, y2 });
  }

  axes(columnLabel) {
    const scale = Math.max(this.rows, this.cols) > 5 ? 1.7 : 1.15;
    const axis = (x, y, text) =>
      svg("text", { class: "axis", transform: `translate(${x} ${y}) scale(${scale})` }, text);
    return [
      range(this.cols).map((col) => axis(this.point(col)[0], this.height - 13, columnLabel(col))),
      range(this.rows).map((row) => axis(13, this.point(row * this.cols)[1], row + 1)),
    ];
  }

  mark(place) {
    const owner = this.owners[place];
    if (this.places === "dots") {
      if (owner === BLOCKED) return null;
      return owner === FREE
        ? svg("circle", { class: "dot", r: 7 })
        : svg("path", { class: `dot side-${owner}`, d: DOT_SHAPES[owner] });
    }
    const linked = this.links.some((link) => link.slice(0, 2).includes(place));
    return [
      svg("rect", {
        class: `cell ${owner === BLOCKED ? "blocked" : ""} ${this.deciding.includes(place) ? "deciding" : ""}`,
        x: -48,
        y: -48,
        width: 96,
        height: 96,
        rx: 8,
      }),
      owner >= 0 && !linked && (this.letters ? wedge(owner, this.letters[place]) : stone(owner, this.sides[owner])),
      !linked && this.last.includes(place) && svg("rect", { class: "latest", x: -45, y: -45, width: 90, height: 90, rx: 6 }),
    ];
  }

  /** For a screen reader. */
  inWords() {
    const holdings = this.sides.map((side, player) => {
      const links = this.links.filter((link) => link[2] === player).map(([a, b]) => `${this.name(a)}-${this.name(b)}`);
      const linked = new Set(this.links.flatMap((link) => link.slice(0, 2)));
      const others = range(this.owners.length).filter((place) => this.owners[place] === player && !linked.has(place));
      const pieces = others.map((place) => (this.letters ? `${this.letters[place]} on ` : "") + this.name(place));
      const held = [...(this.hands?.[player] ?? "")].map((letter) => `${letter} in hand`);
      return `${side}: ${[...links, ...pieces, ...held].join(", ") || "nothing"}.`;
    });
    const blocked = range(this.owners.length).filter((place) => this.owners[place] === BLOCKED);
    const listed = (title, places) => (places.length ? ` ${title}: ${places.map(this.name).join(", ")}.` : "");
    const others = listed("Blocked", blocked) + listed("Last move", this.last) + listed("Decided by", this.deciding);
    return `${this.rows} by ${this.cols} ${this.places}. ${holdings.join(" ")}${others}`;
  }

  /** `unsent` is a link that the server has yet to confirm. */
  draw({ columnLabel = columnName, targets, covers = [], unsent = null }) {
    const last = this.links.find(([first, second]) => this.last.includes(first) && this.last.includes(second));
    const marks = range(this.owners.length).map((place) => this.at(place, {}, this.mark(place)));
    const links = [
      last && this.line(last, `last side-${last[2]}`),
      this.links.map((link) => this.line(link, `segment side-${link[2]}`)),
      unsent && this.line(unsent, `unsent side-${unsent[2]}`),
    ];
    const board = svg(
      "svg",
      {
        class: this.places,
        viewBox: `0 0 ${this.width} ${this.height}`,
        role: "group",
        "aria-label": this.inWords(),
      },
      svg(
        "g",
        { "aria-hidden": true },
        this.axes(columnLabel),
        this.places === "dots" ? [links, marks] : [marks, links],
        this.handMarks(),
      ),
      targets,
      covers,
    );
    return legible(board, LEAST_UNIT_PX);
  }
}

/** Among slopes, a larger grid has room only for the sign of each hint. The list of moves has the numbers. */
function crowdedBadge(layout, hint, x, y) {
  const hasRoom = Math.max(layout.rows, layout.cols) <= LONGEST_CROWDED_SIDE_WITH_NUMBERS;
  return hasRoom ? badge(hint, x, y, 0.85) : badge(hint && { ...hint, text: hint.sign }, x, y);
}

/** The areas of the moves tile the board, so a finger always lands on the nearest. */
function pairParts(layout, { places, hint }, { mover, crowded, crossings }) {
  const [[x1, y1], [x2, y2]] = places.map(layout.point).sort(([left], [right]) => left - right);
  const [x, y] = layout.middle(places);
  const ghost = layout.line(places, `ghost side-${mover}`);
  if (layout.isSlope(places)) {
    // Two slopes may cross here. Each has the quarters of the cell at its own ends, and its hint off the middle.
    const quarter = (ex, ey) => polygon([x, y], [(x + 2 * ex) / 3, y], [ex, ey], [x, (y + 2 * ey) / 3]);
    return [
      svg("path", { class: "area", d: quarter(x1, y1) + quarter(x2, y2) }),
      !crossings.has(`${[x, y]}`) && svg("circle", { class: "area", cx: x, cy: y, r: MIDDLE_RADIUS }),
      ghost,
      crowdedBadge(layout, hint, x1 + ALONG_A_SLOPE * (x2 - x1), y1 + ALONG_A_SLOPE * (y2 - y1)),
    ];
  }
  const bulge = crowded ? HALF / 3 : HALF;
  const [dx, dy] = x1 === x2 ? [bulge, 0] : [0, bulge];
  const area = svg("path", { class: "area", d: polygon([x1, y1], [x + dx, y + dy], [x2, y2], [x - dx, y - dy]) });
  return [area, ghost, crowded ? crowdedBadge(layout, hint, x, y) : badge(hint, x, y, layout.rows > 5 ? 1.3 : 1.1)];
}

/** The pairs of slopes that cross, by the point where they do. */
function crossingsOf(layout, pairs) {
  const slopes = pairs.filter(({ places }) => layout.isSlope(places));
  const byMiddle = Map.groupBy(slopes, ({ places }) => `${layout.middle(places)}`);
  return new Map([...byMiddle].filter(([, crossing]) => crossing.length > 1));
}

function crossingCover(layout, slopes, play) {
  const [cx, cy] = layout.middle(slopes[0].places);
  const isRising = ({ places }) => Math.abs(places[0] - places[1]) > layout.cols;
  const options = slopes.map((slope) => ({ move: slope.move, sign: isRising(slope) ? "╱" : "╲" }));
  return svg("circle", { class: "crossing", cx, cy, r: CROSSING_RADIUS, onclick: () => askWhichSlope(options, play) });
}

function placeParts(layout, { places: [place], hint }, mover, wholeColumn) {
  const [x, y] = layout.point(place);
  const [top, height] = wholeColumn ? [TOP - HALF, layout.rows * STEP] : [y - HALF, STEP];
  return [
    svg("rect", { class: "area", x: x - HALF, y: top, width: STEP, height, rx: 8 }),
    svg("circle", { class: `landing side-${mover}`, cx: x, cy: y, r: 12 }),
    badge(hint, x, y, 1.2),
  ];
}

/** A tap on a place itself plays nothing: it picks the place, and a tap on a neighbour then joins the two. */
function pickers(layout, pairs, play) {
  let picked = null;
  const covers = new Map();
  function pick(place) {
    const joined = place !== picked && pairs.find(({ places }) => places.includes(picked) && places.includes(place));
    picked = joined || place === picked ? null : place;
    for (const [at, cover] of covers) cover.classList.toggle("picked", at === picked);
    if (joined) play(joined.move);
  }
  for (const place of new Set(pairs.flatMap(({ places }) => places))) {
    const attributes = { class: "picker", "data-place": layout.name(place), onclick: () => pick(place) };
    covers.set(place, layout.at(place, attributes, svg("circle", { r: 21 })));
  }
  return [...covers.values()];
}

/** Each of `choices` has the `places` that it takes. */
export function gridBoard({ game, scene, choices, mover, play, unsent = null }) {
  const layout = new Layout(scene, game.sides);
  const [pairs, byColumn] = [choices.filter(({ places }) => places.length === 2), game.board === "columns"];
  const crowded = pairs.some(({ places }) => layout.isSlope(places));
  const crossings = crossingsOf(layout, pairs);
  const option = (choice) =>
    svg(
      "g",
      target(choice, play, byColumn ? `Column ${choice.move}` : choice.move),
      pairs.includes(choice)
        ? pairParts(layout, choice, { mover, crowded, crossings })
        : placeParts(layout, choice, mover, byColumn),
    );
  const columnLabel = byColumn ? (col) => col + 1 : columnName;
  const covers = [pickers(layout, pairs, play), [...crossings.values()].map((two) => crossingCover(layout, two, play))];
  return layout.draw({ columnLabel, targets: choices.map(option), covers, unsent });
}

/** For setting up: every place is a target. */
export function editableBoard({ game, scene, change }) {
  const layout = new Layout(scene, game.sides);
  const option = (place) => {
    const owner = { [FREE]: "free", [BLOCKED]: "blocked" }[scene.owners[place]] ?? game.sides[scene.owners[place]];
    const area = svg("rect", { class: "area", x: -HALF, y: -HALF, width: STEP, height: STEP, rx: 8 });
    const name = layout.name(place);
    return layout.at(
      place,
      target({ move: name }, () => change(place), `${name}: ${owner} ${scene.letters?.[place] ?? ""}`.trim()),
      area,
    );
  };
  return layout.draw({ targets: range(scene.owners.length).map(option) });
}
