// The buttons that change a run. Each keeps its place and its meaning, whatever is pressed.
import { request, requestJson } from "./api.js";
import { html } from "./dom.js";
import { newKey } from "./draft.js";
import { editForm } from "./edit.js";
import { isActive, isOver } from "./results.js";
import { maySteer, maySubmit } from "./rights.js";
import { Task } from "./task.js";
import { actionButton, cancelButton, group, question, warning } from "./widgets.js";

/** @import { App, Status } from "./types" */
/** @typedef {"stop" | "finish" | "rerun" | "edit"} Topic */

const DOING = { pause: "Pausing", resume: "Resuming", stop: "Stopping", finish: "Finishing" };

export class Steering {
  /** @type {{ topic: Topic, run: Status } | undefined} */
  #asking;
  #doing = "";
  #rerunKey = newKey();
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

  /**
   * @param {Status} own The page's run.
   * @param {Status} inPlay The same, or the stage that its test has come to.
   */
  buttons(own, inPlay) {
    const isAnothers = this.#isAnothers(own);
    const ask = (/** @type {Topic} */ topic) => () => this.#ask({ topic, run: own });
    const steers = !isOver(inPlay) && !isAnothers;
    return group(
      "buttons",
      own.kind !== "data" && this.#button("Rerun", true, ask("rerun")),
      !isAnothers && this.#button("Edit", true, ask("edit")),
      steers && this.#button("Pause", isActive(inPlay), () => this.#steer("pause")),
      steers && this.#button("Resume", !isActive(inPlay), () => this.#steer("resume")),
      steers && own.kind === "tune" && this.#button("Finish", own.state !== "verifying", ask("finish")),
      steers && this.#button("Stop", true, ask("stop")),
    );
  }

  /**
   * These go below the buttons, which they must not move.
   * @param {Status} inPlay
   * @param {boolean} isVerifiedAtTheEnd
   */
  messages(inPlay, isVerifiedAtTheEnd) {
    const { isBusy, problem } = this.#task;
    const isForeign = this.#isAnothers(inPlay) && !isOver(inPlay);
    const steerers = inPlay.owner ? `${inPlay.owner} or an admin` : "an admin";
    return [
      html("p", { class: "quiet", role: "status", hidden: !isBusy }, isBusy && `${this.#doing}…`),
      html("p", { class: "quiet", hidden: !isForeign }, isForeign && `Only ${steerers} can steer this run.`),
      warning(problem && `${this.#doing} failed: ${problem}.`),
      this.#prompt(inPlay, isVerifiedAtTheEnd),
    ];
  }

  /**
   * @param {Status} inPlay
   * @param {boolean} isVerifiedAtTheEnd
   */
  #prompt(inPlay, isVerifiedAtTheEnd) {
    if (!this.#asking) return undefined;
    const { topic, run } = this.#asking;
    const cancel = () => this.#ask(undefined);
    if (topic === "edit") return editForm(run, (change) => this.#edit(change), cancel);
    if (topic === "rerun") {
      const what = run.stage ? `the stage ${run.stage} alone` : "it";
      const rerun = html("button", { class: "primary", onclick: () => this.#rerun() }, "Queue it again");
      return question(topic, `A new run of yours plays ${what} again, on new openings.`, rerun, cancelButton(cancel));
    }
    if (isOver(inPlay)) return undefined;
    if (topic === "finish") {
      const text = `The tuning ends with this generation${isVerifiedAtTheEnd ? ", and its values are verified" : ""}.`;
      const finish = html("button", { class: "primary", onclick: () => this.#steer(topic) }, "Tune no further");
      return question(topic, text, finish, cancelButton(cancel));
    }
    const skips = isVerifiedAtTheEnd ? "Stopping skips the verification, and Finish does not. " : "";
    const text = `${skips}A stopped run cannot be resumed. Pause it if you may want to carry on.`;
    const stop = html("button", { class: "danger", onclick: () => this.#steer(topic) }, "Stop for good");
    return question(topic, text, stop, cancelButton(cancel));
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

  /** @param {{ topic: Topic, run: Status } | undefined} asking */
  #ask(asking) {
    if (this.#asking?.topic === "edit") this.#task.forgetProblem();
    this.#asking = asking;
    this.#app.draw();
  }

  /** @param {keyof typeof DOING} action */
  #steer(action) {
    this.#asking = undefined;
    this.#doing = DOING[action];
    return this.#task.run(async () => {
      await request(`runs/${this.#run}/steer`, { action });
      await this.#app.refresh();
    });
  }

  /**
   * The form stays until it is saved, so that a refusal loses nothing.
   * @param {object} change
   */
  #edit(change) {
    this.#doing = "Saving";
    return this.#task.run(async () => {
      await request(`runs/${this.#run}/edit`, change);
      this.#asking = undefined;
      await this.#app.refresh();
    });
  }

  #rerun() {
    this.#asking = undefined;
    this.#doing = "Queueing";
    return this.#task.run(async () => {
      this.#app.openNewRun(await requestJson(`runs/${this.#run}/rerun`, { key: this.#rerunKey }));
    });
  }
}
