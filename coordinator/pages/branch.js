// Queues the test of a registered project's branch.
import { requestJson } from "./api.js";
import { html } from "./dom.js";
import { currentChoice, saveChoice } from "./draft.js";
import { sentence } from "./format.js";
import { maySubmit } from "./rights.js";
import { Task } from "./task.js";
import { actionButton, card, checkbox, empty, group, select, warning } from "./widgets.js";

/** @import { App, Page, Project } from "./types" */

/**
 * @param {App} app
 * @returns {Page}
 */
export function branchPage(app) {
  /** @type {Project[] | undefined} */
  let projects;
  /** @type {Map<string, string[]>} */
  const branchesOf = new Map();
  const [listing, queueing] = [new Task(app), new Task(app)];

  /** @param {Parameters<typeof saveChoice>[0]} change */
  function choose(change) {
    saveChoice(change);
    queueing.forgetProblem();
    app.draw();
  }

  /** @param {Project} project */
  function pick({ name, stages }) {
    choose({ project: name, branch: "", stages: stages.filter((stage) => stage.is_usual).map((stage) => stage.name) });
  }

  /** This asks the project's repository, so it is not repeated with every poll. */
  function listBranches() {
    const { project } = currentChoice();
    return listing.run(async () => {
      branchesOf.set(project, (await requestJson(`branches?${new URLSearchParams({ project })}`)).branches);
    });
  }

  function queue() {
    return queueing.run(async () => {
      const submitted = await requestJson("tests", currentChoice());
      saveChoice({});
      app.openNewRun(submitted);
    });
  }

  /** @param {Project[]} known */
  function form(known) {
    const { project: name, branch, stages, alone } = currentChoice();
    const project = known.find((other) => other.name === name) ?? known[0];
    const branches = (branchesOf.get(name) ?? []).filter((other) => other !== project.base);
    const switchProject = (/** @type {string} */ picked) => {
      pick(known.find((other) => other.name === picked) ?? project);
      return listBranches();
    };
    const isComplete = branches.includes(branch) && stages.length > 0;
    const problem = queueing.problem ?? listing.problem;
    return html(
      "div",
      { id: `project-${known.indexOf(project)}`, class: "stack" },
      select(
        "Project",
        known.map((other) => [other.name, other.name]),
        name,
        switchProject,
      ),
      select(
        "Branch",
        [["", listing.isBusy ? "Asking the repository…" : "Choose one"], ...branches.map((other) => [other, other])],
        branch,
        (picked) => choose({ branch: picked }),
      ),
      html("fieldset", {}, html("legend", {}, "Stages"), ...project.stages.map((stage) => stageBox(project, stage))),
      checkbox("Play alone: share no games with other tests", alone, () => choose({ alone: !alone })),
      group(
        "buttons",
        actionButton(`Test against ${project.base}`, isComplete && !queueing.isBusy && queue, "primary"),
        actionButton("Look for new branches", !listing.isBusy && listBranches),
        html("p", { class: "quiet", role: "status" }, queueing.isBusy && "Fetching the commits…"),
      ),
      warning(problem && sentence(problem)),
    );
  }

  /**
   * @param {Project} project
   * @param {Project["stages"][number]} stage
   */
  function stageBox(project, { name, limit }) {
    const chosen = currentChoice().stages;
    const toggle = () => {
      const inOrder = project.stages.map((stage) => stage.name);
      choose({ stages: inOrder.filter((other) => chosen.includes(other) !== (other === name)) });
    };
    return checkbox(`${name}, at ${limit}`, chosen.includes(name), toggle);
  }

  function content() {
    if (!maySubmit(app)) return group("buttons", actionButton("Sign in as an author", app.askForToken, "primary"));
    const advice = [
      "No project is registered. An admin adds one with ",
      html("code", {}, "opposition project add"),
      ".",
    ];
    return projects?.length ? form(projects) : empty(...advice);
  }

  return {
    title: () => "Test a branch",
    async load() {
      /** @type {Project[]} */
      const known = (await requestJson("projects")).projects;
      projects = known;
      if (known.length === 0 || !maySubmit(app)) return;
      if (!known.some(({ name }) => name === currentChoice().project)) pick(known[0]);
      if (!branchesOf.has(currentChoice().project) && !listing.problem) listBranches();
    },
    view() {
      if (!projects) return undefined;
      const test = card("Branch", "Each stage is played if the one before it has passed.", content());
      return html("div", { id: "test", class: "stack narrow" }, html("h1", {}, "Test a branch"), test);
    },
  };
}
