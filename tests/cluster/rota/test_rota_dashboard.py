"""The dashboard, in headless Chromium. All is done by keyboard, but in the one case for the mouse."""

import json
import re

import pytest
from browser import Browser
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from web import Web, token_of

LOGS = ["browser", "performance"]
HOSTILE = "<img src=x onerror=document.title='taken'><b>&amp;\"'"
OWNERS = """
<userset name="lab1" members="@lab1"/><hostgroup name="lab1-nodes" hosts="node[1-2]" owner="lab1"/>
<userset name="lab2" members="@lab2"/><hostgroup name="lab2-nodes" hosts="node3" owner="lab2"/>
<class name="guest" default="true"/>
<project name="science" shares="3"/><project name="genome" parent="science"/><project name="arts" shares="1"/>
"""


@pytest.fixture(scope="module")
def web(sandbox):
    """On a cluster of its own, as the history and the shares show what other files have run."""
    with sandbox(""), Web() as served:
        yield served


@pytest.fixture(scope="module")
def browser():
    with Browser(logs=LOGS, width=1200, height=600) as opened:
        # With no periodic refresh, whatever a page learns by itself has come as an event.
        opened.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": "setInterval = () => 0"})
        opened.driver.get("about:blank")
        for log in LOGS:
            opened.driver.get_log(log)  # of the page that Chromium starts with
        yield opened


