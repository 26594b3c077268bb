#include "qmaster/server/accounts.h"

#include "common/rpc/crew.h"
#include "common/text.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>

static const int64_t fresh_us = 30 * G_TIME_SPAN_SECOND;
enum { FIRST_BUFFER = 4096, LARGEST_BUFFER = 64 << 20 };
enum { MOST_LOOKUPS = 64 }; /* so many may hang before other users wait too */

/* Both tables go by key_of(). */
struct Accounts {
    GHashTable *known;   /* Account */
    GHashTable *lookups; /* the Lookup under way, which thousands of execds may wait for */
    Crew *crew;
};

typedef struct {
    AccountFunc found;
    void *data;
} Asker;

typedef struct {
    uv_work_t work;
    Accounts *accounts;
    char *key;
    Account *account;
    LIST_OF(Asker) askers;
} Lookup;

static void account_clear(void *data)
{
    Account *account = data;
    wire_clear(WIRE(Owner), &account->owner);
    wire_clear(WIRE(TextList), &account->groups);
    g_free(account->home);
    g_free(account->address);
    g_free(account->host);
}

void account_unref(Account *account)
{
    g_rc_box_release_full(account, account_clear);
}

Accounts *accounts_new(uv_loop_t *loop)
{
    Accounts *accounts = g_new(Accounts, 1);
    accounts->known =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)account_unref);
    accounts->lookups = g_hash_table_new(g_str_hash, g_str_equal);
    accounts->crew = crew_new(loop, MOST_LOOKUPS);
    return accounts;
}

void accounts_stop(Accounts *accounts)
{
    crew_dismiss(accounts->crew);
}

void accounts_free(Accounts *accounts)
{
    g_hash_table_unref(accounts->known);
    g_hash_table_unref(accounts->lookups);
    g_free(accounts);
}

static char *name_or_number(const char *name, uint32_t id)
{
    return name ? g_strndup(name, MIN(strlen(name), MAX_NAME)) : g_strdup_printf("%u", id);
}

static char *group_name(gid_t gid)
{
    for (size_t size = FIRST_BUFFER;; size *= 4) {
        g_autofree char *buffer = g_malloc(size);
        struct group entry;
        struct group *found = NULL;
        if (getgrgid_r(gid, &entry, buffer, size, &found) != ERANGE || size >= LARGEST_BUFFER) {
            return name_or_number(found ? found->gr_name : NULL, gid);
        }
    }
}

static void add_groups(Account *account, const struct passwd *entry)
{
    int count = 0;
    g_autofree gid_t *gids = NULL;
    while (getgrouplist(entry->pw_name, entry->pw_gid, gids, &count) < 0) {
        gids = g_renew(gid_t, gids, count);
    }
    for (int i = 0; gids && i < count && account->groups.len < MAX_LIST; i++) {
        if (gids[i] != account->owner.gid) {
            *WIRE_PUSH(&account->groups) = group_name(gids[i]);
        }
    }
}

static char *host_name(const char *address)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    g_autoptr(AddressList) own = NULL;
    g_autoptr(AddressList) named = NULL;
    char name[NI_MAXHOST];
    if (getaddrinfo(address, NULL, &hints, &own) == 0 &&
        getnameinfo(own->ai_addr, own->ai_addrlen, name, sizeof name, NULL, 0, NI_NAMEREQD) == 0 &&
        getaddrinfo(name, NULL, &hints, &named) == 0) {
        for (const AddressList *next = named; next; next = next->ai_next) {
            if (next->ai_addrlen == own->ai_addrlen &&
                memcmp(next->ai_addr, own->ai_addr, own->ai_addrlen) == 0) {
                return g_strdup(name);
            }
        }
    }
    return g_strdup(address);
}

static void look_up(uv_work_t *work)
{
    Account *account = ((Lookup *)work)->account;
    account->host = account->address ? host_name(account->address) : NULL;
    char buffer[16384];
    struct passwd entry;
    struct passwd *found = NULL;
    getpwuid_r(account->owner.uid, &entry, buffer, sizeof buffer, &found);
    account->owner.user = name_or_number(found ? found->pw_name : NULL, account->owner.uid);
    account->owner.group = group_name(account->owner.gid);
    text_list_add(&account->groups, account->owner.group);
    /* One that failed is not remembered: the directory may be back in a moment. */
    if (found) {
        account->home = g_strdup(found->pw_dir);
        add_groups(account, found);
        account->looked_up_us = g_get_monotonic_time();
    }
}

static char *key_of(uid_t uid, gid_t gid, const char *address)
{
    return g_strdup_printf("%u %u %s", uid, gid, text_or(address, ""));
}

static void on_looked_up(uv_work_t *work, G_GNUC_UNUSED int status)
{
    g_autofree Lookup *lookup = (Lookup *)work;
    g_autofree char *key = lookup->key;
    Account *account = lookup->account;
    g_hash_table_remove(lookup->accounts->lookups, key);
    if (account->looked_up_us != 0) {
        g_hash_table_insert(lookup->accounts->known, g_steal_pointer(&key),
                            g_rc_box_acquire(account));
    }
    WIRE_EACH (asker, &lookup->askers) {
        asker->found(g_rc_box_acquire(account), asker->data);
    }
    g_free(lookup->askers.val);
    account_unref(account);
}

void accounts_look_up(Accounts *accounts, Identity identity, const char *address, AccountFunc found,
                      void *data)
{
    g_autofree char *key = key_of(identity.uid, identity.gid, address);
    Account *known = g_hash_table_lookup(accounts->known, key);
    if (known && g_get_monotonic_time() - known->looked_up_us < fresh_us) {
        found(g_rc_box_acquire(known), data);
        return;
    }
    Lookup *lookup = g_hash_table_lookup(accounts->lookups, key);
    if (!lookup) {
        lookup = g_new(Lookup, 1);
        *lookup = (Lookup){
            .accounts = accounts, .key = g_steal_pointer(&key), .account = g_rc_box_new0(Account)};
        lookup->account->owner = (Owner){identity.uid, identity.gid};
        lookup->account->address = g_strdup(address);
        g_hash_table_insert(accounts->lookups, lookup->key, lookup);
        crew_queue(accounts->crew, &lookup->work, look_up, on_looked_up);
    }
    *WIRE_PUSH(&lookup->askers) = (Asker){found, data};
}
