// A panel that says the main thing in one line, and opens for the rest.

import { fill, h, setText } from "../../lib/dom.js";

/** @typedef {[text: string, tone?: string]} Line */

/** @param {string} title */
export function summaryPanel(title) {
  const [headline, lines] = [h("span"), h("ul", { class: "stack" })];
  const element = h("details", { class: "panel" }, h("summary", {}, h("strong", {}, title), headline), lines);
  /**
   * @param {Line} main
   * @param {Line[]} rest
   */
  const show = ([text, tone = ""], rest) => {
    setText(headline, text);
    headline.className = tone;
    fill(
      lines,
      rest.map(([line, tone]) => h("li", { class: tone }, line)),
    );
  };
  return { element, show, headline, lines };
}
