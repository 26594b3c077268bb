localrules: total

rule total:
    input: expand("part.{part}", part=range(4))
    output: "total"
    shell: "awk '{{ sum += $1 }} END {{ print sum }}' {input} >{output}"

rule part:
    output: "part.{part}"
    resources: mem_mb=500, runtime=10
    shell: "python3 work.py {wildcards.part} >{output}"

rule fail:
    output: "never"
    resources: mem_mb=500, runtime=10
    shell: "touch tried; exit 7"

rule linger:
    output: "late"
    resources: mem_mb=500, runtime=10
    shell: "touch lingering; sleep 300"
