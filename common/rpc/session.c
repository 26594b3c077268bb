#include "common/rpc/session.h"

#include <munge.h>
#include <signal.h>
#include <sodium.h>
#include <string.h>

enum { TAG_SIZE = crypto_aead_chacha20poly1305_ietf_ABYTES, LENGTH_SIZE = sizeof(uint32_t) };

/* The versions of the protocol that one end speaks. They are big-endian in a claim. */
typedef struct {
    uint32_t oldest;
    uint32_t newest;
} Formats;

/* What a credential holds. The label keeps one step's credential from passing for the other's. */
typedef struct {
    char label[16];
    uint8_t caller_key[crypto_kx_PUBLICKEYBYTES];
    union {
        Formats caller_formats;
        uint8_t server_key[crypto_kx_PUBLICKEYBYTES];
    };
    Formats server_formats; /* only for a caller that gave its own */
} Claim;

/* Version 2 names no version, and takes a claim of just this size. */
enum { UNNAMED_FORMAT = 2, SHORT_CLAIM_SIZE = offsetof(Claim, server_formats) };

static const Claim greeting_claim = {.label = "rota greeting 1"};
static const Claim welcome_claim = {.label = "rota welcome 1"};

typedef struct {
    uint8_t key[crypto_kx_SESSIONKEYBYTES];
    uint8_t nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES];
} Direction;

struct Session {
    const Site *site;
    Identity peer;
    Formats peer_formats;
    uint8_t public_key[crypto_kx_PUBLICKEYBYTES];
    uint8_t secret_key[crypto_kx_SECRETKEYBYTES];
    Direction in;
    Direction out;
};

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(munge_ctx_t, munge_ctx_destroy, NULL)

Session *session_new(const Site *site)
{
    if (sodium_init() < 0) {
        g_error("libsodium can't start");
    }
    Session *session = g_new0(Session, 1);
    session->site = site;
    return session;
}

void session_free(Session *session)
{
    if (session) {
        sodium_memzero(session, sizeof *session);
        g_free(session);
    }
}

static munge_ctx_t open_munge(const Site *site)
{
    munge_ctx_t munge = munge_ctx_create();
    if (site->munge_socket) {
        munge_ctx_set(munge, MUNGE_OPT_SOCKET, site->munge_socket);
    }
    return munge;
}

/* libmunge's write raises SIGPIPE if munged dies in a call. A command must say so and not die, but
 * still needs the signal for its own output, and libdrmaa may not change its program's handlers. */
typedef struct {
    sigset_t pipe;
    sigset_t mask;
    bool was_pending;
} PipeGuard;

static PipeGuard pipe_guard_raise(void)
{
    PipeGuard guard = {0};
    sigemptyset(&guard.pipe);
    sigaddset(&guard.pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &guard.pipe, &guard.mask);
    sigset_t pending;
    sigpending(&pending);
    guard.was_pending = sigismember(&pending, SIGPIPE);
    return guard;
}

