// What the browser remembers. Storage may be blocked or full, and the explorer works without it.

export function recall(key, storage = "localStorage") {
  try {
    return JSON.parse(window[storage].getItem(`gridsolve.${key}`));
  } catch {
    return null;
  }
}

/** Returns whether it was kept. */
export function keep(key, value, storage = "localStorage") {
  try {
    window[storage].setItem(`gridsolve.${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
