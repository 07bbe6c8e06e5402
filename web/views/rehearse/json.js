// JSON as a person edits it: laid out compactly, and read with the place of every value.
//
// `JSON.parse` gives no places, and each browser words its errors differently.

const WIDTH = 60;

const SPACE = /[ \t\r\n]*/y;
const STRING = /"(?:[^"\\\n]|\\.)*"/y;
const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

/** @typedef {{offset: number, value?: unknown, children: Map<string, Node>}} Node A list's children go by index. */

export class Mistake extends Error {
  /**
   * @param {string} message
   * @param {number} offset
   */
  constructor(message, offset) {
    super(message);
    this.offset = offset;
  }
}

/**
 * Whatever fits on one line stays on one.
 * @param {unknown} value
 * @param {string} [indent]
 * @param {number} [taken] The columns that its key takes.
 * @returns {string}
 */
export function layOut(value, indent = "", taken = 0) {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const [isList, inner] = [Array.isArray(value), `${indent}  `];
  const [open, close] = isList ? "[]" : "{}";
  const members = Object.entries(value).map(([key, member]) => {
    const label = isList ? "" : `${JSON.stringify(key)}: `;
    return label + layOut(member, inner, label.length);
  });
  const line = open + members.join(", ") + close;
  if (indent.length + taken + line.length <= WIDTH && !line.includes("\n")) return line;
  return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${indent}${close}`;
}

/**
 * Throws a {@link Mistake} unless the text is JSON.
 * @param {string} text
 */
export function outline(text) {
  let at = 0;

  const take = (/** @type {RegExp} */ pattern) => {
    pattern.lastIndex = at;
    const found = pattern.exec(text)?.[0] ?? "";
    at += found.length;
    return found;
  };
  const skip = (/** @type {string} */ mark) => {
    take(SPACE);
    const isThere = text[at] === mark;
    if (isThere) at++;
    return isThere;
  };
  /** @type {(pattern: RegExp, wanted: string) => unknown} */
  const literal = (pattern, wanted) => {
    const start = at;
    try {
      return JSON.parse(take(pattern));
    } catch {
      throw new Mistake(`expected ${wanted}`, start);
    }
  };

  /** @type {(close: string) => Node["children"]} */
  const members = (close) => {
    const children = new Map();
    while (!skip(close)) {
      const offset = at;
      const key = close === "]" ? `${children.size}` : literal(STRING, "a key in double quotes");
      if (children.has(key)) throw new Mistake(`the key "${key}" is given twice`, offset);
      if (close === "}" && !skip(":")) throw new Mistake("expected a colon after the key", offset);
      children.set(key, { ...node(), offset });
      // What is missing belongs after the value, and not on the line where that is noticed.
      const end = at;
      if (skip(close)) break;
      if (!skip(",")) throw new Mistake(`expected a comma or ${close}`, end);
      if (skip(close)) throw new Mistake(`there is a comma too many before ${close}`, end);
    }
    return children;
  };

  /** @returns {Node} */
  const node = () => {
    take(SPACE);
    const offset = at;
    if (skip("{")) return { offset, children: members("}") };
    if (skip("[")) return { offset, children: members("]") };
    const value =
      text[at] === '"'
        ? literal(STRING, "text with a closing quote and valid escapes")
        : literal(SCALAR, "a value, such as a number or text in double quotes");
    return { offset, value, children: new Map() };
  };

  const root = node();
  take(SPACE);
  if (at < text.length) throw new Mistake("expected nothing more after the end", at);
  return root;
}
