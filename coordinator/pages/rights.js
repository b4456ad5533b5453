// What the tab's token allows. The coordinator checks it too; this only spares a request that would be refused.

/** @import { App, Status } from "./types" */

/** @param {App} app */
export function maySubmit({ role }) {
  return role === "author" || role === "admin";
}

/**
 * @param {App} app
 * @param {Status} progress
 */
export function maySteer({ role, user }, { owner }) {
  return role === "admin" || (role === "author" && owner !== null && owner === user);
}
