#include "execd/gear/patterns.h"

typedef struct {
    const CoreList *all;
    bool *taken;
    IdList chosen;
} Choice;

static bool take(Choice *choice, uint64_t index)
{
    if (index >= choice->all->len || choice->taken[index]) {
        return false;
    }
    choice->taken[index] = true;
    *WIRE_PUSH(&choice->chosen) = index;
    return true;
}

/* `place` is a socket and a number. Returns an index past the end if there is no such core. */
static guint find(const CoreList *all, const uint32_t place[2])
{
    guint index = 0;
    while (index < all->len &&
           (all->val[index].socket != place[0] || all->val[index].number != place[1])) {
        index++;
    }
    return index;
}

static bool take_listed(Choice *choice, const IdList *places)
{
    for (guint i = 0; i + 1 < places->len; i += 2) {
        if (!take(choice, find(choice->all, places->val + i))) {
            return false;
        }
    }
    return true;
}

/* Takes all of them or none. */
static bool take_row(Choice *choice, uint64_t first, uint64_t step, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (first + i * step >= choice->all->len || choice->taken[first + i * step]) {
            return false;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        take(choice, first + i * step);
    }
    return true;
}

/* Returns the first core of the socket that has the most free ones. */
static guint find_emptiest_socket(const Choice *choice)
{
    const CoreList *all = choice->all;
    guint best = all->len;
    guint most = 0;
    for (guint i = 0, first = 0, count = 0; i < all->len; i++) {
        if (all->val[i].socket != all->val[first].socket) {
            first = i;
            count = 0;
        }
        count += !choice->taken[i];
        if (count > most) {
            most = count;
            best = first;
        }
    }
    return best;
}

static bool take_close_together(Choice *choice, uint32_t count)
{
    const CoreList *all = choice->all;
    while (choice->chosen.len < count) {
        guint first = find_emptiest_socket(choice);
        if (first == all->len) {
            return false;
        }
        for (guint i = first; i < all->len && all->val[i].socket == all->val[first].socket &&
                              choice->chosen.len < count;
             i++) {
            take(choice, i);
        }
    }
    return true;
}

static bool take_by_strategy(Choice *choice, const Binding *binding, uint32_t count)
{
    uint32_t step = binding->strategy == BIND_STRIDING ? MAX(binding->step, 1) : 1;
    if (binding->strategy == BIND_EXPLICIT) {
        return take_listed(choice, &binding->cores);
    }
    if (binding->cores.len >= 2) {
        return take_row(choice, find(choice->all, binding->cores.val), step, count);
    }
    if (binding->strategy == BIND_LINEAR) {
        return take_close_together(choice, count);
    }
    for (guint first = 0; first < choice->all->len; first++) {
        if (take_row(choice, first, step, count)) {
            return true;
        }
    }
    return false;
}

IdList patterns_choose(const CoreList *all, const bool *taken, const Binding *binding,
                       uint32_t slots)
{
    g_autofree bool *copy = g_memdup2(taken, all->len * sizeof *taken);
    Choice choice = {all, copy};
    if (!take_by_strategy(&choice, binding, binding->count ? binding->count : slots)) {
        wire_clear(WIRE(IdList), &choice.chosen);
    }
    return choice.chosen;
}
