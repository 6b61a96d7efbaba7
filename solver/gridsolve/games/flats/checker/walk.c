/* Checks one claim about Straight or Articulated: that a player, the hero, is sure of so many
 * points from some position, whatever the other player, the rival, does.
 *
 * The checker keeps a list of debts. A debt is a position with the hero to move, of which it has
 * still to be shown that the hero reaches the goal. The certificate pays each debt with one byte,
 * which chooses a move. Each reply to that move must then be secured by a bound, or else it becomes
 * a new debt. The claim is proved when no debt is left.
 *
 * No argument can be circular, since a new debt has fewer points in play than the old one.
 * So the debts are kept in layers by those points, and the layers are paid from the highest down.
 * The debts of a layer do not depend on each other, so that many threads can pay them at once.
 *
 * The lemmas are stated and argued in docs/internals/lemmas.md. The code names each where it uses
 * it. It reads from top to bottom: masks, positions, moves, bounds, and last of all the walk.
 */

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* ---- 1. The grid ---------------------------------------------------------------------------- */

/* A set of dots, in which the dot of a row and a column is bit `row * cols + col`. A set of
 * segments holds the left or lower dot of each, and so needs a direction too. A direction has the
 * number of the player who draws that way. */
typedef unsigned __int128 Mask;

enum { FLATS, STEEPS };
enum {
    MOST_MOVES = 256,  /* There are at most 128 pairs and dots, 127 strays and one switch. */
    MOST_POINTS = 512, /* Each of 128 dots is worth at most 4. */
    LARGEST_SWITCH = 8,
};

/* What is claimed. The caller has made sure that the grid has at most 128 dots. */
typedef struct {
    uint64_t dots[2];     /* The dots that exist, as the low and the high half of a mask. */
    uint64_t owned[2][2]; /* The dots of each player. */
    int64_t is_articulated, rows, cols, mover, compensation;
    int64_t hero, goal;
    int64_t region_size; /* At most 24 segments in Straight, or 12 dots in Articulated. */
} Claim;

typedef struct {
    bool is_articulated;
    int rows, cols;
    int hero, rival, goal, region_size;
    int step[2]; /* For each direction, how many bits apart the two dots of a segment are. */
    Mask dots, segments[2];
    Mask first_line[2]; /* The lowest row, and the leftmost column. */
    int all_points;
    bool is_symmetric[4]; /* For each mirror, whether it leaves the holes where they are. */
} Game;

static int other(int player) { return player == FLATS ? STEEPS : FLATS; }
static int least(int a, int b) { return a < b ? a : b; }
static int most(int a, int b) { return a > b ? a : b; }

static int count(Mask mask) {
    return __builtin_popcountll((uint64_t)mask) + __builtin_popcountll((uint64_t)(mask >> 64));
}

/* Return only the lowest bit of a mask. An empty mask stays empty. */
static Mask lowest(Mask mask) { return mask & -mask; }

/* Return only the lowest bit of a mask, or if `backwards` the highest. */
static Mask first_of(Mask mask, bool backwards) {
    if (!backwards || !mask) return lowest(mask);
    uint64_t high = mask >> 64;
    int bit = high ? 127 - __builtin_clzll(high) : 63 - __builtin_clzll((uint64_t)mask);
    return (Mask)1 << bit;
}

/* Return the dots at both ends of some segments. */
static Mask ends(const Game *game, Mask segments, int direction) {
    return segments | (segments << game->step[direction]);
}

/* Return the segments that touch some dots. The caller keeps only those that exist. */
static Mask touching(const Game *game, Mask dots, int direction) {
    return dots | (dots >> game->step[direction]);
}

/* Return the segments that have both ends among some dots. */
static Mask pairs(const Game *game, Mask dots, int direction) {
    return game->segments[direction] & dots & (dots >> game->step[direction]);
}

/* Return the neighbours of some dots in one direction. */
static Mask beside(const Game *game, Mask dots, int direction) {
    Mask segments = game->segments[direction];
    int step = game->step[direction];
    return ((dots & segments) << step) | ((dots >> step) & segments);
}

static Mask neighbours(const Game *game, Mask dots) {
    return beside(game, dots, FLATS) | beside(game, dots, STEEPS);
}

/* Return how many ends of segments lie on some dots. Those are their points in Articulated. */
static int worth(const Game *game, Mask dots) {
    Mask flats = game->segments[FLATS], steeps = game->segments[STEEPS];
    return count(dots & flats) + count((dots >> game->step[FLATS]) & flats) +
           count(dots & steeps) + count((dots >> game->step[STEEPS]) & steeps);
}

