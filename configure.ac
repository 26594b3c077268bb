AC_INIT([Rota], [0.1.0], [], [rota])
AC_CONFIG_SRCDIR([common/protocol.x])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
AC_PATH_PROG([RPCGEN], [rpcgen])
AS_IF([test -z "$RPCGEN"], [AC_MSG_ERROR([rpcgen is missing; install rpcsvc-proto])])

PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.74])
PKG_CHECK_MODULES([TIRPC], [libtirpc])
PKG_CHECK_MODULES([MUNGE], [munge])
PKG_CHECK_MODULES([SODIUM], [libsodium])
PKG_CHECK_MODULES([UV], [libuv])
PKG_CHECK_MODULES([HWLOC], [hwloc >= 2])
PKG_CHECK_MODULES([PMIX], [pmix >= 4.2])
PKG_CHECK_MODULES([XML], [libxml-2.0])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([NCURSES], [ncursesw])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([LZ4], [liblz4])
PKG_CHECK_MODULES([RAFT], [raft])
PKG_CHECK_MODULES([HTTP], [libmicrohttpd >= 0.9.75])
PKG_CHECK_MODULES([CHECK], [check])
AC_CHECK_LIB([db], [db_env_create], [AC_SUBST([DB_LIBS], [-ldb])],
    [AC_MSG_ERROR([Berkeley DB is missing; install libdb5.3-dev])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
    [CHECKING="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"],
    [CHECKING="-fstack-protector-strong -fstack-clash-protection -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2"])
AC_SUBST([CHECKING])

# Only libtirpc's XDR routines are used, and its shared form would load six Kerberos libraries into
# every command. But ASan defines their names itself, and then looks for them in a shared library.
AS_IF([test "$enable_sanitizers" = yes],
    [XDR_LIBS="-Wl,--push-state,--no-as-needed $TIRPC_LIBS -Wl,--pop-state"],
    [XDR_LIBS=-l:libtirpc.a])
AC_SUBST([XDR_LIBS])

# A command spends longer loading these four than on its own work, so it carries what it uses of
# them. The C library stays shared, as NSS needs that.
AC_ARG_ENABLE([embedding], [AS_HELP_STRING([--disable-embedding],
    [link the commands with the shared GLib, libsodium, libmunge and Jansson])])
AS_IF([test "$enable_embedding" = no || test "$enable_sanitizers" = yes],
    [EMBEDDED_LIBS="$MUNGE_LIBS $SODIUM_LIBS $GLIB_LIBS"],
    [EMBEDDED_LIBS="-Wl,--push-state,-Bstatic $MUNGE_LIBS $SODIUM_LIBS $GLIB_LIBS -lpcre2-8 -Wl,--pop-state -lm"
     JANSSON_LIBS="-Wl,--push-state,-Bstatic $JANSSON_LIBS -Wl,--pop-state"])
AC_SUBST([EMBEDDED_LIBS])

# With a million jobs, the C library's allocator costs the qmaster a sixth more time and memory, and
# keeps what they leave. ASan brings its own.
PKG_CHECK_MODULES([JEMALLOC], [jemalloc])
AS_IF([test "$enable_sanitizers" != yes], [AC_SUBST([ALLOCATOR_LIBS], [$JEMALLOC_LIBS])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
