// Every animation, and the ways to a new one.

import { api, path, randomId } from "../../lib/api.js";
import { button, empty, field, fill, h } from "../../lib/dom.js";
import { Draft } from "../../lib/draft.js";
import { clock } from "../../lib/format.js";
import { follow } from "../../lib/library.js";
import { go, hrefOf } from "../../lib/place.js";
import { followProblems } from "../../lib/problems.js";
import { remove } from "../../lib/removal.js";
import { actionRow, byName, setOptions } from "./forms.js";
import { importer } from "./importer.js";
import { leftovers } from "./leftovers.js";
import { channelInput, fromSound } from "./lip-sync.js";
import { offerSounds, stemOf } from "./sounds.js";
import { LATEST_TAKE } from "./take.js";
import { idOf, titleChecker } from "./titles.js";

/** @import { Creature } from "../../lib/joints.js" */
/** @import { Sound } from "./sounds.js" */
/** @import { Listed } from "./titles.js" */

const FRAME_MS = 20;
/** So few need no search. */
const FEW = 8;
const MOST_SHOWN = 200;

/** @param {AbortSignal} signal */
function newAnimation(signal) {
  const checkTitle = titleChecker(signal);
  const title = h("input", { required: true, pattern: ".*\\S.*" });
  const [sound, speaker] = [h("select", { onchange: () => useSound(sound.value) }), h("select", { disabled: true })];
  const channel = Object.assign(channelInput(), { disabled: true });
  /** @type {Sound[]} */
  let sounds = [];
  const useSound = (/** @type {string} */ name) => {
    offerSounds(sound, sounds, name);
    speaker.disabled = channel.disabled = !name;
    title.value ||= stemOf(name);
  };
  const make = async () => {
    // An id that came from the title would still be taken after a renaming.
    const [id, wanted] = [randomId(), { title: title.value.trim(), sound_file: sound.value }];
    checkTitle(wanted.title, id);
    if (sound.value && speaker.value) {
      const made = await fromSound({ ...wanted, creature_id: speaker.value }, channel);
      return go("animate", made.id);
    }
    await new Draft("animation", { id, metadata: { ...wanted, milliseconds_per_frame: FRAME_MS }, tracks: [] }).save();
    go("animate", id);
  };
  const hearSounds = (/** @type {Sound[]} */ items) => {
    sounds = items;
    offerSounds(sound, sounds, sound.value);
  };
  follow("sound", hearSounds, signal);
  follow("creature", (/** @type {Creature[]} */ all) => setOptions(speaker, [["", "Nobody"], ...byName(all)]), signal);
  const fields = [
    field("Title", title),
    field("Sound", sound),
    field("Lip sync for", speaker),
    field("Voice channel", channel),
  ];
  const form = actionRow(fields, "Create", make, { class: "primary" });
  return { element: h("section", { class: "panel" }, h("h2", {}, "New animation"), form), useSound };
}

/** Nothing else here says how an animation gets into the show. */
function uses() {
  const idle = h("a", { href: hrefOf("setup", "creatures") }, "a creature's idle clip");
  const trigger = h("a", { href: hrefOf("setup", "triggers") }, "a trigger's action");
  return h("p", { class: "muted" }, "To have one play by itself, make it ", idle, " or ", trigger, ".");
}

/**
 * @param {Listed} listed
 * @param {HTMLElement[]} problems
 */
function row(listed, problems) {
  const { title, number_of_frames, milliseconds_per_frame, sound_file } = listed;
  const facts = [clock(number_of_frames * milliseconds_per_frame, 1), sound_file].filter(Boolean).join(" · ");
  return h(
    "li",
    {},
    h(
      "a",
      { href: hrefOf("animate", idOf(listed)) },
      h("strong", {}, title),
      h("span", { class: "muted" }, facts),
      problems,
    ),
    button("Delete", () => remove("animation", idOf(listed), title), { "aria-label": `Delete ${title}` }),
  );
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 */
export async function shelf(root, signal) {
  const maker = newAnimation(signal);
  const imports = importer(root, signal, maker.useSound);
  const advice =
    "Drop a sound, an exported animation, or a file from xLights, Blender, Bottango or a spreadsheet here.";
  const importPanel = h(
    "section",
    { class: "panel" },
    h("h2", {}, "Import"),
    h("p", { class: "muted" }, advice),
    imports.chooser,
  );
  const search = h("input", { "aria-label": "Find by title", placeholder: "Find by title", oninput: () => show() });
  const [rows, more] = [h("ul", { class: "shelf" }), h("p", { class: "muted", role: "status" })];
  const heading = h("div", { class: "row spread" }, h("h2", {}, "Animations"), search);
  const listing = h("section", { class: "panel" }, heading, rows, more, uses());
  const nothing = empty("No animations yet", "Create one and record a take into it, or import a file.");

  /** @type {Listed[]} */
  let all = [];
  const problemsOf = followProblems(show, signal);
  function show() {
    const found = all.filter(({ title }) => title.toLowerCase().includes(search.value.toLowerCase()));
    fill(
      rows,
      found.slice(0, MOST_SHOWN).map((listed) => row(listed, problemsOf("animation", idOf(listed)))),
    );
    more.textContent = found.length ? `And ${found.length - MOST_SHOWN} more.` : "No title has that in it.";
    more.hidden = found.length > 0 && found.length <= MOST_SHOWN;
    search.hidden = all.length <= FEW && !search.value;
    listing.hidden = all.length === 0;
    nothing.hidden = all.length > 0;
  }
  const hear = (/** @type {Listed[]} */ items) => {
    all = items;
    show();
  };
  await follow("animation", hear, signal);
  const side = h("div", { class: "stack" }, maker.element, importPanel);
  const keeper = (/** @type {import("./take.js").Recording} */ { id, animation_id }) => {
    const target = all.find((listed) => idOf(listed) === animation_id);
    if (target)
      return h("a", { class: "button primary", href: hrefOf("animate", idOf(target)) }, `Open ${target.title}`);
    const keep = async () => {
      /** @type {{id: string}} */
      const made = await api.post(path`/recording/${id}/finish`);
      sessionStorage.removeItem(LATEST_TAKE);
      go("animate", made.id);
    };
    return button("Keep it as a new animation", keep, { class: "primary" });
  };
  fill(
    root,
    leftovers(() => true, keeper, signal).element,
    imports.element,
    h("div", { class: "library" }, nothing, listing, side),
  );
}