/* Return those of the opposing segments that share a dot with some segments of a player's. */
static Mask crossing(const Game *game, Mask segments, int player, Mask opposing) {
    return opposing & touching(game, ends(game, segments, player), other(player));
}

/* Reverse the order of the dots along a direction: left to right for FLATS, else upside down. */
static Mask flipped(const Game *game, Mask dots, int direction) {
    int lines = direction == FLATS ? game->cols : game->rows, step = game->step[direction];
    Mask line = game->first_line[other(direction)], image = 0;
    for (int index = 0; index < lines; index++)
        image = (image << step) | ((dots >> (index * step)) & line);
    return image;
}

/* ---- 2. Positions --------------------------------------------------------------------------- */

/* Lemma 3: a position is only what is in play, and the points that the hero has banked. */
typedef struct {
    /* In Straight, each player's contested segments, which can still be drawn and still be spoilt.
     * In Articulated, the free dots that each player reaches, by owning a neighbour. */
    Mask held[2];
    Mask free;        /* In Articulated, the dots that nobody owns. In Straight it is empty. */
    int switches;     /* Bit n says that there is a switch of n points. */
    int compensation; /* Whether Steeps may still draw an unattached flat, a stray. */
    int mover;
    int banked;
} Position;

static int points_in_play(const Game *game, const Position *position) {
    int points = 0;
    for (int switches = position->switches; switches; switches &= switches - 1)
        points += __builtin_ctz(switches);
    if (game->is_articulated) return points + worth(game, position->free);
    return points + count(position->held[FLATS]) + count(position->held[STEEPS]);
}

/* Give a player some points. Only the hero's are counted. */
static void bank(const Game *game, Position *position, int player, int points) {
    if (player == game->hero) position->banked += points;
}

/* Lemma 4: two equal switches cancel, and each player gets one of them. */
static void add_switch(Position *position, int points) {
    if (position->switches & (1 << points)) position->banked += points;
    position->switches ^= 1 << points;
}

/* Return those of a player's segments that cross two or more opposing ones. */
static Mask crowded(const Game *game, const Position *position, int player) {
    int opponent = other(player);
    Mask opposing = position->held[opponent];
    Mask touched = ends(game, opposing, opponent);
    Mask touched_twice = opposing & (opposing << game->step[opponent]);
    Mask one_at_each_end = touched & (touched >> game->step[player]);
    return position->held[player] & (one_at_each_end | touching(game, touched_twice, player));
}

static void settle_straight(const Game *game, Position *position) {
    Mask *held = position->held;
    /* Lemma 3: a segment that nothing crosses is safe. */
    for (int player = FLATS; player <= STEEPS; player++) {
        Mask contested = crossing(game, held[other(player)], other(player), held[player]);
        bank(game, position, player, count(held[player] & ~contested));
        held[player] = contested;
    }
    /* Lemma 4: a segment whose crossers cross nothing else is a switch, together with them. */
    for (int player = FLATS; player <= STEEPS; player++) {
        int opponent = other(player);
        Mask entangled = crossing(game, crowded(game, position, opponent), opponent, held[player]);
        for (Mask centres = held[player] & ~entangled; centres; centres &= centres - 1) {
            Mask rays = crossing(game, lowest(centres), player, held[opponent]);
            add_switch(position, 1 + count(rays));
            held[player] &= ~lowest(centres);
            held[opponent] &= ~rays;
        }
    }
}

/* Settle the pairs of a player's direction that have no other free neighbour. */
static void settle_isolated_pairs(const Game *game, Position *position, int player) {
    int step = game->step[player];
    Mask own_reach = position->held[player], opposing_reach = position->held[other(player)];
    Mask all_pairs = pairs(game, position->free, player);
    Mask in_longer_lines = (all_pairs << step) | (all_pairs >> step);
    Mask clear_at_the_sides = position->free & ~beside(game, position->free, other(player));
    Mask isolated = pairs(game, clear_at_the_sides, player) & ~in_longer_lines;
    for (; isolated; isolated &= isolated - 1) {
        Mask first = lowest(isolated), second = first << step;
        bool one_dot_gives_both = ((first & opposing_reach) && !(second & own_reach)) ||
                                  ((second & opposing_reach) && !(first & own_reach));
        if (!((first | second) & opposing_reach))
            bank(game, position, player, worth(game, first | second)); /* Lemma 3 */
        else if (one_dot_gives_both)
            add_switch(position, worth(game, first | second)); /* Lemma 4 */
        else
            continue;
        position->free &= ~(first | second);
    }
}

