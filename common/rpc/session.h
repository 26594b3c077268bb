/* session.h - proves who is at each end of a connection, and keys it.
 *
 * The caller sends a MUNGE credential that holds a fresh X25519 public key. The server answers with
 * one that holds its own fresh key and the caller's, and that only the caller's user can read. A
 * credential is of no use without the secret key, so lifting or replaying it gains nothing. Each
 * later record is sealed with ChaCha20-Poly1305 under its direction's key and a counter, together
 * with its RPC header.
 *
 * The credentials also hold the versions of the protocol that each end speaks, so no one on the
 * path can talk them down to an older one.
 *
 * The three handshake steps block on munged. A session may move between threads.
 */
#pragma once

#include "common/site.h"
#include "common/wire.h"

typedef struct {
    uid_t uid;
    gid_t gid;
} Identity;

typedef struct Session Session;

Session *session_new(const Site *site);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* The caller's first step. */
bool session_greet(Session *session, Credential *greeting, GError **error);

/* The server's only step. */
bool session_welcome(Session *session, const Credential *greeting, Credential *welcome,
                     GError **error);

/* The caller's last step. Fails with ROTA_ERROR_DENIED unless the site trusts the server's user,
 * and as session_check_format() does. */
bool session_confirm(Session *session, const Credential *welcome, GError **error);

const Identity *session_peer(const Session *session);

/* The WIRE_FORMAT of the older end. */
uint32_t session_format(const Session *session);

/* Fails, naming both versions, unless the newer end still speaks that. The server opens the session
 * all the same, so that it can say so. */
bool session_check_format(const Session *session, GError **error);

/* Appends the sealed body to a record, as an XDR opaque. All that the record holds from
 * `header_start` on is authenticated with it. */
void session_seal(Session *session, GByteArray *record, size_t header_start, GBytes *body);

/* Opens, in place, the opaque that follows `header_size` bytes of a record. Fails if it was
 * changed, repeated or reordered. */
bool session_open(Session *session, uint8_t *record, size_t record_size, size_t header_size,
                  const uint8_t **body, size_t *body_size);
