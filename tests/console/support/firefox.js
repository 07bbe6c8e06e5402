// What Playwright does amiss in Firefox, put right so that the tests can be the same in both browsers.

/** Its `fill` sets the value from a script: a number is added to the old one, and no `change` follows. */
function typeForFill(locators) {
  const { fill } = locators;
  locators.fill = async function (text, options) {
    const isTyped = await this.evaluate(({ type }) =>
      ["text", "textarea", "number", "search", "password"].includes(type),
    );
    if (!isTyped || !text) return fill.call(this, text, options);
    await this.locator(":scope:read-write").selectText();
    await this.page().evaluate((typed) => document.execCommand("insertText", false, typed), text);
  };
}

/** Firefox does not count its two clicks as one double click. */
function completeDoubleClicks(page) {
  const clickTwice = page.mouse.dblclick.bind(page.mouse);
  page.mouse.dblclick = async (clientX, clientY) => {
    await clickTwice(clientX, clientY);
    await page.evaluate(
      (at) => document.elementFromPoint(at.clientX, at.clientY).dispatchEvent(new MouseEvent("dblclick", at)),
      { clientX: Math.round(clientX), clientY: Math.round(clientY), bubbles: true },
    );
  };
}

let areLocatorsMended = false;

export function mendDriver(page) {
  if (!areLocatorsMended) typeForFill(Object.getPrototypeOf(page.locator("body")));
  areLocatorsMended = true;
  completeDoubleClicks(page);
}
