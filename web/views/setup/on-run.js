// Choosing what Run shows, and under which headings: in a document's own form, and for all of them in one list.

import { attempt, empty, field, fill, h, setText, setValue } from "../../lib/dom.js";
import { Draft } from "../../lib/draft.js";
import { counted } from "../../lib/format.js";
import { keepFresh } from "../../lib/fresh.js";
import { headingOf, isOnRun, NOTE, RUNNABLE } from "../../lib/on-run.js";
import { hrefOf } from "../../lib/place.js";
import { catalog } from "./catalog.js";
import { check, derived, text } from "./form.js";
import { hint, line, panel } from "./layout.js";

/** @import { Placed } from "../../lib/on-run.js" */
/** @typedef {import("./catalog.js").Named & Placed & {kind: string, usual: string, label?: string}} Candidate */

const ADVICE = "Once anything is chosen, Run shows only that. Buttons with the same heading stand together.";

/** Of those that are not on Run. The rest are found by name. */
const MOST_OFFERED = 100;

/** @returns {Promise<Candidate[]>} */
async function candidates() {
  const ofKind = async (/** @type {string[]} */ [kind, usual]) =>
    (await catalog(kind)).map((item) => ({ ...item, kind, usual }));
  return (await Promise.all(Object.entries(RUNNABLE).map(ofKind))).flat();
}

export const isAnythingOnRun = async () => (await candidates()).some(isOnRun);

const headingsOf = (/** @type {Placed[]} */ all) => [...new Set(all.map(headingOf))].filter(Boolean);

/** @param {Placed & {id?: string}} document */
export async function runPanel(document) {
  const all = await candidates();
  const chosen = { isOn: isOnRun(document), group: headingOf(document) || null };
  const after = () => {
    document[NOTE] = chosen.isOn ? { group: chosen.group ?? undefined } : undefined;
  };
  /** @type {[string][]} */
  const suggestions = headingsOf(all).map((heading) => [heading]);
  const heading = () => chosen.isOn && text("Heading", chosen, "group", { after, suggestions, placeholder: "usual" });
  const leftOut = all.filter((one) => one.kind === "switch" && one.id !== document.id && !isOnRun(one));
  const names = new Intl.ListFormat("en").format(leftOut.map(({ name, label }) => label ?? name));
  const chooser = () => h("a", { href: hrefOf("setup", "run") }, "Choose what Run shows");
  const warning = () => h("p", { class: "warning" }, `Run will have no switch for ${names}. `, chooser(), ".");
  return panel(
    "On Run",
    line(
      check("Put it on Run", chosen, "isOn", { after }),
      derived(() => chosen.isOn, heading),
    ),
    hint(all.some(isOnRun) ? "Run shows only what has been put on it." : `Run now shows everything. ${ADVICE}`),
    derived(
      () => chosen.isOn,
      () => chosen.isOn && leftOut.length > 0 && warning(),
    ),
  );
}

/**
 * @param {Candidate} candidate
 * @param {Placed["x-run"]} note
 */
async function store({ kind, id }, note) {
  /** @type {Draft<Placed & {id?: string, metadata?: Placed}>} */
  const draft = await Draft.open(kind, id);
  // The list of animations has only their metadata.
  (draft.document.metadata ?? draft.document)[NOTE] = note;
  await draft.save();
}

/**
 * @param {Candidate} candidate
 * @param {() => Promise<void>} refresh
 */
function row(candidate, refresh) {
  const name = candidate.label ?? candidate.name;
  let [saving, unsaved] = [Promise.resolve(), 0];
  const onchange = async () => {
    const note = box.checked ? { group: heading.value.trim() || undefined } : undefined;
    heading.hidden = !box.checked;
    unsaved++;
    saving = saving.then(() => attempt(() => store(candidate, note)));
    await saving;
    unsaved--;
    await refresh();
  };
  const box = h("input", { type: "checkbox", onchange });
  const heading = h("input", {
    type: "text",
    list: "run-headings",
    placeholder: candidate.usual,
    "aria-label": `Heading of ${name}`,
    onchange,
  });
  const label = field(name, box);
  label.append(h("span", { class: "muted" }, candidate.kind));
  const show = (/** @type {Placed} */ stored) => {
    if (unsaved) return;
    box.checked = isOnRun(stored);
    heading.hidden = !box.checked;
    setValue(heading, headingOf(stored), document.activeElement !== heading);
  };
  return { element: h("li", {}, label, heading), show };
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export function runChooser(root, signal) {
  const search = h("input", { "aria-label": "Find by name", placeholder: "Find by name", oninput: () => show() });
  const [list, headings] = [h("ul", { class: "rows on-run" }), h("datalist", { id: "run-headings" })];
  const [status, more] = [h("p", { role: "status" }), hint()];
  const head = h("div", { class: "row spread" }, hint(`${ADVICE} Each change is saved at once.`), search);
  const chooser = h("section", { class: "panel" }, h("h2", {}, "What Run shows"), head, status, list, more, headings);
  const nothing = empty("Nothing to put on Run yet", "Add an animation, a playlist, a trigger or a switch first.");
  /** @type {Candidate[]} */
  let all = [];
  /** @type {Map<string, ReturnType<typeof row>>} Rows that stay are left in place, so that they keep the focus. */
  let rows = new Map();

  const show = () => {
    const sought = search.value.trim().toLowerCase();
    const found = all.filter(({ name, label }) => `${name}\n${label ?? ""}`.toLowerCase().includes(sought));
    const shown = found.filter((one, index) => index < MOST_OFFERED || isOnRun(one));
    const before = rows;
    rows = new Map();
    for (const one of shown) {
      const key = JSON.stringify([one.kind, one.id, one.name, one.label]);
      const own = before.get(key) ?? row(one, refresh);
      own.show(one);
      rows.set(key, own);
    }
    const elements = [...rows.values()].map(({ element }) => element);
    if (`${[...before.keys()]}` !== `${[...rows.keys()]}`) fill(list, elements);
    const count = all.filter(isOnRun).length;
    setText(status, count ? `Run shows ${counted(count, "button")}.` : "Nothing is chosen, so Run shows everything.");
    setText(more, found.length ? `And ${found.length - shown.length} more.` : "No name has that in it.");
    more.hidden = found.length > 0 && found.length === shown.length;
    [chooser.hidden, nothing.hidden] = [all.length === 0, all.length > 0];
  };
  const ask = async () => {
    all = await candidates();
    fill(
      headings,
      headingsOf(all).map((value) => h("option", { value })),
    );
    show();
    if (!root.contains(chooser)) fill(root, chooser, nothing);
  };
  const refresh = keepFresh(ask, { edits: ["trigger", "playlist", "animation"] }, signal);
}
