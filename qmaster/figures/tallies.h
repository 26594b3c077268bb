/* tallies.h - what the qmaster has counted since it began to serve, or since they were reset. */
#pragma once

#include "qmaster/qmaster.h"

struct Tallies {
    int64_t since_ms;
    Counts counts;          /* but for the commits, which the journal has */
    GHashTable *waits;      /* a class's name -> Spread */
    GHashTable *procedures; /* a number -> CallFigures */
    GHashTable *users;      /* likewise */
    guint connections;
};

Tallies *tallies_new(int64_t now_ms);
void tallies_free(Tallies *tallies);
void tallies_reset(Tallies *tallies, int64_t now_ms);

void tallies_note(Tallies *tallies, const Notice *notice);
void tallies_note_wait(Tallies *tallies, const char *class_name, int64_t wait_ms);
void tallies_note_call(Tallies *tallies, uint32_t procedure, const Owner *caller, bool is_taken,
                       int64_t time_us);