static void pipe_guard_drop(const PipeGuard *guard)
{
    if (!guard->was_pending) {
        sigtimedwait(&guard->pipe, NULL, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &guard->mask, NULL);
}

static bool munge_failed(munge_ctx_t munge, munge_err_t status, GError **error)
{
    const char *detail = munge_ctx_strerror(munge);
    detail = detail ? detail : munge_strerror(status);
    if (status == EMUNGE_SOCKET || status == EMUNGE_TIMEOUT) {
        return error_set(error, ROTA_ERROR_SYSTEM, "MUNGE: %s; is munged running here?", detail);
    }
    return error_set(error, ROTA_ERROR_DENIED, "MUNGE: %s", detail);
}

static bool sign(const Session *session, const Claim *claim, uid_t reader, Credential *credential,
                 GError **error)
{
    g_auto(munge_ctx_t) munge = open_munge(session->site);
    munge_ctx_set(munge, MUNGE_OPT_UID_RESTRICTION, reader);
    const int size = claim->server_formats.newest ? sizeof *claim : SHORT_CLAIM_SIZE;
    const PipeGuard guard = pipe_guard_raise();
    munge_err_t status = munge_encode(&credential->val, munge, claim, size);
    pipe_guard_drop(&guard);
    if (status != EMUNGE_SUCCESS) {
        return munge_failed(munge, status, error);
    }
    credential->len = strlen(credential->val);
    return true;
}

/* `claim` comes with the label that is expected. */
static bool verify(Session *session, const Credential *credential, Claim *claim, GError **error)
{
    g_auto(munge_ctx_t) munge = open_munge(session->site);
    g_autofree char *text = g_strndup(credential->len ? credential->val : "", credential->len);
    g_autofree void *content = NULL;
    int size = 0;
    const PipeGuard guard = pipe_guard_raise();
    munge_err_t status =
        munge_decode(text, munge, &content, &size, &session->peer.uid, &session->peer.gid);
    pipe_guard_drop(&guard);
    if (status != EMUNGE_SUCCESS) {
        return munge_failed(munge, status, error);
    }
    if (size < SHORT_CLAIM_SIZE || memcmp(content, claim->label, sizeof claim->label) != 0) {
        return error_set(error, ROTA_ERROR_DENIED, "its credential was made for another purpose");
    }
    memcpy(claim, content, MIN((size_t)size, sizeof *claim));
    return true;
}

static Formats own_formats(void)
{
    return (Formats){GUINT32_TO_BE(WIRE_OLDEST_SPOKEN), GUINT32_TO_BE(WIRE_FORMAT)};
}

static Formats read_formats(Formats claimed)
{
    return claimed.newest
               ? (Formats){GUINT32_FROM_BE(claimed.oldest), GUINT32_FROM_BE(claimed.newest)}
               : (Formats){UNNAMED_FORMAT, UNNAMED_FORMAT};
}

static bool end_handshake(Session *session, int key_status, GError **error)
{
    sodium_memzero(session->secret_key, sizeof session->secret_key);
    return key_status == 0 || error_set(error, ROTA_ERROR_DENIED, "its public key is not valid");
}

bool session_greet(Session *session, Credential *greeting, GError **error)
{
    crypto_kx_keypair(session->public_key, session->secret_key);
    Claim claim = greeting_claim;
    memcpy(claim.caller_key, session->public_key, sizeof claim.caller_key);
    claim.caller_formats = own_formats();
    return sign(session, &claim, MUNGE_UID_ANY, greeting, error);
}

bool session_welcome(Session *session, const Credential *greeting, Credential *welcome,
                     GError **error)
{
    Claim claim = greeting_claim;
    if (!verify(session, greeting, &claim, error)) {
        return false;
    }
    session->peer_formats = read_formats(claim.caller_formats);
    claim.server_formats = claim.caller_formats.newest ? own_formats() : (Formats){0};
    memcpy(claim.label, welcome_claim.label, sizeof claim.label);
    crypto_kx_keypair(claim.server_key, session->secret_key);
    int status = crypto_kx_server_session_keys(session->in.key, session->out.key, claim.server_key,
                                               session->secret_key, claim.caller_key);
    /* Only the signer may read it, or one who signed another's key would own that user's jobs. */
    return end_handshake(session, status, error) &&
           sign(session, &claim, session->peer.uid, welcome, error);
}

bool session_confirm(Session *session, const Credential *welcome, GError **error)
{
    Claim claim = welcome_claim;
    if (!verify(session, welcome, &claim, error)) {
        return false;
    }
    if (memcmp(claim.caller_key, session->public_key, sizeof claim.caller_key) != 0) {
        return error_set(error, ROTA_ERROR_DENIED,
                         "its credential was made for another connection");
    }
    if (!site_trusts_qmaster(session->site, session->peer.uid)) {
        return error_set(error, ROTA_ERROR_DENIED,
                         "it runs as uid %u, but a qmaster must run as root or as the service "
                         "user, %s",
                         session->peer.uid, session->site->service_user);
    }
    int status = crypto_kx_client_session_keys(session->in.key, session->out.key, claim.caller_key,
                                               session->secret_key, claim.server_key);
    session->peer_formats = read_formats(claim.server_formats);
    return end_handshake(session, status, error) && session_check_format(session, error);
}

uint32_t session_format(const Session *session)
{
    return MIN(session->peer_formats.newest, WIRE_FORMAT);
}

bool session_check_format(const Session *session, GError **error)
{
    const uint32_t needed = MAX(session->peer_formats.oldest, WIRE_OLDEST_SPOKEN);
    return session_format(session) >= needed ||
           error_set(error, ROTA_ERROR_SYSTEM,
                     "the two ends speak versions %u and %u of Rota's protocol, which are too far "
                     "apart; upgrade the older to a release of version %u or later",
                     session_format(session), MAX(session->peer_formats.newest, WIRE_FORMAT),
                     needed);
}

const Identity *session_peer(const Session *session)
{
    return &session->peer;
}

/* A body is XDR, so its size is a multiple of four, and with the tag the opaque needs no padding.
 */
void session_seal(Session *session, GByteArray *record, size_t header_start, GBytes *body)
{
    gsize size = 0;
    const uint8_t *plain = g_bytes_get_data(body, &size);
    uint32_t sealed_size = size + TAG_SIZE;
    wire_append(record, WIRE(uint32_t), &sealed_size);

    size_t start = record->len;
    g_byte_array_set_size(record, start + sealed_size);
    crypto_aead_chacha20poly1305_ietf_encrypt(record->data + start, NULL, plain, size,
                                              record->data + header_start, start - header_start,
                                              NULL, session->out.nonce, session->out.key);
    sodium_increment(session->out.nonce, sizeof session->out.nonce);
}

bool session_open(Session *session, uint8_t *record, size_t record_size, size_t header_size,
                  const uint8_t **body, size_t *body_size)
{
    size_t start = header_size + LENGTH_SIZE;
    if (record_size < start + TAG_SIZE ||
        crypto_aead_chacha20poly1305_ietf_decrypt(record + start, NULL, NULL, record + start,
                                                  record_size - start, record, start,
                                                  session->in.nonce, session->in.key) != 0) {
        return false;
    }
    sodium_increment(session->in.nonce, sizeof session->in.nonce);
    *body = record + start;
    *body_size = record_size - start - TAG_SIZE;
    return true;
}
