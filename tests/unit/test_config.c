#include "common/config_object.h"
#include "qmaster/config/edit.h"
#include "qmaster/config/vocabulary.h"
#include "tests/unit/site.h"
#include "tests/unit/unit.h"

static const char *const mistakes[][2] = {
    {"gadget name=x", "site:1: gadget x: unknown element"},
    {"pe allocation=1", "\"name\" is needed"},
    {"pe name=a/b allocation=1", "bad name \"a/b\""},
    {"pe name=p allocation=0", "bad allocation \"0\""},
    {"pe name=p allocation=1 +gpu=1", "can't hold a <resource>"},
    {"pe name=p allocation=1 users=nobody", "no userset \"nobody\""},
    {"pe name=p allocation=1 control-slaves=maybe", "the choices are false, true"},
    {"complex name=x type=int relop=ge consumable=slot", "needs relop=\"le\""},
    {"complex name=x type=int relop=excl consumable=slot", "needs type=\"bool\""},
    {"complex name=x type=int consumable=slot default=many", "bad default"},
    {"complex name=x type=int default=3", "can have a default"},
    {"complex name=x type=int shortcut=h", "already stands for the complex hostname"},
    {"complex name=h_rt type=int", "built in"},
    {"host name=n1\nhost name=N1", "site:2: host N1: it is defined twice, first at site:1"},
    {"host name=n1 +slots=-1", "negative"},
    {"host name=n1 +arch=a +a=b", "offered twice"},
    {"host name=n1 +h_rt=60", "limit of a queue"},
    {"host name=n[1-99999]", "limit"},
    {"hostgroup name=a hosts=@b\nhostgroup name=b hosts=@a", "holds itself"},
    {"hostgroup name=a hosts=n1", "no host \"n1\""},
    {"queue name=q shell=bash", "starts with /"},
    {"queue name=q max-runtime=0", "above 0"},
    {"queue name=q calendar=c", "no calendar \"c\""},
    {"queue name=q prolog=setup.sh", "write /PATH or USER@/PATH"},
    {"queue name=q nice=21", "from -20 to 20"},
    {"queue name=q load-thresholds=load_avg=high", "bad threshold \"load_avg=high\""},
    {"queue name=q subordinates=q", "no other queue"},
    {"queue name=a\nqueue name=q subordinates=a=0", "bad subordinate"},
    {"queue name=q projects=p", "no project \"p\""},
    {"queue name=q\n>override slots=1", "site:2: queue q: an <override> needs hosts"},
    {"queue name=q\n>override hosts=n1 slots=1", "site:2: queue q: there is no host"},
    {"host name=n1\nqueue name=q hosts=n1\n>override hosts=n1 pes=p", "site:3: queue q: there"},
    {"complex name=g type=rsmap", "must be consumable"},
    {"complex name=g type=rsmap consumable=host\nhost name=n +g=2(a)", "2(a)"},
    {"calendar name=c week=mon-fry", "bad entry \"mon-fry\""},
    {"calendar name=c week=8-8", "bad entry"},
    {"calendar name=c year=30.2.2027", "bad entry"},
    {"calendar name=c year=2.1.2027-31.12.2026", "bad entry"},
    {"quota name=r\n>limit users={* to=slots=1", "site:2: quota r: bad filter"},
    {"quota name=r\n>limit to=nonesuch=1", "unknown resource"},
    {"quota name=r\n>limit to=slots=$num_proc", "hosts in braces"},
    {"quota name=r\n>limit hosts={*} to=slots=$nonesuch", "nonesuch"},
    {"project name=a parent=b\nproject name=b parent=a", "its own ancestor"},
    {"project name=a parent=b", "no project \"b\""},
    {"project name=a\n>member name=u\n>member name=u", "site:3: project a: u is a member twice"},
    {"user name=u classes=c", "no class \"c\""},
    {"class name=c user-limits=slots=many", "bad limit \"slots=many\""},
    {"settings load-interval=41", "at most 00:00:40"},
    {"class name=c hosts=own,theirs", "the choices are own, contributed, campus"},
};

