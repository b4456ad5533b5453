// The buttons that pause, resume and stop a run. Each keeps its place and its meaning, whatever is pressed.
import { request } from "./api.js";
import { html } from "./dom.js";
import { isActive, isOver } from "./results.js";
import { maySteer, maySubmit } from "./rights.js";
import { Task } from "./task.js";
import { actionButton, group, question, warning } from "./widgets.js";

/** @import { App, Status } from "./types" */

const DOING = { pause: "Pausing", resume: "Resuming", stop: "Stopping" };

export class Steering {
  #isConfirmingStop = false;
  #doing = "";
  #task;
  #app;
  #run;

  /**
   * @param {App} app
   * @param {string} run
   */
  constructor(app, run) {
    this.#app = app;
    this.#run = run;
    this.#task = new Task(app);
  }

  /** What went wrong in the run's earlier state no longer matters. */
  noteNewState() {
    this.#task.forgetProblem();
  }

  /** @param {Status} progress */
  buttons(progress) {
    if (isOver(progress) || this.#isAnothers(progress)) return undefined;
    return group(
      "buttons",
      this.#button("Pause", isActive(progress), () => this.#steer("pause")),
      this.#button("Resume", !isActive(progress), () => this.#steer("resume")),
      this.#button("Stop", true, () => this.#askToStop(true)),
    );
  }

  /**
   * These go below the buttons, which they must not move.
   * @param {Status} progress
   */
  messages(progress) {
    const { isBusy, problem } = this.#task;
    const isForeign = this.#isAnothers(progress) && !isOver(progress);
    const steerers = progress.owner ? `${progress.owner} or an admin` : "an admin";
    return [
      html("p", { class: "quiet", role: "status", hidden: !isBusy }, isBusy && `${this.#doing}…`),
      html("p", { class: "quiet", hidden: !isForeign }, isForeign && `Only ${steerers} can steer this run.`),
      warning(problem && `${this.#doing} failed: ${problem}.`),
      this.#isConfirmingStop &&
        !isOver(progress) &&
        question(
          "A stopped run cannot be resumed. Pause it if you may want to carry on.",
          html("button", { class: "danger", onclick: () => this.#steer("stop") }, "Stop for good"),
          html("button", { onclick: () => this.#askToStop(false) }, "Cancel"),
        ),
    ];
  }

  /**
   * A reader still gets the buttons, which ask for a better token.
   * @param {Status} progress
   */
  #isAnothers(progress) {
    return maySubmit(this.#app) && !maySteer(this.#app, progress);
  }

  /**
   * @param {string} label
   * @param {boolean} applies
   * @param {() => unknown} action
   */
  #button(label, applies, action) {
    const onclick = maySubmit(this.#app) ? action : this.#app.askForToken;
    return actionButton(label, applies && !this.#task.isBusy && onclick);
  }

  /** @param {boolean} wanted */
  #askToStop(wanted) {
    this.#isConfirmingStop = wanted;
    this.#app.draw();
  }

  /** @param {keyof typeof DOING} action */
  #steer(action) {
    this.#isConfirmingStop = false;
    this.#doing = DOING[action];
    return this.#task.run(async () => {
      await request(`runs/${this.#run}/steer`, { action });
      await this.#app.refresh();
    });
  }
}