static void settle_articulated(const Game *game, Position *position) {
    Mask *held = position->held;
    /* Lemmas 3 and 4: a lone dot goes to the one player who reaches it, or else is a switch. */
    Mask lone = position->free & ~neighbours(game, position->free);
    position->banked += worth(game, lone & held[game->hero] & ~held[game->rival]);
    for (Mask disputed = lone & held[FLATS] & held[STEEPS]; disputed; disputed &= disputed - 1)
        add_switch(position, worth(game, lowest(disputed)));
    position->free &= ~lone;

    settle_isolated_pairs(game, position, STEEPS);
    if (!position->compensation) /* With it, either player could take a flat pair. */
        settle_isolated_pairs(game, position, FLATS);

    if (!pairs(game, position->free, FLATS)) position->compensation = false;
    held[FLATS] &= position->free;
    held[STEEPS] &= position->free;
}

/* Take off the board all that is decided, and all the switches. */
static void settle(const Game *game, Position *position) {
    if (game->is_articulated)
        settle_articulated(game, position);
    else
        settle_straight(game, position);
}

/* Lemma 1: return the position in which each player owns these dots. */
static Position position_of(const Game *game, const Mask owned[2], int mover, bool compensation) {
    Position position = {.mover = mover, .compensation = compensation};
    if (game->is_articulated) position.free = game->dots & ~owned[FLATS] & ~owned[STEEPS];
    for (int player = FLATS; player <= STEEPS; player++) {
        if (game->is_articulated) {
            position.held[player] = position.free & neighbours(game, owned[player]);
            bank(game, &position, player, worth(game, owned[player]));
        } else {
            Mask spoilt = game->segments[player] & touching(game, owned[other(player)], player);
            position.held[player] = game->segments[player] & ~spoilt;
            bank(game, &position, other(player), count(spoilt));
        }
    }
    settle(game, &position);
    return position;
}

#define COMPARE_BY(field) \
    if (a->field != b->field) return a->field < b->field ? -1 : 1

/* Order two positions with the same mover by what is in play. Return 0 if that is the same. */
static int compare_in_play(const Position *a, const Position *b) {
    COMPARE_BY(free);
    COMPARE_BY(held[a->mover]);
    COMPARE_BY(held[other(a->mover)]);
    COMPARE_BY(switches);
    COMPARE_BY(compensation);
    return 0;
}

/* Flip a position along a direction. */
static void flip(const Game *game, Position *position, int direction) {
    position->free = flipped(game, position->free, direction);
    position->held[FLATS] = flipped(game, position->held[FLATS], direction);
    position->held[STEEPS] = flipped(game, position->held[STEEPS], direction);
    /* A segment of that direction is now named by its wrong end. */
    if (!game->is_articulated) position->held[direction] >>= game->step[direction];
}

/* Lemma 6: replace a position by the least of its mirror images. That is worth the time only while
 * seven tenths of the points are in play. */
static void take_least_image(const Game *game, Position *position) {
    if (points_in_play(game, position) < (7 * game->all_points + 5) / 10) return;
    Position image = *position;
    for (int mirror = 1; mirror < 4; mirror++) {
        flip(game, &image, mirror == 2 ? STEEPS : FLATS);
        if (game->is_symmetric[mirror] && compare_in_play(&image, position) < 0) *position = image;
    }
}

/* ---- 3. Moves ------------------------------------------------------------------------------- */

/* Lemma 5: return a player's segments, without those that spoil only what another one does. They
 * are dropped one at a time, so that one stays of any that spoil the same. */
static Mask undominated(const Game *game, const Position *position, int player) {
    Mask kept = position->held[player], opposing = position->held[other(player)];
    for (Mask left = kept; left; left &= left - 1) {
        Mask spoilt = crossing(game, lowest(left), player, opposing);
        Mask as_good = kept & ~lowest(left);
        for (; spoilt && as_good; spoilt &= spoilt - 1)
            as_good = crossing(game, lowest(spoilt), other(player), as_good);
        if (as_good) kept &= ~lowest(left);
    }
    return kept;
}

/* Straight: return the position after the mover draws a segment. `settle` banks the segment too. */
static Position after_drawing(const Game *game, Position position, Mask segment) {
    int player = position.mover;
    Mask spoilt = crossing(game, segment, player, position.held[other(player)]);
    position.held[other(player)] &= ~spoilt;
    bank(game, &position, player, count(spoilt));
    return position;
}

