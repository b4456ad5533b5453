// The games that a run has kept.
import { ask, explain } from "./api.js";
import { button, element, html, select } from "./dom.js";
import { DEFAULT_SETTINGS } from "./table.js";

/**
 * @param {import("./table.js").Table} table
 * @param {number} run
 */
export async function replayRun(table, run) {
  /** @type {(import("./api.js").Record & { pair: number })[]} */
  const games = [];
  const [chooser, more] = [select("replay-game"), button("replay-more")];
  let from = 0;

  const fetchMore = async () => {
    more.disabled = true;
    try {
      const page = await ask("games", { run, from });
      for (const game of page.games) {
        games.push(game);
        chooser.append(html("option", {}, `Pair ${game.pair}: ${game.white} – ${game.black}, ${game.result}`));
      }
      from = page.next;
      more.hidden = page.next === null;
      element("replay-name").textContent = `Run ${run}: ${page.name}`;
      element("replay").hidden = games.length === 0;
      if (games.length === 0) table.say(`Run ${run} has kept no games yet.`);
    } catch (error) {
      table.say(explain(error), true);
    }
    more.disabled = false;
  };
  const open = async () => {
    if (await table.begin(games[chooser.selectedIndex], { ...DEFAULT_SETTINGS, opponent: "nobody" })) table.show(0);
  };

  more.addEventListener("click", fetchMore);
  chooser.addEventListener("change", open);
  await fetchMore();
  if (games.length > 0) await open();
}
