// What the tests of the Animate view share.

export const control = (page, name) => page.getByLabel(name, { exact: true });
export const menu = (page, name) => page.getByRole("combobox", { name, exact: true });
export const repeat = (count, item) => Array(count).fill(item);

export async function type(page, values) {
  for (const [label, value] of Object.entries(values)) {
    await control(page, label).fill(`${value}`);
    await control(page, label).blur();
  }
}

/** A second of sound, with a tone from 0.4 s to 0.8 s. */
export function wav() {
  const header = "52494646a43e000057415645666d74201000000001000100401f0000803e00000200100064617461803e0000";
  const samples = new Int16Array(8000).map((_, at) => (at >= 3200 && at < 6400 ? 20_000 * Math.sin(at / 3) : 0));
  return Buffer.concat([Buffer.from(header, "hex"), Buffer.from(samples.buffer)]);
}
