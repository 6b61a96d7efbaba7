/* What the writer of a certificate needs from the checker's walk, beyond what a check needs. */

#include "walk.c"

/* Copy out `length` debts that are due, from the index `first`, and the position after each of
 * their moves. `ends` gets where the options of each debt end. */
void list_options(const Walk *walk, size_t first, size_t length, Position *debts,
                  Position *options, int64_t *ends) {
    int64_t end = 0;
    for (size_t index = 0; index < length; index++) {
        debts[index] = walk->due.debts[first + index];
        end += list_turns(&walk->game, &debts[index], options + end);
        ends[index] = end;
    }
}

/* Write for each of some positions whether the checker's bounds secure it. */
void are_secured(Walk *walk, const Position *positions, size_t length, bool *answers) {
    for (size_t index = 0; index < length; index++)
        answers[index] = is_secured(&walk->game, &walk->cache, &positions[index]);
}
