"""Moving from a real Grid Engine to Rota."""


def test_rota_shows_the_imported_configuration_as_grid_engine_does(admin, grid, rota_program):
    admin.write("project", "name moved\noticket 0\nfshare 0\nacl NONE\nxacl NONE\n")
    admin.write("quota", "{\nname moved\ndescription NONE\nenabled TRUE\nlimit users {*} to slots=99\n}\n")
    admin.write("tree", "id=0\nname=Root\ntype=0\nshares=1\nchildnodes=1\n"
                        "id=1\nname=moved\ntype=1\nshares=40\nchildnodes=NONE\n")
    admin.write("show", "for what in '-sq all.q' '-sp mpi' '-sp smp' '-shgrp @allhosts' '-su moved' '-sprj moved' "
                        "-srqs -sst -sel -ssconf; do SGE_SINGLE_LINE=1 qconf $what; done")
    try:
        admin.out("qconf -Aprj project && qconf -Arqs quota && qconf -Astree tree && qconf -au user1 moved")
        real = admin.out("bash show")
        losses = admin.out(f"PATH={rota_program.parent}:$PATH rota import gridengine 2>&1 >site.xml")
    finally:
        admin.run("qconf -dstree; qconf -drqs moved; qconf -dprj moved; qconf -dul moved")
    assert "left out" not in losses
    moved = admin.out(f"{rota_program} sandbox -- bash -ec 'rota config check site.xml; "
                      "rota config apply site.xml >&2; bash show'")
    assert [row.split() for row in moved.splitlines()] == [row.split() for row in real.splitlines()]


def test_rota_shows_an_imported_job_as_grid_engine_does(admin, grid, rota_program):
    job = grid.submit("-pe smp 2 -l h_rt=100", "exit 3")
    admin.until(lambda: admin.run(f"qacct -j {job}").returncode == 0, "the job's record")
    real = grid.listing(admin.out(f"qacct -j {job}"))
    path = "$SGE_ROOT/default/common/accounting"
    script = f"rota import accounting $0 >&2; qacct -j {job}"
    moved = grid.listing(admin.out(f"{rota_program} sandbox -- bash -ec '{script}' {path}"))
    # Rota's qacct has its own units for sizes, and estimates those that a short job's record lacks.
    alike = real.keys() - {"mem", "iow", "io", "maxvmem", "ru_maxrss"}
    assert {key: moved[key] for key in alike} == {key: real[key] for key in alike}
