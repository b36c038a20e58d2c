"""Drives a headless Chromium through WebDriver."""
import http.client
import json
import os
import re
import subprocess
from typing import Any

from webdriver import WebDriver

PATHS = {"navigate": "/url", "back": "/back", "execute": "/execute/sync", "actions": "/actions"}


class Chromium(WebDriver):
    def __init__(self, width: int = 1400, height: int = 900, scale: float = 1) -> None:
        self.driver = subprocess.Popen(["chromedriver", "--port=0"], text=True,
                                       stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        assert self.driver.stdout
        started = (re.search(r"successfully on port (\d+)", line) for line in self.driver.stdout)
        self.port = int(next(filter(None, started))[1])
        flags = ["--headless=new", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server",
                 "--host-resolver-rules=MAP * ~NOTFOUND"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # which does not start for root
        wanted = {"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"},
                  "timeouts": {"script": 120_000}}
        self.session = ""
        try:
            self.session = "/" + self.call("",
                                           {"capabilities": {"alwaysMatch": wanted}})["sessionId"]
        except BaseException:
            self.driver.terminate()
            raise
        self.scale = scale
        self.set_viewport(width, height)

    def close(self) -> None:
        with self.driver:
            try:
                self.call("", {}, "DELETE")
            finally:
                self.driver.terminate()

    def call(self, path: str, body: dict[str, Any], method: str = "POST") -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=600)
        connection.request(method, f"/session{self.session}{path}", json.dumps(body))
        reply = connection.getresponse()
        value = json.load(reply)["value"]
        connection.close()
        if reply.status != 200:
            raise RuntimeError(value["message"])
        return value

    def devtools(self, command: str, **parameters: Any) -> Any:
        return self.call("/goog/cdp/execute", {"cmd": command, "params": parameters})

    def command(self, name: str, body: dict[str, Any]) -> Any:
        if name == "screenshot":
            return self.devtools("Page.captureScreenshot")["data"]
        return self.call(PATHS[name], body)

    def set_viewport(self, width: int, height: int) -> None:
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height,
                      deviceScaleFactor=self.scale, mobile=False)

    def prefer(self, dark: bool) -> None:
        self.devtools("Emulation.setEmulatedMedia", features=[
            {"name": "prefers-color-scheme", "value": "dark" if dark else "light"},
            {"name": "prefers-reduced-motion", "value": "reduce"}])

    def clipboard(self) -> str:
        self.devtools("Browser.grantPermissions",
                      permissions=["clipboardReadWrite", "clipboardSanitizedWrite"])
        return str(self.evaluate("navigator.clipboard.readText()"))

    def complaints(self) -> list[str]:
        return [entry["message"] for entry in self.call("/se/log", {"type": "browser"})
                if entry["level"] == "SEVERE"]
