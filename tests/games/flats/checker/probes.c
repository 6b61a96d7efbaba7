/* Lets the tests call the checker's own functions, one at a time. */

#include "walk.c"

void start_of(const Walk *walk, Position *start) { *start = walk->start; }

int turns_of(const Walk *walk, const Position *position, Position *after) {
    return list_turns(&walk->game, position, after);
}

int by_prizes(const Walk *walk, const Position *position) {
    return sure_by_prizes(&walk->game, position);
}

int by_regions(Walk *walk, const Position *position, int backwards) {
    return sure_by_regions(&walk->game, &walk->cache, position, backwards);
}

int in_play(const Walk *walk, const Position *position) {
    return points_in_play(&walk->game, position);
}

int banked_in_first_due(const Walk *walk) { return walk->due.debts[0].banked; }
