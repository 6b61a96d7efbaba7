// What the browser remembers: the player's name, the hints switch, and seat tokens.

// Storage may be blocked or full. The explorer works without it.
function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`gridsolve.${key}`));
  } catch {
    return null;
  }
}

function keep(storage, key, value) {
  try {
    window[storage].setItem(`gridsolve.${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

export const setting = (name) => recall("localStorage", name);
export const keepSetting = (name, value) => keep("localStorage", name, value);

/** A tab's own seat comes first, so two tabs of one browser can play each other. */
export const seatIn = (id) => recall("sessionStorage", `seat.${id}`) ?? recall("localStorage", `seat.${id}`);

export const isSeatedHere = (id) => recall("sessionStorage", `seat.${id}`) !== null;

export function keepSeat(game) {
  const seat = { side: game.side, token: game.token };
  keepSetting("name", game[game.side]);
  const kept = ["sessionStorage", "localStorage"].filter((storage) => keep(storage, `seat.${game.id}`, seat));
  if (!kept.length) throw new Error("The arena keeps your seat in the browser's storage. Allow that for this site.");
}
