// Seat tokens. The browser makes and keeps one before it asks for the seat, so a lost answer loses nothing.

import { get, persistently } from "./http.js";
import { keep, recall } from "./memory.js";

const MOST_OWN_GAMES = 20;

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
  const kept = [keep(`tokens.${id}`, [...tokensFor(id), token]), keep(`seat.${id}`, { token }, "sessionStorage")];
  if (!kept.includes(true))
    throw new Error("The arena keeps your seat in the browser's storage. Allow that for this site.");
}

/** Makes a seat this tab's. Other tabs see the lock for as long as this one is open. */
export function occupy({ id, token }) {
  keepToken(id, token);
  navigator.locks?.request(`seat ${token}`, { mode: "shared" }, () => new Promise(() => {}));
}

/** The seats that this browser holds in a game, and the one that this tab should take if there is no doubt. */
export async function seatsIn(id) {
  const read = (token) => persistently(() => get(`games/${id}/seat`, {}, { token })).catch(() => null);
  const tokens = [...new Set([tokenOfTab(id), ...tokensFor(id)])].filter(Boolean);
  const seats = (await Promise.all(tokens.map(read))).filter(Boolean);
  const locks = (await navigator.locks?.query())?.held.map((lock) => lock.name) ?? [];
  const vacant = seats.filter(({ token }) => !locks.includes(`seat ${token}`));
  const own = seats.find(({ token }) => token === tokenOfTab(id));
  return { seats, own: own ?? (vacant.length === 1 ? vacant[0] : null) };
}