/* Articulated: return the position after the mover takes some free dots. */
static Position after_taking(const Game *game, Position position, Mask dots) {
    position.free &= ~dots;
    position.held[position.mover] |= neighbours(game, dots);
    bank(game, &position, position.mover, worth(game, dots));
    return position;
}

/* Write the position after each move that lemmas 2 and 5 leave, and return their number. */
static int list_moves(const Game *game, const Position *position, Position after[MOST_MOVES]) {
    int player = position->mover, moves = 0;
    if (game->is_articulated) {
        Mask own_pairs = pairs(game, position->free, player);
        Mask singles = position->held[player] & ~ends(game, own_pairs, player);
        bool may_stray = player == STEEPS && position->compensation;
        Mask strays = may_stray ? pairs(game, position->free, FLATS) : 0;
        for (; own_pairs; own_pairs &= own_pairs - 1)
            after[moves++] = after_taking(game, *position, ends(game, lowest(own_pairs), player));
        for (; singles; singles &= singles - 1)
            after[moves++] = after_taking(game, *position, lowest(singles));
        for (; strays; strays &= strays - 1) {
            after[moves] = after_taking(game, *position, ends(game, lowest(strays), FLATS));
            after[moves++].compensation = false;
        }
    } else {
        for (Mask left = undominated(game, position, player); left; left &= left - 1)
            after[moves++] = after_drawing(game, *position, lowest(left));
    }
    if (position->switches) {
        int largest = 31 - __builtin_clz(position->switches);
        after[moves] = *position;
        after[moves].switches &= ~(1 << largest);
        bank(game, &after[moves++], player, largest);
    }
    for (int move = 0; move < moves; move++) {
        after[move].mover = other(player);
        settle(game, &after[move]);
    }
    return moves;
}

/* Do as `list_moves` does for a whole board, on which a player with no move waits. */
static int list_turns(const Game *game, const Position *position, Position after[MOST_MOVES]) {
    int turns = list_moves(game, position, after);
    if (turns == 0) {
        after[turns] = *position;
        after[turns++].mover = other(position->mover);
    }
    for (int turn = 0; turn < turns; turn++) take_least_image(game, &after[turn]);
    return turns;
}

/* ---- 4. The bound by prizes, lemma 7 -------------------------------------------------------- */

/* Disjoint sets of points, each of which the hero could take with one move. */
typedef struct {
    int of_worth[LARGEST_SWITCH + 1]; /* How many there are of each worth. None is worth more. */
    int double_spoils; /* How often a move of the rival's can spoil two, and not just one. */
} Prizes;

/* A prize is what a segment spoils, and what that makes safe. No two have a crosser in common. */
static void list_straight_prizes(const Game *game, const Position *position, Prizes *prizes) {
    Mask own = position->held[game->hero], opposing = position->held[game->rival];
    Mask candidates = undominated(game, position, game->hero);
    while (candidates) {
        Mask spoilt = crossing(game, lowest(candidates), game->hero, opposing);
        Mask sharing_a_crosser = crossing(game, spoilt, game->rival, own);
        Mask still_crossed = crossing(game, opposing & ~spoilt, game->rival, own);
        int points = count(spoilt) + count(sharing_a_crosser & ~still_crossed);
        prizes->of_worth[least(points, LARGEST_SWITCH)]++;
        candidates &= ~sharing_a_crosser;
    }
}

/* Return as many of some segments as can be had without two sharing a dot. They form lines, so it
 * is best to take every other one of each line. */
static Mask matching(const Game *game, Mask segments, int direction) {
    Mask chosen = 0;
    while (segments) {
        Mask first_of_each_line = segments & ~(segments << game->step[direction]);
        chosen |= first_of_each_line;
        segments &= ~ends(game, first_of_each_line, direction);
    }
    return chosen;
}

/* The prizes are disjoint pairs of the hero's direction, and the other dots within reach. */
static void list_articulated_prizes(const Game *game, const Position *position, Prizes *prizes) {
    int hero = game->hero, rival = game->rival;
    Mask chosen = matching(game, pairs(game, position->free, hero), hero);
    Mask singles = position->held[hero] & ~ends(game, chosen, hero);
    for (Mask left = chosen; left; left &= left - 1)
        prizes->of_worth[worth(game, ends(game, lowest(left), hero))]++;
    for (Mask left = singles; left; left &= left - 1) prizes->of_worth[worth(game, lowest(left))]++;

    /* A link is a pair of the rival's direction that joins two prizes. Two prizes that lie side by
     * side have two links, but can be spoilt only once, so the second is left out. */
    Mask in_prizes = ends(game, chosen, hero) | singles;
    Mask second_links = pairs(game, chosen, rival) << game->step[hero];
    Mask links = pairs(game, in_prizes, rival) & ~second_links;
    prizes->double_spoils = count(matching(game, links, rival));
    bool rival_may_stray = rival == STEEPS && position->compensation;
    if (rival_may_stray && (pairs(game, in_prizes, FLATS) & ~chosen)) prizes->double_spoils++;
}

