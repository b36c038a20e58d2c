"""Drives a headless Firefox through Marionette, its own protocol, as Debian has no geckodriver."""
import json
import os
import pathlib
import socket
import subprocess
import tempfile
import time
from typing import Any

from webdriver import WebDriver

COMMANDS = {"navigate": "Navigate", "back": "Back", "execute": "ExecuteScript",
            "actions": "PerformActions", "screenshot": "TakeScreenshot"}
PREFERENCES = {"marionette.port": 0, "ui.prefersReducedMotion": 1,
               "network.dns.disabled": True, "network.proxy.type": 0}
STARTING_SECONDS = 240


class Firefox(WebDriver):
    def __init__(self, width: int = 1400, height: int = 900) -> None:
        self.home = tempfile.TemporaryDirectory(prefix="assay-firefox-")
        profile = pathlib.Path(self.home.name)
        (profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n"
            for name, value in PREFERENCES.items()))
        self.process = subprocess.Popen(
            ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", str(profile)],
            env={**os.environ, "HOME": str(profile), "MOZ_REMOTE_ALLOW_SYSTEM_ACCESS": "1"},
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            self.socket = socket.create_connection(("127.0.0.1", self.port_in(profile)), 600)
            self.stream = self.socket.makefile("rb")
            self.receive()
            self.call("WebDriver:NewSession", {})
            self.call("WebDriver:SetTimeouts", {"script": 120_000})
            self.call("WebDriver:SetWindowRect", {"width": width + 100, "height": height + 200})
            self.set_viewport(width, height)
        except BaseException:
            self.process.kill()
            raise

    def port_in(self, profile: pathlib.Path) -> int:
        announced, deadline = profile / "MarionetteActivePort", time.monotonic() + STARTING_SECONDS
        while not (announced.exists() and announced.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("Firefox did not start")
            time.sleep(0.1)
        return int(announced.read_text())

    def close(self) -> None:
        with self.home, self.process, self.socket, self.stream:
            try:
                self.call("Marionette:Quit", {})
            except BaseException:
                self.process.kill()
                raise

    def receive(self) -> Any:
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def call(self, name: str, body: dict[str, Any]) -> Any:
        message = json.dumps([0, 1, name, body]).encode()
        self.socket.sendall(b"%d:%s" % (len(message), message))
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(error["message"])
        return result.get("value") if isinstance(result, dict) else result

    def command(self, name: str, body: dict[str, Any]) -> Any:
        extra = {"full": False} if name == "screenshot" else {}
        return self.call(f"WebDriver:{COMMANDS[name]}", {**body, **extra})

    def in_own_window(self, expression: str) -> Any:
        """Evaluates it in the browser's window, and not in the page."""
        self.call("Marionette:SetContext", {"value": "chrome"})
        try:
            return self.evaluate(expression)
        finally:
            self.call("Marionette:SetContext", {"value": "content"})

    def set_viewport(self, width: int, height: int) -> None:
        # A window cannot be as narrow as a phone, but the page inside it can.
        size = f"width: {width}px; height: {height}px; flex: none; place-self: start"
        self.in_own_window(f"void (gBrowser.selectedBrowser.style.cssText = '{size}')")

    def prefer(self, dark: bool) -> None:
        self.in_own_window("Services.prefs.setIntPref("
                           f"'layout.css.prefers-color-scheme.content-override', {int(not dark)})")

    def clipboard(self) -> str:
        return str(self.in_own_window("navigator.clipboard.readText()"))
