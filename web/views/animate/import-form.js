// Importing another tool's file. A dry run shows what would drive each joint before anything is stored.

import { ApiError, api, list } from "../../lib/api.js";
import { attempt, button, field, fill, h } from "../../lib/dom.js";
import { clock } from "../../lib/format.js";
import { worded } from "../../lib/names.js";
import { go } from "../../lib/place.js";
import { toast } from "../../lib/toasts.js";
import { optionFields, queryOf } from "./import-options.js";
import { columnFields } from "./sheet-columns.js";
import { offerSounds } from "./sounds.js";

/** @import { Format, Named } from "./import-options.js" */

/**
 * @typedef {object} Imported
 * @property {string} id
 * @property {string} title
 * @property {boolean} replaces
 * @property {string[]} kept The figures that keep stored curves which the file does not drive.
 * @property {number} milliseconds_per_frame
 * @property {number} number_of_frames
 * @property {string} sound_file
 * @property {{from: string, figure: string, input: string}[]} mapping
 * @property {string[]} warnings
 */

const TYPING_PAUSE_MS = 300;

/** @param {Imported} animation */
function preview({ title, replaces, kept, milliseconds_per_frame, number_of_frames, sound_file, mapping, warnings }) {
  const fate = kept.length
    ? `It replaces only these joints in the stored ${title}. All else of ${kept.join(", ")} stays as it is.`
    : `It replaces all the motion in the stored ${title}.`;
  const notes = replaces ? [`${fate} The present one stays under Versions.`, ...warnings] : warnings;
  const wires = mapping.map(({ from, figure, input }) => h("li", {}, `${from} → ${figure}: ${input}`));
  return [
    h(
      "h3",
      {},
      `${title}, ${clock(number_of_frames * milliseconds_per_frame, 1)}${sound_file && `, with ${sound_file}`}`,
    ),
    h("ul", { class: "wires" }, wires),
    ...notes.map((note) => h("p", { class: "warning" }, note)),
  ];
}

/**
 * It removes itself when it is done.
 * @param {File} file
 * @param {Format} format
 * @param {string} givenSound The sound that came with it, or empty.
 */
export async function importForm(file, format, givenSound) {
  const sounds = /** @type {import("./sounds.js").Sound[]} */ (await list("/sound"));
  const figures = /** @type {Named[]} */ ((await Promise.all([list("/creature"), list("/fixture")])).flat());
  const columns = format === "CSV" ? await columnFields(file, figures) : undefined;
  const send = async (/** @type {boolean} */ isDryRun) => {
    const query = new URLSearchParams([...queryOf(form), ["file", file.name], ["dry_run", `${isDryRun}`]]);
    /** @type {{animations: Imported[]}} */
    const { animations } = await api.post(`/import?${query}`, columns?.mapped() ?? file);
    return Promise.all(
      animations.map(async (one) => ({ ...one, warnings: await Promise.all(one.warnings.map(worded)) })),
    );
  };

  let [revision, timer] = [0, 0];
  const check = async () => {
    const checked = revision;
    const result = await send(true).catch((error) => (error instanceof ApiError ? error : Promise.reject(error)));
    if (checked !== revision) return;
    const isRefused = result instanceof ApiError;
    fill(outcome, isRefused ? h("p", { class: "warning" }, result.message) : result.flatMap(preview));
    confirm.disabled = isRefused;
    if (!isRefused) replace.hidden = !result.some(({ replaces }) => replaces);
  };
  // Only what has been shown can be imported.
  const oninput = () => {
    revision++;
    confirm.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(() => attempt(check), TYPING_PAUSE_MS);
  };
  const store = async () => {
    const animations = await send(false);
    const isOnlyForm = element.parentElement?.children.length === 1;
    element.remove();
    toast(`Imported ${animations.map(({ title }) => title).join(", ")}.`);
    if (isOnlyForm && animations.length === 1) go("animate", animations[0].id);
  };

  const title = field("Import as", h("input", { name: "title", placeholder: "Its own name" }));
  const replace = field(
    "Also drop the joints that the file lacks",
    h("input", { type: "checkbox", name: "replace", value: "true" }),
  );
  const sound = h("select", { name: "sound" });
  offerSounds(sound, sounds, givenSound);
  sound.options[0].text = "Its own";
  const onsubmit = (/** @type {Event} */ event) => event.preventDefault();
  const fields = [title, ...optionFields(format, figures), field("Play it with", sound), replace, columns?.element];
  const form = h("form", { class: "row", oninput, onsubmit }, fields);
  replace.hidden = true;
  const outcome = h("div", { class: "stack", role: "status" }, "Reading it…");
  const confirm = button("Import", store, { class: "primary", disabled: true });
  const heading = `Import ${file.name}`;
  /** @type {HTMLElement} */
  const element = h(
    "section",
    { class: "panel", tabindex: -1, "aria-label": heading },
    h("div", { class: "row" }, h("h2", {}, heading), h("span", { class: "badge" }, format)),
    form,
    outcome,
    h(
      "div",
      { class: "row" },
      confirm,
      button("Cancel", () => element.remove()),
    ),
  );
  attempt(check);
  return element;
}
