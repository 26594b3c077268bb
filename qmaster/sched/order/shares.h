/* shares.h - the account tree, and each user's fair-share factor.
 *
 * Siblings are ordered by their usage for each share, and all below one come before all below the
 * next. A user's factor is the part of that order which does not come before the user.
 */
#pragma once

#include "qmaster/sched/model/cluster.h"
#include "qmaster/sched/order/past.h"

typedef struct Branch Branch;

/* The root, a project, or a user within either. */
struct Branch {
    const Project *project; /* itself, or the one that the user is in; NULL at the root */
    char *user;
    Branch *parent;
    GPtrArray *children;
    int64_t shares;
    Meter billed; /* these three include all below it */
    Meter slots;
    guint running;

    /* Of a user. */
    const User *settings;
    Habits *habits;
    guint waiting; /* jobs */
    double factor;

    /* As of the last shares_rank(). */
    double load;
    double width;
};

typedef struct ShareTree ShareTree;

/* Both must outlast the tree. */
ShareTree *shares_new(const Cluster *cluster, Past *past, int64_t now_ms);
void shares_free(ShareTree *tree);

/* Where a user's jobs of a project count. It is made if there is none. */
Branch *shares_find(ShareTree *tree, const char *user, const char *project);

/* Counts a run whose meters have these rates from their times on, or with -1 stops counting it. */
void shares_count(ShareTree *tree, Branch *user, Meter billed, Meter slots, int sign,
                  int64_t now_ms);

/* Renews every user's factor. */
void shares_rank(ShareTree *tree, int64_t now_ms);
guint shares_size(const ShareTree *tree);

/* The views borrow from the tree. Free `val`. */
ShareViewList shares_view(ShareTree *tree, int64_t now_ms);

/* Zeroes the past usage of a node and all below it. The tree must then be made anew. Returns false
 * if it has no such project. */
bool shares_clear(ShareTree *tree, const ShareNode *node);
