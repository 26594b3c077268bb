"""Stand-ins for what a Grid Engine cluster leaves behind: its qconf's answers, and accounting lines."""

import shlex

ANSWERS = {
    "-help": "SGE 8.1.9\nusage: qconf [options]",
    "-sc": """#name shortcut type relop requestable consumable default urgency
h_vmem h_vmem MEMORY <= YES YES 0 0
matlab ml INT <= YES JOB 0 0
slots s INT <= YES YES 1 1000""",
    "-se global": "hostname global\ncomplex_values ml=7\nuser_lists NONE\nxuser_lists NONE\nprojects NONE",
    "-sel": "old1\nold2",
    "-se old1": "hostname old1\nload_scaling np_load_avg=2\nload_values arch=lx-amd64\ncomplex_values h_vmem=64G",
    "-se old2": "hostname old2\ncomplex_values NONE",
    "-shgrpl": "@old",
    "-shgrp @old": "group_name @old\nhostlist old1 \\\n   old2",
    "-sul": "lab",
    "-su lab": "name lab\ntype ACL\nentries ada,@staff",
    "-sprjl": "genome",
    "-sprj genome": "name genome\noticket 5\nacl lab",
    "-suserl": "ada",
    "-suser ada": "name ada\ndefault_project genome",
    "-scall": "nights",
    "-scal nights": "calendar_name nights\nyear NONE\nweek mon-fri=8-18",
    "-spl": "dc",
    "-sp dc": "pe_name dc\nslots 100\nallocation_rule $fill_up",
    "-sql": "old.q",
    "-sq old.q": """qname old.q
hostlist @old
pe_list dc
slots 8,[old2=4]
user_lists lab
ckpt_list blcr
calendar nights
h_rt 24:00:00""",
    "-sconfl": "old1",
    "-sconf old1": "#old1:\nprolog /opt/prolog",
    "-sconf global": "#global:\nmax_u_jobs 500\ngid_range 20000-20100",
    "-ssconf": "maxujobs 50\nhalftime 24",
    "-sm": "root\nada",
    "-sh": "head",
    "-ss": "head\nlogin",
    "-sckptl": "blcr",
    "-srqsl": "fair",
    "-srqs fair": "{\n name fair\n enabled TRUE\n limit users {*} to ml=2\n}",
    "-sstree": "id=0\nname=Root\ntype=0\nshares=1\nchildnodes=1\nid=1\nname=genome\ntype=1\nshares=40\nchildnodes=NONE",
}


def write_qconf(shell, answers=None, dress=lambda text: text + "\n"):
    """Writes old/qconf, and returns the variables that put it on PATH, after Rota's."""
    cases = [f"'{question}') printf %s {shlex.quote(dress(text))};;"
             for question, text in {**ANSWERS, **(answers or {})}.items()]
    (shell.cwd / "old").mkdir(exist_ok=True)
    shell.write("old/qconf", "\n".join(
        ['#!/bin/sh\ncase "$*" in', *cases, "*) echo no such thing defined >&2; exit 1;;\nesac\n"]))
    return {"PATH": shell.out("echo $PATH").strip() + f":{shell.cwd}/old"}


def line(job, end=1600003600, owner="ada", name="align", slots=8, task=0, failed=0, status=0, step="NONE",
         project="NONE"):
    """A run of one hour."""
    times = [end - 3700, end - 3600, end]
    fields = ["old.q", "old1", "staff", owner, name, job, "sge", 0, *times, failed, status, 3600, "100.5", "2.25",
              "2048.0", *[0] * 14, project, "defaultdepartment", "dc", slots, task, "102.75", "1.5", "0.25",
              f"-l h_rt=7200,h_vmem=2G -pe dc {slots}", "0.0", step, "1073741824.0", 0, 0]
    return ":".join(map(str, fields)) + "\n"
