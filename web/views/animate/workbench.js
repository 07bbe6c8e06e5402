// One open animation: its title, undo and saving, above the timeline and the panels.

import { attempt, button, fill, h, setText } from "../../lib/dom.js";
import { Draft, follow } from "../../lib/library.js";
import { on } from "../../lib/link.js";
import { guardEdits, hrefOf } from "../../lib/place.js";
import { withMetadata } from "./clip.js";
import { Editor } from "./editor.js";
import { importer } from "./importer.js";
import { spareLipSync } from "./lip-sync.js";
import { partsPanel, useSound } from "./parts-panel.js";
import { Player } from "./player.js";
import { rangePanel } from "./range-panel.js";
import { takePanel } from "./take-panel.js";
import { titleChecker } from "./titles.js";
import { transport } from "./transport.js";

/** @import { Clip } from "./clip.js" */
/** @import { Cast } from "./lanes.js" */

/** @param {Editor} editor */
function titleBar(editor) {
  const { history, signal } = editor;
  const checkTitle = titleChecker(signal);
  const rename = () => {
    const wanted = title.value.trim();
    if (!wanted || wanted === editor.clip.metadata.title) return show();
    try {
      checkTitle(wanted, editor.clip.id);
      editor.commit("renaming", withMetadata(editor.clip, { title: wanted }));
    } finally {
      show();
    }
  };
  const title = h("input", { class: "title", "aria-label": "Title", onchange: rename });
  const undo = button("Undo", () => history.undo(), { "aria-keyshortcuts": "Control+Z" });
  const redo = button("Redo", () => history.redo(), { "aria-keyshortcuts": "Control+Shift+Z" });
  const save = button("Save", () => history.hasEdits && history.save(), { "aria-keyshortcuts": "Control+S" });
  const status = h("span", { role: "status" });

  function show() {
    const isRecording = editor.mode === "recording";
    title.value = editor.clip.metadata.title;
    title.disabled = save.disabled = isRecording;
    Object.assign(undo, { disabled: isRecording || !history.undoLabel, title: `Undo ${history.undoLabel}` });
    Object.assign(redo, { disabled: isRecording || !history.redoLabel, title: `Redo ${history.redoLabel}` });
    save.classList.toggle("primary", history.hasEdits);
    status.className = history.hasEdits ? "warning" : "muted";
    setText(status, history.hasEdits ? "Not saved" : "Saved");
  }
  editor.watch(["clip", "mode"], show);

  const shortcut = (/** @type {KeyboardEvent} */ event) => {
    const pressed = { s: save, y: redo, z: event.shiftKey ? redo : undo }[event.key.toLowerCase()];
    if (!pressed || !(event.ctrlKey || event.metaKey) || save.closest("[inert]")) return;
    // Text has its own undo.
    if (event.target === title && pressed !== save) return;
    event.preventDefault();
    if (event.target === title) attempt(rename);
    pressed.click();
  };
  document.addEventListener("keydown", shortcut, { signal });

  const back = h("a", { class: "button", href: hrefOf("animate") }, "All animations");
  return h("div", { class: "row title-bar" }, back, title, h("div", { class: "row" }, undo, redo, save, status));
}

/**
 * Keeps the editor's creatures, fixtures and robots up to date. It settles after the first time.
 * @param {Editor} editor
 */
function followCast(editor) {
  const { cast, signal } = editor;
  const recast = (/** @type {Partial<Cast>} */ members) => {
    Object.assign(cast, members);
    editor.refresh();
  };
  const meet = (/** @type {Cast["creatures"]} */ creatures) => {
    // For the others, the user may have chosen otherwise.
    const known = new Set(cast.creatures.map(({ id }) => id));
    const newcomers = creatures.filter(({ id }) => !known.has(id));
    spareLipSync(editor, newcomers);
    recast({ creatures });
  };
  return Promise.all([
    follow("creature", meet, signal),
    follow("fixture", (/** @type {Cast["fixtures"]} */ fixtures) => recast({ fixtures }), signal),
    follow("robot", (/** @type {Cast["robots"]} */ robots) => recast({ robots }), signal),
  ]);
}

/**
 * @param {HTMLElement} root
 * @param {AbortSignal} signal
 * @param {string} id
 */
export async function workbench(root, signal, id) {
  const editor = new Editor(/** @type {Draft<Clip>} */ (await Draft.open("animation", id)), signal);
  const doubt = () => Object.assign(editor.history, { mayBeStale: true });
  on(
    "cache-invalidation",
    (/** @type {{cache_type: string}} */ news) => news.cache_type === "animation" && doubt(),
    signal,
  );
  on("link-up", doubt, signal);
  await followCast(editor);
  signal.throwIfAborted();

  const [player, booth] = [new Player(editor), h("div", { class: "stack booth" })];
  const panels = h(
    "div",
    { class: "panels" },
    takePanel(editor, player, booth),
    rangePanel(editor),
    partsPanel(editor),
  );
  const imports = importer(root, signal, (name) => useSound(editor, name));
  editor.on("mode", () => {
    panels.hidden = editor.mode === "recording";
    root.classList.toggle("is-recording", panels.hidden);
  });
  guardEdits(() => editor.history.hasEdits || editor.mode === "recording", signal);
  fill(root, titleBar(editor), imports.element, transport(editor, player), booth, panels);
}
