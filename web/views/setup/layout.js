// The shapes that forms are made of: titled panels, lines of fields, and lists that grow and shrink.

import { button, fill, h } from "../../lib/dom.js";
import { hrefOf } from "../../lib/place.js";
import { edited } from "./form.js";

/** @import { Child } from "../../lib/dom.js" */

export const hint = (/** @type {Child[]} */ ...words) => h("p", { class: "muted" }, words);

export const noAnimations = () =>
  hint("There are no animations yet. Record one in ", h("a", { href: hrefOf("animate") }, "Animate"), ".");

export const line = (/** @type {(Child | Child[])[]} */ ...fields) => h("div", { class: "line" }, ...fields);

/**
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
export const panel = (title, ...children) =>
  h("section", { class: "panel", "aria-label": title }, h("h3", {}, title), ...children);

/**
 * A line of fields for each item of a list, which it changes in place.
 * @template Item
 * @param {string} noun Such as `Joint`.
 * @param {Item[]} items
 * @param {object} how
 * @param {() => NoInfer<Item>} how.blank
 * @param {(item: Item, index: number) => Child[]} how.fields
 * @param {boolean} [how.isOrdered]
 */
export function entries(noun, items, { blank, fields, isOrdered }) {
  const lines = h("div", { class: "entries" });

  /**
   * @param {number} index The line that gets the focus.
   * @param {string} selector
   */
  const redraw = (index, selector) => {
    fill(lines, items.map(entry));
    edited(lines);
    const wanted = lines.children[index]?.querySelector(selector);
    (wanted instanceof HTMLElement ? wanted : add).focus();
  };

  /**
   * @param {Item} item
   * @param {number} index
   */
  const entry = (item, index) => {
    const name = `${noun} ${index + 1}`;
    const mover = (/** @type {string} */ arrow, /** @type {string} */ way, /** @type {number} */ to) => {
      const move = () => {
        items.splice(to, 0, ...items.splice(index, 1));
        const isAtAnEnd = to === 0 || to === items.length - 1;
        redraw(to, isAtAnEnd ? ".tools :enabled" : `.${way}`);
      };
      return button(arrow, move, { class: way, "aria-label": `Move ${name} ${way}`, disabled: !(to in items) });
    };
    const drop = () => {
      items.splice(index, 1);
      redraw(index, "input, select");
    };
    const tools = h(
      "div",
      { class: "tools" },
      isOrdered && [mover("↑", "up", index - 1), mover("↓", "down", index + 1)],
      button("Remove", drop, { "aria-label": `Remove ${name}` }),
    );
    return h("div", { class: "entry line", role: "group", "aria-label": name }, fields(item, index), tools);
  };

  const add = button(`Add ${noun.toLowerCase()}`, () => redraw(items.push(blank()) - 1, "input, select"));
  fill(lines, items.map(entry));
  return h("div", { class: "stack" }, lines, h("div", {}, add));
}
