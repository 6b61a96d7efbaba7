// Seat tokens. The browser makes and keeps one before it asks for the seat, so a lost answer loses nothing.

import { get, persistently } from "./http.js";
import { keep, recall } from "./memory.js";

const MOST_OWN_GAMES = 20;
const LONGEST_DELAY_MS = 120_000; // after which a request that has not reached the server never will
const NO_STORAGE = "The arena keeps your seat in the browser's storage. Allow that for this site.";

export const newToken = () =>
  [...crypto.getRandomValues(new Uint8Array(20))].map((byte) => byte.toString(16).padStart(2, "0")).join("");

/** Every token that this browser has for a game. */
export const tokensFor = (id) => recall(`tokens.${id}`) ?? [];

export const tokenOfTab = (id) => recall(`seat.${id}`, "sessionStorage")?.token;

/** The games in which this browser may have a seat, the newest first. */
export const ownGames = () => recall("games") ?? [];

export const forgetGame = (id) =>
  keep(
    "games",
    ownGames().filter((other) => other !== id),
  );

export function keepToken(id, token) {
  keep("games", [...new Set([id, ...ownGames()])].slice(0, MOST_OWN_GAMES));
  const kept = [keep(`tokens.${id}`, [...new Set([...tokensFor(id), token])]), keep(`seat.${id}`, { token }, "sessionStorage")];
  if (!kept.includes(true)) throw new Error(NO_STORAGE);
}

/** For a token whose request for a seat was refused. */
export function dropToken(id, token) {
  const others = tokensFor(id).filter((other) => other !== token);
  keep(`tokens.${id}`, others);
  keep(`seat.${id}`, null, "sessionStorage");
  if (!others.length) forgetGame(id);
}

// A new game has no id until the server answers. Until then its token waits among the openings.

const openings = () => recall("openings") ?? {};

export function keepOpening(token) {
  if (!keep("openings", { ...openings(), [token]: Date.now() }) && !keep("openings", {}, "sessionStorage"))
    throw new Error(NO_STORAGE);
}

export function forgetOpening(token) {
  const { [token]: _, ...others } = openings();
  keep("openings", others);
}

/** Takes the seats of the games that were opened though their answers never came. */
export async function recoverOpenings() {
  for (const [token, sent] of Object.entries(openings())) {
    const seat = await get("seat", {}, { token }).catch((error) => (error.status === 404 ? null : Promise.reject(error)));
    if (seat) keepToken(seat.id, token);
    if (seat || Date.now() - sent > LONGEST_DELAY_MS) forgetOpening(token);
  }
}

/** Makes a seat this tab's. Other tabs see the lock for as long as this one is open. */
export function occupy({ id, token }) {
  keepToken(id, token);
  navigator.locks?.request(`seat ${token}`, { mode: "shared" }, () => new Promise(() => {}));
}

/**
 * The seats that this browser holds in a game, and the one that this tab should take if there is no doubt. In a rematch,
 * the tokens of the game before hold seats too.
 */
export async function seatsIn(id, earlierId) {
  const read = (token) => persistently(() => get(`games/${id}/seat`, {}, { token })).catch(() => null);
  const tabsToken = tokenOfTab(id) ?? tokenOfTab(earlierId);
  const tokens = [...new Set([tabsToken, ...tokensFor(id), ...tokensFor(earlierId)])].filter(Boolean);
  const seats = (await Promise.all(tokens.map(read))).filter(Boolean);
  const locks = (await navigator.locks?.query())?.held.map((lock) => lock.name) ?? [];
  const vacant = seats.filter(({ token }) => !locks.includes(`seat ${token}`));
  const own = seats.find(({ token }) => token === tabsToken);
  return { seats, own: own ?? (vacant.length === 1 ? vacant[0] : null) };
}
