#include "qmaster/figures/notices.h"

#include "common/pattern.h"
#include "common/ranges.h"
#include "common/units.h"
#include "qmaster/figures/tallies.h"

enum { KEPT = 32768, LOOKED_AT_FOR_A_PAGE = 4096 };

/* Numbers start at the time in microseconds, so none is that of an earlier qmaster. */
struct Notices {
    uint64_t before_first;
    uint64_t last;
    uint64_t told;
    Notice ring[KEPT]; /* with interned strings */
};

Notices *notices_new(int64_t now_ms)
{
    Notices *notices = g_malloc(sizeof *notices);
    notices->before_first = notices->last = notices->told = (uint64_t)now_ms * 1000;
    return notices;
}

void notices_free(Notices *notices)
{
    g_free(notices);
}

void notices_add(Qmaster *qmaster, Notice notice)
{
    Notices *notices = qmaster->notices;
    notice.number = ++notices->last;
    notice.time_ms = units_now_ms();
    notice.user = (char *)g_intern_string(notice.user);
    notice.host = (char *)g_intern_string(notice.host);
    notices->ring[notice.number % KEPT] = notice;
    notices->before_first += notices->last - notices->before_first > KEPT;
    tallies_note(qmaster->tallies, &notice);
}

void notices_add_host(Qmaster *qmaster, const Node *node)
{
    notices_add(qmaster, (Notice){.kind = NOTICE_HOST, .host = node->record.name});
}

void notices_add_job(Qmaster *qmaster, NoticeKind kind, const Job *job)
{
    notices_add(qmaster,
                (Notice){.kind = kind, .job = job_id(job), .user = job_submitter(job)->owner.user});
}

void notices_add_start(Qmaster *qmaster, const Run *run)
{
    const RunRecord *record = &run->record;
    tallies_note_wait(qmaster->tallies, record->terms.class_name,
                      record->start_ms - run->job->ticket.since_ms);
    notices_add(qmaster, (Notice){.kind = NOTICE_STARTED,
                                  record->id.job,
                                  record->id.task,
                                  1,
                                  job_submitter(run->job)->owner.user,
                                  record->placement.shares.val->host});
}

void notices_add_end(Qmaster *qmaster, const JobView *view)
{
    const Outcome *outcome = &view->ending->outcome;
    notices_add(qmaster, (Notice){.kind = NOTICE_ENDED,
                                  view->job,
                                  view->tasks.val->first,
                                  ranges_count(&view->tasks),
                                  view->owner.user,
                                  view->running ? view->running->placement.shares.val->host : NULL,
                                  outcome->cause,
                                  outcome->exit_status,
                                  outcome->signal,
                                  view->ending->waits_again});
}

static void answer(Qmaster *qmaster, Call *call)
{
    const Notices *notices = qmaster->notices;
    const NoticeQuery *query = call->arguments;
    const bool is_known = query->after >= notices->before_first && query->after <= notices->last;
    NoticePage page = {.last = is_known ? query->after : notices->last,
                       .has_gap = !is_known && query->after != 0};
    for (guint i = 0; i < LOOKED_AT_FOR_A_PAGE && page.last < notices->last; i++) {
        const Notice *notice = &notices->ring[++page.last % KEPT];
        if (!notice->user || query->users.len == 0 ||
            pattern_match_list(&query->users, notice->user)) {
            *WIRE_PUSH(&page.notices) = *notice;
        }
    }
    journal_answer(qmaster->journal, call, &page);
    g_free(page.notices.val);
}

void notices_serve(Qmaster *qmaster, Call *call)
{
    if (((const NoticeQuery *)call->arguments)->after == qmaster->notices->last) {
        waits_add(qmaster->waits, (Event){EVENT_NOTICE}, call);
    } else {
        answer(qmaster, call);
    }
}

void notices_tell(Qmaster *qmaster, bool anyway)
{
    Notices *notices = qmaster->notices;
    const Event event = {EVENT_NOTICE};
    if ((anyway || notices->told != notices->last) && waits_exist(qmaster->waits, event)) {
        g_autoptr(GPtrArray) calls = waits_take_all(qmaster->waits, event);
        for (guint i = 0; i < calls->len; i++) {
            answer(qmaster, calls->pdata[i]);
        }
    }
    notices->told = notices->last;
}