/* Return the points in play that the hero is sure of, by always taking the largest prize. At worst
 * the rival spoils the next largest, and spoils two as early as possible. */
static int sure_by_prizes(const Game *game, const Position *position) {
    Prizes prizes = {0};
    if (game->is_articulated)
        list_articulated_prizes(game, position, &prizes);
    else
        list_straight_prizes(game, position, &prizes);

    int sure = 0, to_spoil = 0;
    if (position->mover == game->rival) to_spoil = prizes.double_spoils-- > 0 ? 2 : 1;
    for (int points = LARGEST_SWITCH; points > 0; points--) {
        int switches = (position->switches >> points) & 1;
        for (int left = prizes.of_worth[points] + switches; left > 0; left--) {
            if (to_spoil > 0) {
                to_spoil--;
            } else {
                sure += points;
                to_spoil = prizes.double_spoils-- > 0 ? 2 : 1;
            }
        }
    }
    return sure;
}

/* ---- 5. The bound by regions, lemmas 8 and 9 ------------------------------------------------ */

enum { TAXES = 8 };
static const int TAX[TAXES] = {0, 2, 3, 4, 5, 6, 7, 8}; /* These are half points, and must rise. */

/* The hero's share of a region under each tax, in half points, moving first and moving second. A
 * region has at most 48 points. */
typedef struct {
    uint8_t first[TAXES], second[TAXES];
} Walls;

/* A region that has been solved. An entry of zeros is true as well: it is the empty region. */
typedef struct {
    Mask held[2], free;
    int switches, compensation;
    Walls walls;
    atomic_bool is_busy;
} Entry;

/* A cache of solved regions, which threads share. It only saves time, since it holds whole regions
 * and a thread that finds an entry busy does without it. */
typedef struct {
    Entry *entries;
    size_t size;
    atomic_size_t additions;
} Cache;

static Entry *entry_for(const Cache *cache, const Position *region) {
    Mask masks[3] = {region->held[FLATS], region->held[STEEPS], region->free};
    uint64_t hash = 2 * region->switches + region->compensation;
    for (int index = 0; index < 3; index++) {
        hash += (uint64_t)masks[index] + 0x5851F42D4C957F2D * (uint64_t)(masks[index] >> 64);
        hash = (hash ^ (hash >> 32)) * 0x9E3779B97F4A7C15;
    }
    return &cache->entries[((Mask)hash * cache->size) >> 64];
}

static bool try_to_lock(Entry *entry) {
    return !atomic_exchange_explicit(&entry->is_busy, true, memory_order_acquire);
}

static void unlock(Entry *entry) {
    atomic_store_explicit(&entry->is_busy, false, memory_order_release);
}

static Position region_in(const Entry *entry) {
    return (Position){.held = {entry->held[FLATS], entry->held[STEEPS]},
                      .free = entry->free,
                      .switches = entry->switches,
                      .compensation = entry->compensation};
}

static bool recall(Cache *cache, const Position *region, Walls *walls) {
    Entry *entry = entry_for(cache, region);
    if (!try_to_lock(entry)) return false;
    Position stored = region_in(entry);
    *walls = entry->walls;
    unlock(entry);
    return compare_in_play(region, &stored) == 0;
}

static void remember(Cache *cache, const Position *region, Walls walls) {
    Entry *entry = entry_for(cache, region);
    if (!try_to_lock(entry)) return;
    memcpy(entry->held, region->held, sizeof entry->held);
    entry->free = region->free;
    entry->switches = region->switches;
    entry->compensation = region->compensation;
    entry->walls = walls;
    unlock(entry);
    atomic_fetch_add_explicit(&cache->additions, 1, memory_order_relaxed);
}