START_TEST(a_mistake_is_named)
{
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(site_compile(mistakes[_i][0], &error));
    assert_contains(error->message, mistakes[_i][1]);
}
END_TEST

/* Returns how many objects it changed. */
static guint apply(ConfigObjectList *stored, const char *text, bool prune)
{
    g_auto(ConfigEdit) edit = {.prune = prune};
    site_parse(text, &edit.objects);
    g_auto(ConfigObjectList) before = *stored;
    *stored = (ConfigObjectList){0};
    ck_assert(config_edit(&before, &edit, stored, NULL));
    config_forget_origins(stored);
    g_auto(ConfigChangeList) changes = {0};
    config_compare(&before, stored, &changes);
    return changes.len;
}

START_TEST(another_spelling_is_no_change)
{
    g_auto(ConfigObjectList) stored = {0};
    ck_assert_uint_eq(apply(&stored, "queue name=q max-runtime=3600\nhost name=n memory=1G", false),
                      2);
    ck_assert_uint_eq(apply(&stored,
                            "host memory=1024M name=n\nglobal\ncomplex name=h_rt type=TIME\n"
                            "queue name=q max-runtime=1:0:0 default=False shell=/bin/bash",
                            true),
                      0);
}
END_TEST

/* In each, a default or a meaning depends on a value. */
static const char *const sites_to_pad[] = {
    "complex name=x type=int",
    "complex name=x type=string",
    "complex name=x type=bool consumable=host",
    "complex name=slots urgency=5",
    "host name=n\nqueue name=q hosts=n max-runtime=60\n>override hosts=n max-runtime=NONE",
};

static void pad(AttributeList *attributes)
{
    WIRE_EACH (attribute, attributes) {
        g_autofree char *padded = g_strdup_printf(" %s\n", attribute->value);
        attributes_set(attributes, attribute->name, padded);
    }
}

START_TEST(space_around_a_value_changes_nothing)
{
    g_auto(ConfigObjectList) clean = {0};
    g_auto(ConfigObjectList) padded = {0};
    site_parse(sites_to_pad[_i], &clean);
    site_parse(sites_to_pad[_i], &padded);
    for (guint i = 0; i < clean.len; i++) {
        pad(&padded.val[i].attributes);
        WIRE_EACH (child, &padded.val[i].children) {
            pad(&child->attributes);
        }
        ck_assert(vocabulary_complete(&clean.val[i], NULL));
        ck_assert(vocabulary_complete(&padded.val[i], NULL));
    }
    ck_assert(wire_equal(WIRE(ConfigObjectList), &clean, &padded));
}
END_TEST

static const struct {
    const char *edit;
    const char *order;
} class_edits[] = {
    {"class name=a priority=1", "cab"},
    {"class name=b\nclass name=a\nclass name=c", "bac"},
    {"class name=d\nhost name=n", "cabd"},
};

START_TEST(classes_keep_their_order_unless_a_file_gives_another)
{
    g_auto(ConfigObjectList) stored = {0};
    apply(&stored, "class name=c\nclass name=a\nclass name=b", false);
    ck_assert_uint_gt(apply(&stored, class_edits[_i].edit, false), 0);
    g_autoptr(GString) order = g_string_new(NULL);
    WIRE_EACH (object, &stored) {
        g_string_append(order,
                        g_str_equal(object->kind, "class") ? config_object_name(object) : "");
    }
    ck_assert_str_eq(order->str, class_edits[_i].order);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    unit_add_table(tests, a_mistake_is_named, mistakes);
    tcase_add_test(tests, another_spelling_is_no_change);
    unit_add_table(tests, space_around_a_value_changes_nothing, sites_to_pad);
    unit_add_table(tests, classes_keep_their_order_unless_a_file_gives_another, class_edits);
}
