// Starts a report, whose data is inside the page.
import { find, show } from "./dom.js";
import { runDrawer } from "./run.js";

const view = JSON.parse(find("#run", HTMLElement).textContent ?? "");
const drawRun = runDrawer(draw, async () => view);

function draw() {
  show(find("main", HTMLElement), drawRun(view));
}

draw();
