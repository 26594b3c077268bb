"""Headless Chromium, for the dashboard's tests, its benchmark and its picture."""

import os
import tempfile

from selenium import webdriver
from selenium.common.exceptions import TimeoutException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

PATIENCE = float(os.environ.get("COMPAT_PATIENCE", "40"))
FLAGS = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking",
         "--disable-component-update", "--disable-extensions", "--no-first-run", "--no-proxy-server",
         "--disable-back-forward-cache", "--disable-smooth-scrolling"]


class Browser:
    """Elements are named by CSS selectors. `logs` are those of Chromium's that driver.get_log() gives."""

    def __init__(self, logs=("browser",), width=1440, height=1000):
        self.home = tempfile.TemporaryDirectory(dir=os.environ["ISOLATE_DIR"], ignore_cleanup_errors=True)
        options = webdriver.ChromeOptions()
        for flag in [*FLAGS, f"--user-data-dir={self.home.name}/profile"]:
            options.add_argument(flag)
        # It would start with a page of its own, which takes time and fills the logs.
        options.add_experimental_option("prefs", {"session": {"restore_on_startup": 4, "startup_urls": ["data:,"]}})
        options.set_capability("goog:loggingPrefs", dict.fromkeys(logs, "ALL"))
        environment = {"PATH": os.defpath, "HOME": self.home.name}
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver", env=environment), options=options)
        self.driver.set_script_timeout(PATIENCE)
        self.resize(width, height)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.driver.quit()
        self.home.cleanup()

    def resize(self, width, height, scale=1):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False})

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector)

    def until(self, probe, what):
        try:
            return WebDriverWait(self.driver, PATIENCE, 0.05).until(lambda _: probe())
        except TimeoutException:
            raise AssertionError(f"no {what} in:\n{self.run('return document.body.innerText')}") from None

    def see(self, selector, text=""):
        """Waits for such an element that has this text, and returns all of its text."""
        return self.until(lambda: [each for each in self.texts(selector) if text in each], f"{selector} {text}")[0]

    def miss(self, selector):
        self.until(lambda: not self.texts(selector), f"end of {selector}")

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def has_focus(self, selector, text=""):
        return self.run("const it = document.activeElement;"
                        "return it.matches(arguments[0]) && it.textContent.includes(arguments[1])", selector, text)

    def tab_to(self, selector, text=""):
        self.see(selector, text)
        for _ in range(40):
            if self.has_focus(selector, text):
                return
            self.press(Keys.TAB)
        raise AssertionError(f"Tab does not reach {selector} {text}")

    def push(self, text):
        """Presses a button, by keyboard."""
        self.tab_to("button", text)
        self.press(Keys.ENTER)
