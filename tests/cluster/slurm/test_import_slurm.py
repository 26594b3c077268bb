"""Moving from a real Slurm to Rota."""


def test_rota_shows_the_imported_configuration_as_slurm_does(admin, rota_program):
    admin.write("show", "sinfo -h -N -o '%N %P %c %m %l'")
    admin.out(f"{rota_program} import slurm >site.xml")
    moved = admin.out(f"{rota_program} sandbox --hosts 1 --slots 1 -- bash -ec 'rota config check site.xml; "
                      "rota config apply site.xml >&2; bash show'")
    assert moved == admin.out("bash show")
