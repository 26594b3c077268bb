# One non-recursive build. Each folder's *.am adds its own targets, and programs land in bin/.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_builddir) \
    -DROTA_SYSCONFDIR='"$(sysconfdir)"' -DROTA_LOCALSTATEDIR='"$(localstatedir)"' \
    $(patsubst -I%,-isystem %,$(GLIB_CFLAGS) $(TIRPC_CFLAGS) $(MUNGE_CFLAGS) $(SODIUM_CFLAGS) \
        $(UV_CFLAGS) $(HWLOC_CFLAGS) $(PMIX_CFLAGS) $(XML_CFLAGS) $(JANSSON_CFLAGS) $(CHECK_CFLAGS) \
        $(NCURSES_CFLAGS) $(ZLIB_CFLAGS) $(LZ4_CFLAGS) $(HTTP_CFLAGS))
# The commands and libdrmaa.so share their objects, hence -fPIC.
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wvla \
    -Wredundant-decls -Wno-missing-field-initializers -fPIC -fno-semantic-interposition $(WERROR) $(CHECKING)
AM_LDFLAGS = -Wl,--as-needed,--gc-sections -Wl,-z,relro,-z,now
ARFLAGS = cr

COMMON_LIBS = libcommon.a $(XDR_LIBS) $(MUNGE_LIBS) $(SODIUM_LIBS) $(GLIB_LIBS)
COMMAND_LIBS = libcommon.a $(XDR_LIBS) $(EMBEDDED_LIBS)
CLIENT_LIBS = libclient.a $(COMMAND_LIBS)
UNIT_LIBS = libunit.a $(CHECK_LIBS)

bin_PROGRAMS =
check_PROGRAMS =
noinst_PROGRAMS =
EXTRA_PROGRAMS =
check_LIBRARIES =
noinst_LIBRARIES =
dist_man_MANS =
dist_pkgdata_DATA =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md .clang-format .clang-tidy .flake8 .ci debian scripts docs \
    tests/bench/chart tests/bench/compare tests/bench/dashboard tests/bench/failover \
    tests/bench/measure tests/bench/scale tests/cgroup2 tests/cluster tests/faults tests/install \
    tests/isolate
TESTS = $(check_PROGRAMS)

include common/common.am
include complexes/complexes.am
include pe/pe.am
include spool/spool.am
include qmaster/qmaster.am
include execd/execd.am
include clients/clients.am
include simulator/simulator.am
include system/system.am
include tests/unit/unit.am
include tests/fuzz/fuzz.am
include tests/bench/bench.am
include tests/bench/history.am
include tests/faults/faults.am