/* Lemma 9: return the walls of what is in play in a region, by trying all its moves. */
static Walls walls_of(const Game *game, Cache *cache, Position region) {
    Mask segments = region.held[FLATS] | region.held[STEEPS];
    if (!game->is_articulated && segments) {
        /* Which segments cross depends only on how many bits apart they are, so a region of
         * Straight is moved down to bit 0. It then serves for all places. */
        int distance = count(lowest(segments) - 1);
        region.held[FLATS] >>= distance;
        region.held[STEEPS] >>= distance;
    }
    Walls walls;
    if (recall(cache, &region, &walls)) return walls;

    int first[TAXES], second[TAXES], everything = 2 * points_in_play(game, &region);
    for (int tax = 0; tax < TAXES; tax++) {
        first[tax] = 0;
        second[tax] = everything;
    }
    region.banked = 0;
    for (region.mover = FLATS; region.mover <= STEEPS; region.mover++) {
        Position after[MOST_MOVES];
        int moves = list_moves(game, &region, after);
        for (int move = 0; move < moves; move++) {
            Walls next = walls_of(game, cache, after[move]);
            int gain = 2 * after[move].banked;
            for (int tax = 0; tax < TAXES; tax++) {
                if (region.mover == game->hero)
                    first[tax] = most(first[tax], gain + next.second[tax] - TAX[tax]);
                else
                    second[tax] = least(second[tax], gain + next.first[tax] + TAX[tax]);
            }
        }
    }

    int mean = 0;
    for (int tax = 0; tax < TAXES; tax++) mean = most(mean, least(first[tax], second[tax]));
    for (int tax = 0; tax < TAXES; tax++) {
        walls.first[tax] = most(first[tax], mean);
        walls.second[tax] = least(second[tax], mean);
    }
    remember(cache, &region, walls);
    return walls;
}

/* Lemma 8 for Straight: cut a region off the rest. It grows from the hero's first segment, and each
 * of those brings all its crossers. One that would make the region too large is given up. */
static Position cut_straight_region(const Game *game, Position *rest, bool backwards) {
    int hero = game->hero, rival = game->rival;
    Position region = {0};
    Mask border = first_of(rest->held[hero], backwards);
    while (border) {
        Mask segment = first_of(border, backwards);
        Mask wider = region.held[rival] | crossing(game, segment, hero, rest->held[rival]);
        if (count(wider) + count(region.held[hero]) < game->region_size) {
            region.held[hero] |= segment;
            region.held[rival] = wider;
        }
        rest->held[hero] &= ~segment;
        border = crossing(game, region.held[rival], rival, rest->held[hero]);
    }
    rest->held[rival] = crossing(game, rest->held[hero], hero, rest->held[rival]);
    return region;
}

/* Return the whole line of free dots, in some direction, on which a dot lies. */
static Mask line_through(const Game *game, Mask dot, Mask free, int direction) {
    Mask line = dot, longer;
    while ((longer = line | (beside(game, line, direction) & free)) != line) line = longer;
    return line;
}

/* Lemma 8 for Articulated: cut a region off the rest. It grows by whole lines of the rival's
 * direction, so that only the hero's pairs are cut. */
static Position cut_articulated_region(const Game *game, const Position *whole, Position *rest,
                                       bool backwards) {
    int hero = game->hero, rival = game->rival;
    Mask dots = line_through(game, first_of(rest->free, backwards), rest->free, rival);
    Mask untried = rest->free & ~dots, next;
    while ((next = first_of(beside(game, dots, hero) & untried, backwards))) {
        Mask line = line_through(game, next, rest->free, rival);
        if (count(dots | line) <= game->region_size) dots |= line;
        untried &= ~line;
    }
    rest->free &= ~dots;

    Position nothing = {0};
    Mask border = dots & beside(game, whole->free & ~dots, hero);
    if (border && rival == STEEPS && whole->compensation) {
        rest->free = 0; /* A stray could span this cut, so Flats gives up all that is left. */
        return nothing;
    }
    if (count(dots) > game->region_size) return nothing; /* The hero gives up so long a line. */

    Position region = {.free = dots};
    region.held[hero] = whole->held[hero] & dots;
    region.held[rival] = (whole->held[rival] & dots) | border;
    region.compensation = rest->compensation && pairs(game, dots, FLATS);
    /* As the hero, Steeps has the compensation in one region. As the rival, in all of them. */
    if (hero == STEEPS && region.compensation) rest->compensation = false;
    return region;
}

