// The show's volume.

import { api } from "../../lib/api.js";
import { h, setText } from "../../lib/dom.js";
import { keepFresh } from "../../lib/fresh.js";

/** Someone else may change it, and the server does not announce that. */
const RECHECK_MS = 5000;

/** @param {AbortSignal} signal */
export function volumeControl(signal) {
  /** @type {number | null} The latest setting that has not been sent. One that fails is never sent again. */
  let wanted = null;
  const oninput = () => {
    wanted = range.valueAsNumber / 100;
    showNumber();
    exchange();
  };
  const range = h("input", { type: "range", max: 100, "aria-label": "Volume", disabled: true, oninput });
  const number = h("span", { class: "number" });
  const showNumber = () => setText(number, `${range.value}%`);

  // Requests go one at a time, so that the last setting is the one that stays.
  const exchange = keepFresh(
    async () => {
      const volume = wanted;
      wanted = null;
      /** @type {{volume: number}} */
      const mixer = await (volume === null ? api.get("/sound/mixer") : api.patch("/sound/mixer", { volume }));
      if (wanted !== null) return;
      range.disabled = false;
      range.valueAsNumber = Math.round(mixer.volume * 100);
      showNumber();
    },
    { everyMs: RECHECK_MS },
    signal,
  );
  return h("div", { class: "panel volume" }, h("strong", {}, "Volume"), range, number);
}
