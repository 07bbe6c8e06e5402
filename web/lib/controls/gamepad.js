// Finds the gamepad, and says what to do if there is none.

const INSECURE =
  "Browsers allow gamepads only on localhost or HTTPS, and this page is on neither. Open it on the server itself, " +
  "or give the server tls_certificate and tls_key in its settings, and open this address with https://. " +
  "The pads and sliders work without that.";

/** @returns {Gamepad[]} */
function connected() {
  if (!isSecureContext || !navigator.getGamepads) return [];
  return [...navigator.getGamepads()].flatMap((gamepad) => (gamepad?.connected ? [gamepad] : []));
}

/** Keeps to one gamepad, so that a second one never takes over by itself. */
export class GamepadChoice {
  /** @type {number | undefined} */
  #index;

  /** Its present state, or undefined if it has gone. */
  get current() {
    return connected().find((gamepad) => gamepad.index === this.#index);
  }

  /** Chooses one on which a button is down, or else stays with the present one, or else takes the first. */
  choose() {
    const all = connected();
    const pressed = all.find((gamepad) => gamepad.buttons.some((button) => button.pressed));
    this.#index = (pressed ?? this.current ?? all[0])?.index;
  }

  /** Whether there was one, and it has gone. */
  get isLost() {
    return this.#index !== undefined && !this.current;
  }

  get advice() {
    if (!isSecureContext) return INSECURE;
    const gamepad = this.current;
    if (!gamepad) return "No gamepad. Connect one and press any of its buttons.";
    const others = connected().length > 1 ? " To use another, let go and press one of its buttons." : "";
    return `Gamepad: ${gamepad.id}.${others}`;
  }
}