/* Return the points in play that the hero is sure of, by the sum of some regions. */
static int sure_by_regions(const Game *game, Cache *cache, const Position *position,
                           bool backwards) {
    int total[TAXES] = {0};      /* The sum of the second walls. */
    int initiative[TAXES] = {0}; /* The most that moving first adds in any one region. */
    Position rest = *position;
    Position region = {.switches = position->switches};
    while (true) {
        Walls walls = walls_of(game, cache, region);
        for (int tax = 0; tax < TAXES; tax++) {
            total[tax] += 2 * region.banked + walls.second[tax];
            initiative[tax] = most(initiative[tax], walls.first[tax] - walls.second[tax]);
        }
        if (game->is_articulated && rest.free)
            region = cut_articulated_region(game, position, &rest, backwards);
        else if (!game->is_articulated && rest.held[game->hero])
            region = cut_straight_region(game, &rest, backwards);
        else
            break;
        settle(game, &region);
    }

    int halves = 0;
    for (int tax = 0; tax < TAXES; tax++) {
        int for_the_turn = position->mover == game->hero ? initiative[tax] : -TAX[tax];
        halves = most(halves, total[tax] + for_the_turn);
    }
    return (halves + 1) / 2; /* The true share is a whole number, so the bound rounds up. */
}

/* Return whether a bound shows that the hero reaches the goal. */
static bool is_secured(const Game *game, Cache *cache, const Position *position) {
    int need = game->goal - position->banked;
    if (need <= 0 || sure_by_prizes(game, position) >= need) return true;
    int sure = sure_by_regions(game, cache, position, false);
    if (sure >= need) return true;
    bool is_near_miss = sure >= need - 3; /* Only then are other cuts worth the time. */
    return is_near_miss && sure_by_regions(game, cache, position, true) >= need;
}

/* ---- 6. The walk ---------------------------------------------------------------------------- */

/* What the functions below return. Only FINE lets a check go on. */
enum { FINE, NO_SUCH_MOVE, FALLS_SHORT, OUT_OF_MEMORY };

typedef struct {
    Position *debts;
    size_t length, room;
} Layer;

typedef struct {
    Game game;
    Position start;
    Cache cache;
    size_t largest_cache;
    Layer due;                     /* The debts that are being paid. */
    Layer layers[MOST_POINTS + 1]; /* The others, by their points in play. */
    pthread_mutex_t adding;
} Walk;

static int add_debt(Walk *walk, const Position *debt) {
    Layer *layer = &walk->layers[points_in_play(&walk->game, debt)];
    pthread_mutex_lock(&walk->adding);
    if (layer->length == layer->room) {
        size_t room = layer->room + layer->room / 2 + 16;
        Position *debts = realloc(layer->debts, room * sizeof(Position));
        if (debts) *layer = (Layer){debts, layer->length, room};
    }
    bool has_room = layer->length < layer->room;
    if (has_room) layer->debts[layer->length++] = *debt;
    pthread_mutex_unlock(&walk->adding);
    return has_room ? FINE : OUT_OF_MEMORY;
}

/* Require that the hero reaches the goal from a position: by a bound, or by way of new debts. */
static int require(Walk *walk, const Position *position) {
    const Game *game = &walk->game;
    if (position->banked + points_in_play(game, position) < game->goal) return FALLS_SHORT;
    if (is_secured(game, &walk->cache, position)) return FINE;
    if (position->mover == game->hero) return add_debt(walk, position);

    Position replies[MOST_MOVES];
    int turns = list_turns(game, position, replies), status = FINE;
    for (int turn = 0; turn < turns && status == FINE; turn++)
        status = require(walk, &replies[turn]);
    return status;
}

static int compare_debts(const void *one, const void *another) {
    const Position *a = one, *b = another;
    int order = compare_in_play(a, b);
    return order ? order : a->banked - b->banked;
}

/* Move the solved regions to a cache up to four times as large, if this one is crowded. */
static void enlarge_cache(Walk *walk) {
    Cache *cache = &walk->cache;
    if (cache->additions < cache->size / 2 || 2 * cache->size >= walk->largest_cache) return;
    size_t room = walk->largest_cache - cache->size; /* For a moment, both caches are there. */
    size_t size = 4 * cache->size < room ? 4 * cache->size : room;
    Cache larger = {calloc(size, sizeof(Entry)), size, 0};
    if (!larger.entries) return;
    for (Entry *entry = cache->entries; entry < cache->entries + cache->size; entry++) {
        Position region = region_in(entry);
        if (points_in_play(&walk->game, &region)) remember(&larger, &region, entry->walls);
    }
    free(cache->entries);
    memcpy(cache, &larger, sizeof larger);
}

static Mask mask_of(const uint64_t halves[2]) { return (Mask)halves[1] << 64 | halves[0]; }

