/* job_detail.h - qstat -j. */
#pragma once

#include "clients/gridengine/status/consumption.h"
#include "complexes/complex.h"

typedef enum { DETAIL_TEXT, DETAIL_XML, DETAIL_JSON } DetailForm;

typedef struct {
    const char *jobs; /* a list of ids and patterns, or "" to say why each job waits */
    TextList users;   /* narrows the choice unless it is empty */
    DetailForm form;
    bool no_binding;
} DetailQuery;

bool job_detail_print(Client *client, const DetailQuery *query, GError **error);

/* ---- Between the three forms ---- */

/* One job, with all its rows. */
typedef struct {
    JobRow *val;
    guint len;
    TextList environment; /* empty unless the caller may see it */
    Predecessors jobs;
    Predecessors arrays;
    TextList successors;
    TextList array_successors;
    const Consumption *consumption; /* or NULL */
} JobDetail;

typedef struct {
    JobDetail *val;
    guint len;
    bool only_reasons; /* no job was named */
    bool no_binding;
    const Config *config; /* these two only for XML and JSON */
    const ComplexSet *complexes;
} DetailList;

void details_print_text(const DetailList *jobs);
void details_print_xml(const DetailList *jobs);
void details_print_json(const DetailList *jobs);

/* Describes what a job asks for, before the qmaster has it (-verify). */
void job_detail_print_draft(const JobDetail *job);
