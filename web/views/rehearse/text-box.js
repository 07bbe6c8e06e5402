// A text area with numbered lines, one of which can be marked.
//
// An unseen copy of the text lies under it and wraps alike. That gives it its height, its numbers and the mark.

import { h, setText } from "../../lib/dom.js";

/**
 * @param {import("../../lib/dom.js").Attributes} attributes
 * @param {() => void} onEdit
 */
export function textBox(attributes, onEdit) {
  const lines = h("div", { class: "lines", "aria-hidden": true });
  const copy = () => {
    const texts = area.value.split("\n");
    while (lines.children.length > texts.length) lines.lastChild?.remove();
    for (const [index, text] of texts.entries()) setText(lines.children[index] ?? lines.appendChild(h("div")), text);
  };
  const oninput = () => {
    copy();
    onEdit();
  };
  const area = h("textarea", { spellcheck: "false", autocapitalize: "off", oninput, ...attributes });
  const element = h("div", { class: "text-box" }, h("div", {}, lines, area));
  const lineAt = (/** @type {number} */ offset) => area.value.slice(0, offset).split("\n").length;

  return {
    element,
    lineAt,
    get text() {
      return area.value;
    },
    set text(text) {
      area.value = text;
      copy();
    },
    /** @param {number | null} offset */
    mark(offset) {
      lines.querySelector(".marked")?.classList.remove("marked");
      area.ariaInvalid = `${offset !== null}`;
      if (offset !== null) lines.children[lineAt(offset) - 1].classList.add("marked");
    },
    /** @param {number} offset */
    goTo(offset) {
      area.setSelectionRange(offset, offset);
      area.focus({ preventScroll: true });
      lines.children[lineAt(offset) - 1].scrollIntoView({ block: "center" });
    },
  };
}
