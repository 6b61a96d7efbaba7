// @ts-check
// Waits while the server solves or compiles for a grid, and says so in the page's note `preparing`.

import { byId } from "./dom.js";
import { get, inLane, persistently } from "./http.js";

let waits = 0;

/**
 * @param {object} position The fields that name it.
 * @param {string} lane That of the request which will follow.
 * @param {AbortSignal} [signal]
 */
export async function prepared(position, lane, signal) {
  const note = /** @type {HTMLElement} */ (byId("preparing"));
  /** @param {string | null} doing */
  function tell(doing) {
    note.hidden = !doing;
    // A screen reader would repeat a text that is set again.
    if (doing && note.textContent !== doing) note.textContent = doing;
  }
  /** @type {any} */
  const options = { signal };
  /** @type {any} */
  const tellOfDelay = (/** @type {Error} */ error) => tell(`${error.message} Trying again.`);
  const request = () => inLane(lane, () => get("preparation", position, options));
  waits += 1;
  try {
    for (;;) {
      const { doing } = await persistently(request, tellOfDelay);
      if (!doing) return;
      tell(doing);
    }
  } finally {
    waits -= 1;
    if (!waits) tell(null);
  }
}