static Game game_of(const Claim *claim) {
    int rows = claim->rows, cols = claim->cols;
    Game game = {.is_articulated = claim->is_articulated, .rows = rows, .cols = cols};
    game.hero = claim->hero;
    game.rival = other(game.hero);
    game.goal = claim->goal;
    game.region_size = claim->region_size;
    game.step[FLATS] = 1;
    game.step[STEEPS] = rows > 1 ? cols : 1; /* One row has no steeps, and 128 is no legal shift. */
    for (int col = 0; col < cols; col++) game.first_line[FLATS] |= (Mask)1 << col;
    for (int row = 0; row < rows; row++) game.first_line[STEEPS] |= (Mask)1 << (row * cols);

    Mask dots = game.dots = mask_of(claim->dots);
    game.segments[FLATS] = dots & ((dots & ~game.first_line[STEEPS]) >> 1);
    game.segments[STEEPS] = rows > 1 ? dots & (dots >> cols) : 0;
    int segments = count(game.segments[FLATS]) + count(game.segments[STEEPS]);
    game.all_points = game.is_articulated ? 2 * segments : segments;
    for (int mirror = 1; mirror < 4; mirror++) { /* In the same order as `take_least_image`. */
        dots = flipped(&game, dots, mirror == 2 ? STEEPS : FLATS);
        game.is_symmetric[mirror] = dots == game.dots;
    }
    return game;
}

/* The rest is what walking.py calls. Only `pay` may run on several threads at once. */

/* Return a walk that has no debts yet, or NULL if there is no memory for it. */
Walk *new_walk(const Claim *claim, size_t cache_bytes) {
    enum { FIRST_CACHE_SIZE = 1 << 16 };
    Walk *walk = calloc(1, sizeof(Walk));
    Entry *entries = calloc(FIRST_CACHE_SIZE, sizeof(Entry));
    if (!walk || !entries) {
        free(walk);
        free(entries);
        return NULL;
    }
    Mask owned[2] = {mask_of(claim->owned[FLATS]), mask_of(claim->owned[STEEPS])};
    walk->game = game_of(claim);
    walk->start = position_of(&walk->game, owned, claim->mover, claim->compensation);
    take_least_image(&walk->game, &walk->start);
    walk->cache.entries = entries;
    walk->cache.size = FIRST_CACHE_SIZE;
    walk->largest_cache = cache_bytes / sizeof(Entry);
    pthread_mutex_init(&walk->adding, NULL);
    return walk;
}

void free_walk(Walk *walk) {
    for (int points = 0; points <= MOST_POINTS; points++) free(walk->layers[points].debts);
    free(walk->due.debts);
    free(walk->cache.entries);
    pthread_mutex_destroy(&walk->adding);
    free(walk);
}

/* Take on the debts of the claim itself. */
int open_claim(Walk *walk) { return require(walk, &walk->start); }

/* Make the highest layer due, and return the number of its debts, or 0 if none is left. They are
 * sorted, so that the order in which threads added them does not matter. */
size_t next_layer(Walk *walk) {
    int points = MOST_POINTS;
    while (points > 0 && walk->layers[points].length == 0) points--;
    Layer *due = &walk->due;
    free(due->debts);
    *due = walk->layers[points];
    walk->layers[points] = (Layer){0};
    if (due->length == 0) return 0;

    /* Lemma 3: of debts with the same in play, the one with the least banked stands for all. */
    qsort(due->debts, due->length, sizeof(Position), compare_debts);
    size_t kept = 1;
    for (size_t index = 1; index < due->length; index++)
        if (compare_in_play(&due->debts[kept - 1], &due->debts[index]) != 0)
            due->debts[kept++] = due->debts[index];
    due->length = kept;
    enlarge_cache(walk);
    return kept;
}

/* Pay `length` of the debts that are due, from the one with the index `first`. */
int pay(Walk *walk, size_t first, size_t length, const uint8_t *moves) {
    int status = FINE;
    for (size_t index = 0; index < length && status == FINE; index++) {
        Position options[MOST_MOVES];
        int turns = list_turns(&walk->game, &walk->due.debts[first + index], options);
        status = moves[index] < turns ? require(walk, &options[moves[index]]) : NO_SUCH_MOVE;
    }
    return status;
}

/* For a checkpoint: return a layer of debts as bytes, and their number in `length`. */
const void *layer_as_bytes(const Walk *walk, int points, size_t *length) {
    *length = walk->layers[points].length * sizeof(Position);
    return walk->layers[points].debts;
}

/* Take on the debts in such bytes, in place of those of the claim. */
int restore_debts(Walk *walk, const char *bytes, size_t length) {
    int status = FINE;
    for (size_t at = 0; at + sizeof(Position) <= length && status == FINE; at += sizeof(Position)) {
        Position debt;
        memcpy(&debt, bytes + at, sizeof debt);
        status = add_debt(walk, &debt);
    }
    return status;
}
