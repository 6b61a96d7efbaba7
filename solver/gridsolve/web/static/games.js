// The games that the server has. The pages know no others.

import { get, persistently } from "./http.js";
import { titled } from "./names.js";

const { games } = await persistently(() => get("rules"));

/** By name, in the order of the menu. `sides` are the players as the pages name them. */
export const GAMES = new Map(
  games.map((game) => [
    game.game,
    { ...game, sides: game.players.length ? game.players.map(titled) : ["Player 1", "Player 2"] },
  ]),
);
