// Choosing which joint each of a spreadsheet's columns drives. The server goes by the headings, so it gets other ones.

import { field, h, select } from "../../lib/dom.js";
import { jointNamesOf } from "./import-options.js";
import { decodeSheet, headerOf } from "./sheet-header.js";

/** More columns than this are a program's work, and their menus would make the page crawl. */
const MOST_COLUMNS = 64;
const LEFT_OUT = "left out";

/**
 * @param {File} file
 * @param {import("./import-options.js").Named[]} figures
 */
export async function columnFields(file, figures) {
  const header = headerOf(decodeSheet(new Uint8Array(await file.arrayBuffer())));
  if (!header || header.columns.length > MOST_COLUMNS) return undefined;
  /** @type {[string, string][]} */
  const joints = figures.flatMap((figure) =>
    jointNamesOf(figure).map(
      (name) => /** @type {[string, string]} */ ([`${figure.name}/${name}`, `${figure.name}: ${name}`]),
    ),
  );
  const menus = header.columns.map((column) => ({
    ...column,
    menu: select([["", "The joint of its name"], [LEFT_OUT, "Nothing"], ...joints]),
  }));
  const mapped = () => {
    const chosen = menus.filter(({ menu }) => menu.value);
    const names = chosen.map(
      ({ place, heading, menu }) =>
        /** @type {const} */ ([place, menu.value === LEFT_OUT ? `${heading}, ${LEFT_OUT}` : menu.value]),
    );
    return chosen.length ? new Blob([header.rehead(new Map(names))]) : file;
  };
  const fields = menus.map(({ heading, menu }) => field(`“${heading}” drives`, menu));
  return { element: h("div", { class: "row whole", role: "group", "aria-label": "Columns" }, fields), mapped };
}
