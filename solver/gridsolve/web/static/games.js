// The games that the server has. The pages know no others.

import { get, persistently } from "./http.js";

const { games } = await persistently(() => get("rules"));

/** By name, in the order of the menu. */
export const GAMES = new Map(games.map((game) => [game.game, game]));
