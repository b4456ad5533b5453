// A tune for a target limit: where its CPU time went, and which parameters depend on the limit.

import { html } from "./dom.js";
import { percent, significant, whole } from "./format.js";
import { card, facts, group, meter, table } from "./widgets.js";

/** @param {import("./types").Tune} tune */
export function ladderCard({ rungs, drifts }) {
  const shares = table(
    [
      { title: "Limit", cell: ({ limit }) => limit },
      { title: "Games", style: "number", cell: ({ games }) => whole(games) },
      {
        title: "Share",
        style: "number",
        cell: ({ cost_share }) => group("gauge", percent(cost_share), meter(cost_share)),
      },
    ],
    rungs,
  );
  const withoutDrifts =
    rungs.filter(({ games }) => games > 0).length < 2
      ? "Without games at two limits, it is not known which values depend on the limit."
      : "No parameter is shown to depend on the limit.";
  const finding =
    drifts.length === 0 ? withoutDrifts : "These best values depend on the limit. Each doubling of it moves them by:";
  const moves = facts(
    drifts.map(({ name, per_doubling }) => [name, `${per_doubling > 0 ? "+" : ""}${significant(per_doubling, 2)}`]),
  );
  return card(
    "Where the tuning time went",
    "The target comes first",
    shares,
    html("p", {}, finding),
    drifts.length > 0 && moves,
  );
}