class Visit:
    """A case ends with no error on the console but those it expects, and no request to another origin."""

    def __init__(self, browser, url):
        self.browser, self.url, self.expected = browser, url, "^$"

    def __call__(self, shell, key="1"):
        self.token = token_of(shell)
        self.browser.driver.get(f"{self.url}/#token={self.token}")
        self.browser.see("#link.live")
        self.browser.see(".tile")
        self.browser.press(key)
        return self.browser

    def check(self):
        driver = self.browser.driver
        driver.execute_script("sessionStorage.clear(); localStorage.clear()")
        driver.get("about:blank")
        said = [entry["message"] for entry in driver.get_log("browser")]
        events = [json.loads(entry["message"])["message"] for entry in driver.get_log("performance")]
        asked = [each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"]
        assert [each for each in said if not re.search(self.expected, each)] == []
        assert f"{self.url}/main.js" in asked
        assert [url for url in asked if not url.startswith(f"{self.url}/") or "rota_" in url] == []


@pytest.fixture
def visit(browser, web, cluster):
    visit = Visit(browser, web.url)
    yield visit
    visit.check()


def open_job(page, job):
    page.see(f"[data-job='{job}']")
    page.tab_to("#jobs a")
    page.press(Keys.END)
    assert page.has_focus("a", job)
    page.press(Keys.ENTER)
    page.see("#panel .title")


def choose(page, group, steps):
    page.tab_to(f"[name='{group}']")
    page.press(*[Keys.RIGHT] * steps)


def test_a_job_from_curl_appears_and_is_cancelled_in_the_browser(visit, web, cluster, sh):
    page = visit(sh, "2")
    page.see(".empty", "No jobs")
    sh.write("job.sh", "#!/bin/bash\n#SBATCH -J from-curl -t 10 --mem=200M\nsleep 600\n")
    job = str(json.loads(sh.out(f"curl -sS --fail-with-body --noproxy '*' -H 'Authorization: Bearer {visit.token}' "
                                f"-H 'Content-Type: text/plain' --data-binary @job.sh {web.url}/api/v1/jobs"))["id"])
    assert "from-curl" in page.see(f"[data-job='{job}']", "running")
    open_job(page, job)
    assert re.search(r"Time\d+ s of 10 min", page.see("#use"))

    page.push("Cancel…")
    page.see("dialog[open]", f"Cancel job {job}?")
    page.press(Keys.ESCAPE)
    page.miss("dialog[open]")
    assert page.has_focus("button", "Cancel…") and cluster.states()[job] == {"r"}
    page.push("Cancel…")
    page.push("Cancel job")
    page.see("#panel .badge", "cancelled")
    page.miss(f"[data-job='{job}']")
    assert job not in cluster.states()
    assert re.search(r"CPU\d+% of 1 slot.*Peak memory[\d.]+ \w+ of 200 MiB", page.see("#use"))
    assert page.has_focus("#panel")

    page.tab_to("select")
    page.press(Keys.END)
    page.see(f"[data-job='{job}']", "cancelled")


def test_an_array_shows_its_progress_and_why_it_waits_and_is_held_and_released(visit, cluster, sh):
    job = cluster.sbatch(sh, "--array=1-6%1", "case $SLURM_ARRAY_TASK_ID in 1|2) ;; 3) exit 1;; *) sleep 600;; esac")
    page = visit(sh, "2")
    open_job(page, job)
    page.see("#tasks", "2 succeeded1 failed1 running2 waiting")
    page.see(f"[data-job='{job}']", "3 of 6 ended")

    page.push("Hold")
    page.see("#panel button", "Release")
    assert "hqw" in cluster.states()[job]
    page.see("#why span", re.search(r"Why: +(.*)", sh.out(f"rota why {job}"))[1])
    page.press(Keys.ENTER)  # the focus has outlasted the refreshes
    page.see("#panel button", "Hold")
    assert cluster.states()[job] == {"r", "qw"}
    page.press(Keys.ESCAPE)
    page.miss("#panel")
    assert page.has_focus("a", job)


def test_an_admin_drains_and_resumes_a_host(visit, admin):
    page = visit(admin)
    page.tab_to("[data-host=node1]")
    page.press(Keys.END, Keys.LEFT, Keys.ENTER)
    page.see("#panel h2", "node2")
    page.push("Drain…")
    page.press("fan 2 rattles", Keys.ENTER)
    page.see(".drained[data-host=node2]")
    assert admin.out("sinfo -h -N -n node2 -o '%T %E'") == "drained fan 2 rattles\n"
    page.push("Resume")
    page.miss(".host.drained")
    assert admin.out("sinfo -h -N -n node2 -o %T") == "idle\n"


def test_a_plain_user_has_no_controls_of_hosts_or_of_others_jobs(visit, cluster, sh, admin, login):
    job = cluster.sbatch(login("user3"), "--hold", "true")
    page = visit(sh)
    admin.out("scontrol update nodename=node1 state=drain reason=repairs")
    page.see(".drained[data-host=node1]")
    page.tab_to(".host")
    page.press(Keys.ENTER)
    page.see("#panel .reason", "repairs")
    assert page.texts("#panel button") == ["×"]
    admin.out("scontrol update nodename=node1 state=resume")

    page.press("2")
    page.see(".empty", "No jobs")
    choose(page, "Whose jobs", 1)
    open_job(page, job)
    assert page.texts("#panel button") == ["×"]


def test_hostile_words_stay_text(visit, cluster, sh, admin):
    env = {"WORDS": HOSTILE}
    job = sh.out('sbatch --parsable --hold -J "$WORDS" --comment="$WORDS" --wrap=true', env=env).strip()
    admin.out('scontrol update nodename=node3 state=drain reason="$WORDS"', env=env)
    page = visit(sh)
    reasons = page.texts(".troubles .clip")
    admin.out("scontrol update nodename=node3 state=resume")
    assert reasons == [HOSTILE]
    page.press("2")
    open_job(page, job)
    page.push("Cancel…")
    assert page.texts("bdi") == [HOSTILE] * 3 and HOSTILE in page.texts("dd")
    assert page.texts("main img, dialog img") == [] and page.driver.title == "Jobs · Rota"


def test_jobs_are_paged_and_found_and_refusals_are_told(visit, cluster, sh, admin):
    jobs = sh.out("for n in {1..52}; do sbatch --parsable --hold -J part$n --wrap=true; done").split()
    page = visit(sh, "2")
    page.see("#jobs")
    assert page.texts("#jobs a") == jobs[:50]
    page.push("Next")
    page.miss(f"[data-job='{jobs[0]}']")
    assert page.texts("#jobs a") == jobs[50:]
    page.press("/", "rt5")
    page.until(lambda: page.texts("#jobs .name") == ["part5", "part50", "part51", "part52"], "jobs of that name")
    sh.out(f"scontrol update job={jobs[0]} name='rt5(a|b)[&'")
    page.press("(a|b)[&")
    page.until(lambda: page.texts("#jobs .name") == ["rt5(a|b)[&"], "the job with brackets in its name")
    page.press(*[Keys.BACKSPACE] * len("(a|b)[&"))
    page.until(lambda: page.texts("#jobs .name")[-1:] == ["part52"], "the wider search")

    visit.expected = "status of 40[34]"
    admin.out(f"qhold -h o {jobs[51]}")
    open_job(page, jobs[51])
    page.push("Release")
    assert "held by an admin" in page.see("#note .alert")
    page.press("/", *[Keys.BACKSPACE] * 3, "999999", Keys.ENTER)
    page.see("#panel .empty", "999999")


def test_owners_classes_and_shares_show_what_runs(visit, cluster, sh):
    cluster.apply(OWNERS)
    for options in "-w node1 -c4", "-w node3 -c1":
        cluster.await_lines(sh, cluster.sbatch(sh, f"-A genome {options}", "echo; sleep 600"))
    page = visit(sh)
    page.see(".tile", "5 of 12")
    assert page.texts(".owner") == ["lab12 hosts · 50%", "lab21 host · 25%"]
    assert page.texts(".heat5.host") == ["node1"] and page.texts(".heat1.host") == ["node3"]
    choose(page, "Colour by", 3)
    assert [page.texts(f".host.{state}") for state in ("full", "idle", "mixed")] == [["node1"], ["node2"], ["node3"]]
    page.press(Keys.RIGHT)
    assert page.texts(".hue1 .host") == ["node3"]
    page.tab_to(".host")
    page.press(Keys.DOWN)
    assert page.has_focus("[data-host=node3]")
    page.tab_to(".chart")
    assert "guest" in page.see(".pointer")

    page.press("3")
    # Hosts, slots, a picture, used, lent, borrowed.
    page.see("[data-owner=lab2]")
    assert page.texts("section:first-child td") == ["2", "8", "", "4", "0", "1", "1", "4", "", "0", "1", "0"]

    page.press("4")
    rows = [page.see("#shares tr", name) for name in ("science", "arts")]
    science, arts = (float(re.match(r"(?:science3|arts1)([\d.]+)%", row)[1]) for row in rows)
    assert science == pytest.approx(3 * arts, abs=0.2) and arts > 0
    assert page.texts("#shares th")[-3:] == ["science", "genome", "user1"]
    page.push("science")
    assert "genome" not in page.texts("#shares th")


def test_an_admin_clears_a_protected_group_with_the_mouse(visit, cluster, sh, admin):
    cluster.apply('<host name="node9" slots="8" memory="8G"/><hostgroup name="cloud" dynamic="node9" max-failures="1" '
                  'resume-program="/bin/false" suspend-program="/bin/true"/>'
                  '<queue name="cloud.q" hosts="@cloud"/>')
    page = visit(admin)
    job = cluster.sbatch(sh, "-p cloud.q", "true")
    assert "node9" in page.see(".protected", "Group cloud starts no more hosts")
    sh.out(f"scancel {job}")
    page.driver.find_element(By.CSS_SELECTOR, ".protected button").click()
    page.miss(".protected")
    page.driver.find_element(By.CSS_SELECTOR, "[data-host=node9]").click()
    page.see("#panel", "on demand")


def test_a_token_signs_in_until_it_is_revoked(visit, browser, web, sh):
    visit.expected = "status of 401"
    token = token_of(sh)
    browser.driver.get(web.url)
    browser.see("#token")
    browser.press("wröng", Keys.ENTER)
    browser.see(".alert", "no token of Rota's")
    browser.press(*[Keys.BACKSPACE] * 5, token, Keys.ENTER)
    browser.see("#me", "user1")
    browser.driver.refresh()
    browser.see("#link.live")
    sh.out(f"rota token revoke {token}")
    assert "token" in browser.see(".door .alert")
    assert browser.run("return sessionStorage.length") == 0


def test_the_page_says_that_it_is_cut_off_and_catches_up(visit, cluster, sh):
    visit.expected = "net::ERR_|status of 50"
    with Web() as first:
        visit.url = first.url
        page = visit(sh)
        assert "rota_" not in page.driver.current_url
    page.see("#link", "Connecting")
    page.press("2")
    page.see("#fault", "rota web does not answer")
    job = cluster.sbatch(sh, "--hold", "true")
    with Web(port=first.port):
        page.see(f"[data-job='{job}']", "held")
        page.see("#link.live")
        page.miss("#fault")
        page.push("Sign out")
        page.see("#token")
