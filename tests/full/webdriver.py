"""What a test does with a web browser, in the commands that WebDriver defines for all of them."""
import abc
import base64
import pathlib
from typing import Any

ENTER, ESCAPE, BACKSPACE, SHIFT, TAB = "\ue007", "\ue00c", "\ue003", "\ue008", "\ue004"
LEFT, UP, RIGHT, DOWN = "\ue012", "\ue013", "\ue014", "\ue015"


class WebDriver(abc.ABC):
    @abc.abstractmethod
    def command(self, name: str, body: dict[str, Any]) -> Any:
        """One of navigate, back, execute, actions and screenshot."""

    @abc.abstractmethod
    def set_viewport(self, width: int, height: int) -> None:
        """The page may learn of it only later."""

    @abc.abstractmethod
    def prefer(self, dark: bool) -> None:
        """Sets the system's colour scheme, and asks for no animations."""

    @abc.abstractmethod
    def clipboard(self) -> str:
        """Its text."""

    def evaluate(self, expression: str, *arguments: Any) -> Any:
        return self.command("execute", {"script": f"return {expression}", "args": arguments})

    def wait_for(self, condition: str) -> None:
        self.evaluate("new Promise(done => { const timer = setInterval(() => {"
                      f"if ({condition}) {{ clearInterval(timer); done(); }} }}, 10); }})")

    def back(self) -> None:
        self.command("back", {})

    def resize(self, width: int, height: int) -> None:
        self.set_viewport(width, height)
        self.wait_for(f"innerWidth === {width}")
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def visit(self, path: pathlib.Path, fragment: str = "") -> None:
        self.command("navigate", {"url": "about:blank"})
        self.command("navigate", {"url": path.resolve(strict=True).as_uri() + fragment})

    def open_page(self, path: pathlib.Path, fragment: str = "") -> float:
        """Waits until a page of assay's is drawn, and returns how many milliseconds that took."""
        self.visit(path, fragment)
        drawn = "performance.getEntriesByName('drawn')[0]"
        self.wait_for(f"document.querySelector('#failure').textContent || {drawn}")
        for failure in filter(None, self.texts("#failure")):
            raise RuntimeError(failure)
        self.evaluate("['error', 'securitypolicyviolation', 'unhandledrejection'].forEach(kind => "
                      "addEventListener(kind, e => document.documentElement.dataset.complaint = "
                      "kind + ': ' + (e.message || e.reason || e.blockedURI)))")
        return float(self.evaluate(f"{drawn}.startTime"))

    def texts(self, selector: str) -> Any:
        return self.evaluate("[...document.querySelectorAll(arguments[0])].map(e => e.textContent)",
                             selector)

    def area(self, selector: str) -> Any:
        return self.evaluate(
            "document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector)

    def press(self, keys: str, held: str = "") -> None:
        steps = [(kind, key) for key in keys for kind in ("keyDown", "keyUp")]
        if held:
            steps = [("keyDown", held), *steps, ("keyUp", held)]
        self.command("actions", {"actions": [{"type": "key", "id": "keys", "actions": [
            {"type": kind, "value": key} for kind, key in steps]}]})

    def point(self, *places: tuple[float, float], pressed: bool = False) -> None:
        """Moves the mouse through the places, if `pressed` with its button down from the first."""
        steps = [{"type": "pointerMove", "x": int(x), "y": int(y), "duration": 0}
                 for x, y in places]
        if pressed:
            steps.insert(1, {"type": "pointerDown", "button": 0})
            steps.append({"type": "pointerUp", "button": 0})
        self.command("actions", {"actions": [{"type": "pointer", "id": "mouse", "actions": steps}]})

    def click(self, selector: str) -> None:
        self.evaluate("document.querySelector(arguments[0]).scrollIntoView({block: 'nearest'})",
                      selector)
        area = self.area(selector)
        self.point((area["x"] + area["width"] / 2, area["y"] + area["height"] / 2), pressed=True)

    def complaints(self) -> list[str]:
        """Script errors and refused loads."""
        complaint = self.evaluate("(document.documentElement.dataset || {}).complaint")
        return [complaint] if complaint else []

    def screenshot(self) -> bytes:
        return base64.b64decode(self.command("screenshot", {}))
