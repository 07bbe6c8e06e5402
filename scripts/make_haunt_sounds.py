#!/usr/bin/env python3
"""Writes the voices and the music of the demo's haunt. Run it from the project's root, with espeak-ng and sox installed."""

import math
import struct
import subprocess
from pathlib import Path

FOLDER = Path("config/demo/sounds")
RATE = 16000

# Each speaker's espeak-ng variant, pitch and words a minute.
VOICES = {
    "tibia": ("m3", 20, 150),
    "fibula": ("m7", 70, 175),
    "griselda": ("f4", 85, 140),
    "corvin": ("croak", 60, 160),
}

LINES = {
    "tibia-who": "Who is on our mat?",
    "fibula-nobody": "Some body. Lucky them.",
    "tibia-go": "Then let us keep it!",
    "griselda-soup": "My soup wants one more thing.",
    "corvin-you": "You! You!",
    "fibula-behind": "Do not look behind you.",
    "griselda-boo": "Too late, my dear!",
    "fibula-hello": "Hello, little one.",
    "tibia-costume": "What a fine costume.",
}

# A waltz for a music box, as semitones above A, with one note to a beat.
TUNE = [0, 3, 7, 8, 7, 3, 2, 5, 8, 11, 8, 5, 0, 3, 7, 12, 10, 7, 8, 5, 2, -1, 2, 7]
BEAT = 0.45


def encode(name: str, sound: bytes, *sox_format: str) -> None:
    target = FOLDER / f"{name}.ogg"
    subprocess.run(["sox", "-R", *sox_format, "-", "-r", str(RATE), "-C", "0", target], input=sound, check=True)


def speak(name: str, words: str) -> bytes:
    variant, pitch, speed = VOICES[name.split("-")[0]]
    command = [
        "espeak-ng",
        "--stdout",
        "-z",
        "-a",
        "80",
        "-v",
        f"en+{variant}",
        "-p",
        str(pitch),
        "-s",
        str(speed),
        words,
    ]
    return subprocess.run(command, capture_output=True, check=True).stdout


def music_box() -> bytes:
    """The last notes ring on into the first, so that the loop has no seam."""
    samples = [0.0] * round(len(TUNE) * BEAT * RATE)
    for beat, note in enumerate(TUNE):
        for index in range(3 * RATE):
            time = index / RATE
            turn = 2 * math.pi * 440 * 2 ** (note / 12) * time
            ring = min(1, 200 * time) * math.exp(-2.5 * time) * (math.sin(turn) + 0.2 * math.sin(4 * turn))
            samples[(round(beat * BEAT * RATE) + index) % len(samples)] += 0.2 * ring
    return b"".join(struct.pack("<h", round(32767 * sample)) for sample in samples)


def main() -> None:
    for name, words in LINES.items():
        encode(name, speak(name, words), "--ignore-length", "-t", "wav")
    encode("music-box", music_box(), "-t", "s16", "-L", "-r", str(RATE), "-c", "1")


if __name__ == "__main__":
    main()
