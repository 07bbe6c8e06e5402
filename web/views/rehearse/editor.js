// A sequence's JSON, checked as it is typed, with each mistake shown at its line.

import { ApiError, api } from "../../lib/api.js";
import { attempt, button, fill, h, setText } from "../../lib/dom.js";
import { newsText } from "../../lib/draft.js";
import { keepFresh } from "../../lib/fresh.js";
import { isEqual } from "../../lib/merge.js";
import { named } from "../../lib/names.js";
import { guardEdits } from "../../lib/place.js";
import { versionsPanel } from "../../lib/versions.js";
import { blame } from "./blame.js";
import { layOut, Mistake, outline } from "./json.js";
import { textBox } from "./text-box.js";

/** @import { Draft } from "../../lib/draft.js" */
/** @typedef {{id?: string, name: string, signals?: object, scenarios?: Record<string, {seed?: number, events?: unknown}>, [key: string]: unknown}} Sequence */
/** @typedef {ReturnType<typeof sequenceEditor>} Editor */

/** A pause in typing. */
const CHECK_AFTER_MS = 400;

/**
 * The id is left out, since an edit of it would make another sequence.
 * @param {Sequence} sequence
 */
const textOf = ({ id, ...rest }) => layOut(rest);

/**
 * @param {Draft<Sequence>} draft
 * @param {AbortSignal} signal
 * @param {() => void} onSaved
 */
export function sequenceEditor(draft, signal, onSaved) {
  const [badge, verdict] = [h("span"), h("div", { class: "verdict row", id: "verdict", role: "status" })];
  let [savedText, timer] = [textOf(draft.document), 0];
  const box = textBox({ "aria-label": "The sequence, as JSON", "aria-describedby": "verdict" }, () => {
    showBadge();
    clearTimeout(timer);
    timer = setTimeout(() => attempt(check), CHECK_AFTER_MS);
  });
  signal.addEventListener("abort", () => clearTimeout(timer));
  box.text = savedText;
  const hasEdits = () => box.text !== savedText;
  guardEdits(hasEdits, signal);

  const showBadge = () => {
    const isSaved = !hasEdits() && !draft.isNew;
    setText(badge, !isSaved ? "Not saved" : draft.news ? "Out of date" : "Saved");
    badge.className = `badge ${isSaved && !draft.news ? "" : "warning"}`;
    setText(news, newsText("sequence", draft.news));
  };
  const news = h("p", { class: "news", role: "alert" });
  const hearNews = () => {
    if (draft.news !== "changed" || hasEdits()) return showBadge();
    draft.adoptNews();
    attempt(showStored);
  };
  draft.watch(hearNews, signal);
  // Steps depend on one another, so a blend of two people's would be a sequence that nobody has read.
  draft.merge = ([, mine, theirs]) => ({ value: mine, clashes: isEqual(mine, theirs) ? [] : ["The sequence"] });

  /** @type {(message: string, offset: number | null) => void} */
  const showMistake = (message, offset) => {
    box.mark(offset);
    const link = offset !== null && button(`Line ${box.lineAt(offset)}`, () => box.goTo(offset));
    fill(verdict, link, h("p", { class: "danger" }, message));
  };

  /** Shows what the server has said of the text, at the step or field that it names. */
  const showRefusal = (/** @type {string} */ message) => showMistake(message, blame(outline(box.text), message));

  /**
   * Null, with the mistake shown, unless the text is JSON.
   * @returns {Sequence | null}
   */
  const parse = () => {
    try {
      outline(box.text);
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      showMistake(`This is not JSON: ${error.message}.`, error.offset);
      return null;
    }
    return { ...JSON.parse(box.text), ...(draft.isNew ? {} : { id: draft.document.id }) };
  };

  let lastMistake = "";
  /** @param {boolean} [isUnasked] Then only another verdict replaces a bake's refusal. */
  const check = async (isUnasked = false) => {
    clearTimeout(timer);
    const [text, sequence] = [box.text, parse()];
    if (!sequence) return;
    /** @type {{error_messages: string[]}} */
    const { error_messages } = await api.post("/sequence/validate", sequence);
    const mistake = await named(error_messages[0] ?? "");
    if (text !== box.text || (isUnasked && mistake === lastMistake && verdict.hasChildNodes())) return;
    lastMistake = mistake;
    if (mistake) return showRefusal(mistake);
    box.mark(null);
    fill(verdict, h("p", { class: "muted" }, "No mistakes found."));
  };

  /**
   * Says whether the text is now stored. A name that the library lacks is no obstacle, since it may yet be added.
   * @param {Sequence} sequence
   */
  const store = async (sequence) => {
    const [text, before] = [box.text, draft.document];
    draft.document = sequence;
    const outcome = await draft.save().catch((error) => {
      draft.document = before;
      if (error.status !== 400) throw error;
      // The check below says the same, at its line.
      return "refused";
    });
    if (outcome === "cancelled") draft.document = before;
    if (outcome === "reloaded") box.text = textOf(draft.document);
    if (outcome === "saved" || outcome === "reloaded") {
      savedText = outcome === "saved" ? text : box.text;
      showBadge();
      onSaved();
    }
    await check();
    return outcome === "saved";
  };

  const save = async () => {
    const sequence = parse();
    const isSaved = sequence !== null && (await store(sequence));
    if (!isSaved) verdict.querySelector("button")?.click();
    return isSaved;
  };

  const showStored = async () => {
    box.text = savedText = textOf(draft.document);
    showBadge();
    onSaved();
    await check();
  };
  const restore = (/** @type {string} */ route) => draft.amend(route).then(showStored);
  const versions = !draft.isNew && versionsPanel("sequence", draft.document.id ?? "", signal, { hasEdits, restore });

  const tools = h("div", { class: "row" }, button("Save", save, { class: "primary" }));
  const heading = h("div", { class: "row spread" }, h("div", { class: "row" }, h("h2", {}, "Steps"), badge), tools);
  showBadge();
  keepFresh(() => check(true), { edits: ["animation", "creature", "fixture", "playlist", "robot", "sound"] }, signal);

  return {
    element: h("section", { class: "panel", "aria-label": "Editor" }, heading, news, box.element, verdict, versions),
    tools,
    hasEdits,
    stored: () => draft.document,
    abandon() {
      savedText = box.text;
    },
    /**
     * Saves, and then has the server work with the sequence. A refusal is also shown at the step it names.
     * @param {() => Promise<unknown>} work
     * @returns {Promise<{refusal?: Error}>}
     */
    async whenSaved(work) {
      // Even without edits, or someone else's version could run in place of the one that is shown.
      if (!(await save())) return { refusal: new Error("The text was not saved.") };
      try {
        await work();
        return {};
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (!hasEdits() && blame(outline(box.text), error.original) !== null) showRefusal(error.original);
        return { refusal: error };
      }
    },
  };
}
