// The spec that a person is typing, and the branch that they have picked. Each tab has its own, and a new tab begins
// with the latest spec.
import { Shelf } from "./storage.js";

/**
 * @typedef {object} Draft
 * @property {string} spec
 * @property {number} key The same key gives the same run, so sending it again after a lost answer does no harm.
 */

/** @typedef {{ project: string, branch: string, stages: string[], alone: boolean, key: number }} BranchChoice */

const PREFIX = "opposition-pages-1:";
const EXAMPLE = `name = "minor pieces"
games = 8000     # tuning games
verify = 1000    # fresh games against the start

[play]
nodes = 1000     # or depth = 6, or tc = "8+0.08"

[parameters]     # \`opposition params\` lists them
knight = { min = 100, max = 900 }
bishop = { start = 330, min = 250, max = 450 }
`;

const allTabs = new Shelf("localStorage", PREFIX);
const thisTab = new Shelf("sessionStorage", PREFIX);

/** @returns {Draft} */
export function currentDraft() {
  if (thisTab.recall("draft", null) === null) thisTab.keep("draft", withNewKey(allTabs.recall("spec", "") || EXAMPLE));
  return thisTab.recall("draft", withNewKey(EXAMPLE));
}

/**
 * Submitting it will make a new run, even if the text is as it was.
 * @param {string} spec
 */
export function saveDraft(spec) {
  thisTab.keep("draft", withNewKey(spec));
  allTabs.keep("spec", spec);
}

/** @param {string} spec */
function withNewKey(spec) {
  return { spec, key: newKey() };
}

/** @returns {BranchChoice} */
export function currentChoice() {
  return thisTab.recall("choice", { project: "", branch: "", stages: [], alone: false, key: 0 });
}

/**
 * Submitting it will make a new test, even if nothing has changed.
 * @param {Partial<BranchChoice>} change
 */
export function saveChoice(change) {
  thisTab.keep("choice", { ...currentChoice(), ...change, key: newKey() });
}

export function newKey() {
  return Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
}
