// A spreadsheet's row of headings: finding it, and giving its columns other headings.

/** The server looks no further for the headings. */
const MOST_TITLE_ROWS = 32;
const TIME =
  /^\W*((t|time|timestamp)(\W|_)*(in\W+)?)?(s|secs?|seconds|ms|millis|milliseconds)\W*$|^\W*(t|time|timestamp)\W*$/i;
const UNIT = /\s*(\([^()]*\)|\[[^[\]]*\]|[%°])$/;

/**
 * In the encodings that the server reads.
 * @param {Uint8Array} bytes
 */
export function decodeSheet(bytes) {
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()];
  try {
    return new TextDecoder(marked ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

/**
 * @param {string} line
 * @param {string} separator
 */
function cellsOf(line, separator) {
  const cell = new RegExp(`(?:^|[${separator}]) *(?:"((?:[^"]|"")*)" *|([^${separator}]*))`, "g");
  // A first cell that is empty would be matched with the separator after it.
  return [...` ${line}`.matchAll(cell)].map(([, quoted, bare]) => (quoted?.replaceAll('""', '"') ?? bare).trim());
}

/**
 * The columns beside the time's, and a function that gives the sheet with some of them headed anew. Their units stay.
 * @param {string} text
 */
export function headerOf(text) {
  for (const [row, { 0: line, index }] of [...text.slice(0, 1 << 20).matchAll(/[^\r\n]+/g)].entries()) {
    if (row > MOST_TITLE_ROWS) break;
    for (const separator of ["\t", ";", ",", "|"]) {
      const cells = cellsOf(line, separator);
      const time = cells.findIndex((cell) => TIME.test(cell));
      if (time < 0 || cells.length < 2) continue;
      const rehead = (/** @type {Map<number, string>} */ names) => {
        const headings = cells.map((cell, place) =>
          names.has(place) ? names.get(place) + (cell.match(UNIT)?.[0] ?? "") : cell,
        );
        const header = headings.map((heading) => `"${heading.replaceAll('"', '""')}"`).join(separator);
        return text.slice(0, index) + header + text.slice(index + line.length);
      };
      const columns = cells
        .map((heading, place) => ({ heading, place }))
        .filter(({ heading, place }) => heading && place !== time);
      return { columns, rehead };
    }
  }
  return undefined;
}
