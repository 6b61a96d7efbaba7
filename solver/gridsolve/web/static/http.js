// Calls to the server. A refusal becomes an error with its reason and status; no answer at all has status 0.

import { pairsOf, titled } from "./names.js";

const RETRY_MS = 1500;

export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const isTemporary = (error) => [0, 429, 503].includes(error.status);

/** A reason may begin with the name of a field, such as `seconds_per_move:`. */
const forPeople = (reason) => reason.replace(/^[a-z_]+(?=: )/, (field) => titled(field.replaceAll("_", " ")));

async function call(address, options) {
  const response = await fetch(address, options).catch(() => null);
  const body = await response?.json().catch(() => null);
  options.signal?.throwIfAborted();
  if (response?.ok && body) return body;
  const reason = forPeople(body?.error ?? "The server is not answering.");
  throw Object.assign(new Error(reason), { status: body ? response.status : 0 });
}

const bearing = (token) => token && { Authorization: `Bearer ${token}` };

/** Chromium holds a request back while an equal one is under way, unless it is told not to cache. */
export function get(path, parameters = {}, { token, signal } = {}) {
  const given = pairsOf(parameters).filter(([, value]) => value !== "" && value !== undefined && value !== null);
  return call(`/api/${path}?${new URLSearchParams(given)}`, {
    headers: { ...bearing(token) },
    signal,
    cache: "no-store",
  });
}

export function post(path, body, token) {
  const headers = { "Content-Type": "application/json", ...bearing(token) };
  return call(`/api/${path}`, { method: "POST", headers, body: JSON.stringify(body) });
}

/** Repeats a request that is safe to repeat, until it is answered or refused for good. */
export async function persistently(request, onDelay = () => {}) {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (!isTemporary(error)) throw error;
      onDelay(error);
      await sleep(RETRY_MS);
    }
  }
}

// A browser gives all its tabs six connections to a server. Slow requests share four lanes, so that a move always
// finds a connection free. Locks need HTTPS or localhost: elsewhere no tab holds a connection just to wait.

export const inLane = (lane, request) => navigator.locks?.request(`lane ${lane}`, request) ?? request();

/** The result of a long poll, or null at once if other tabs have both lanes. */
export async function pollIfRoom(request) {
  for (const lane of navigator.locks ? ["first poll", "second poll"] : []) {
    const result = await navigator.locks.request(`lane ${lane}`, { ifAvailable: true }, (lock) => lock && request());
    if (result) return result;
  }
  return null;
}
