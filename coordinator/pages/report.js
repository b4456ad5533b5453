// Starts a report, whose data is inside the page.
import { find, show } from "./dom.js";
import { runDrawer } from "./run.js";

const view = JSON.parse(find("#run").textContent ?? "");
const drawRun = runDrawer(draw);

function draw() {
  show(find("main"), drawRun(view));
}

draw();
