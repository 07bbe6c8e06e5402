#!/usr/bin/env python3
"""Writes all of config/demo but its haunt, from the key poses below. Run it from the project's root."""

import base64
import json
import math
import random
import struct
import wave
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

Json = dict[str, object]
Curve = Callable[[float], float]
"""A joint's offset from its rest, in DMX values, at a time in seconds."""

FOLDER = Path("config/demo")
FRAME_MS = 20
SAMPLE_RATE = 8000

# Each input's name, rest and speed limit.
CAST: dict[str, tuple[str, int, list[tuple[str, int, int]]]] = {
    "Corvin": (
        "A raven with opinions",
        1,
        [("head_turn", 128, 900), ("head_nod", 128, 900), ("head_tilt", 128, 900), ("beak", 10, 2500),
         ("wings", 20, 1100), ("body_lean", 110, 300)],
    ),
    "Hazel": (
        "An owl who has heard them all before",
        11,
        [("head_turn", 128, 450), ("head_tilt", 128, 400), ("eyelids", 210, 2500), ("beak", 10, 2000),
         ("chest", 128, 300)],
    ),
    "Mossback": (
        "A toad, mostly asleep",
        21,
        [("mouth", 10, 1500), ("throat", 60, 1200), ("eyelids", 90, 1200), ("crouch", 70, 600)],
    ),
}  # fmt: skip


def keys(*points: tuple[float, float]) -> Curve:
    """Eases from each (time, offset) to the next, starting at rest."""

    def at(time: float) -> float:
        for (start, low), (end, high) in pairwise([(0.0, 0.0), *points]):
            if start <= time < end:
                done = (time - start) / (end - start)
                return low + (high - low) * done**3 * (10 - 15 * done + 6 * done**2)
        return points[-1][1]

    return at


def glances(travel: float, *poses: tuple[float, float]) -> Curve:
    """Holds still between quick moves, as birds do. Each pose is (when it sets off, where to)."""
    points: list[tuple[float, float]] = []
    for time, offset in poses:
        points += [(time, points[-1][1] if points else 0), (time + travel, offset)]
    return keys(*points)


def pulses(depth: float, length: float, *times: float) -> Curve:
    """Blinks, croaks and flaps: out and back again."""
    return lambda now: sum(
        depth * math.sin(math.pi * (now - time) / length) ** 2 for time in times if 0 <= now - time < length
    )


def breathing(depth: float, period: float) -> Curve:
    return lambda time: depth * math.sin(2 * math.pi * time / period)


def speech(start: float, end: float, depth: float) -> Curve:
    """Syllables of uneven length and size."""
    dice = random.Random(f"{start} {end}")
    syllables: list[Curve] = []
    while start < end:
        length = 0.16 + 0.14 * dice.random()
        syllables.append(pulses(depth * (0.45 + 0.55 * dice.random()), length, start))
        start += length + (0.18 if dice.random() < 0.2 else 0)
    return together(*syllables)


def together(*curves: Curve) -> Curve:
    return lambda time: sum(curve(time) for curve in curves)


ANIMATIONS: dict[str, tuple[str, float, dict[str, dict[str, Curve]]]] = {
    "Evening chatter": ("Corvin holds forth, Hazel answers, and Mossback has the last word.", 12, {
        "Corvin": {
            "head_turn": glances(0.22, (0.5, 55), (2.1, 35), (3.3, 62), (7.6, -48), (8.8, 20), (11, 0)),
            "head_nod": together(pulses(-38, 0.5, 1.1, 2.4, 3.5), pulses(24, 1.2, 9.2)),
            "head_tilt": glances(0.2, (4.7, 52), (6.1, -34), (7.5, 0)),
            "beak": speech(0.9, 4.1, 190),
            "wings": pulses(85, 0.6, 2.3, 3.4),
            "body_lean": together(breathing(5, 3), keys((1, 40), (4, 46), (5.2, -12), (9, -12), (11.5, 0))),
        },
        "Hazel": {
            "head_turn": glances(0.9, (1.2, -78), (8.3, 70), (10.8, 0)),
            "head_tilt": glances(0.7, (2.8, -45), (4.4, 18), (7, 0)),
            "eyelids": together(pulses(-200, 0.36, 0.6, 3.9, 7.4, 7.9), pulses(-110, 1.8, 9.8)),
            "beak": pulses(130, 0.5, 5, 5.8, 6.3),
            "chest": together(breathing(22, 4), pulses(45, 0.5, 5, 5.8, 6.3)),
        },
        "Mossback": {
            "mouth": pulses(150, 0.7, 8.1),
            "throat": together(breathing(14, 1.5), pulses(165, 0.9, 7.3, 9)),
            "eyelids": keys((2, -70), (6.4, -70), (7, 120), (9.8, 120), (11.8, 0)),
            "crouch": keys((6.6, 0), (7.4, 65), (9.9, 65), (11.6, 0)),
        },
    }),
    "Startle": ("A twig snaps.", 5, {
        "Corvin": {
            "head_turn": glances(0.24, (0.1, -70), (1.2, 60), (2, -30), (3.6, 0)),
            "head_nod": keys((0.25, 70), (2.4, 50), (4.4, 0)),
            "beak": pulses(230, 0.34, 0.2, 0.62, 1.3),
            "wings": pulses(170, 0.5, 0.1, 0.6, 1.1),
            "body_lean": keys((0.5, -70), (2.4, -55), (4.8, 0)),
        },
        "Hazel": {
            "head_turn": glances(0.7, (0.3, -115), (3.6, 0)),
            "eyelids": together(keys((0.15, 45), (3, 45), (4.4, 0)), pulses(-230, 0.34, 2.4, 2.8)),
            "chest": together(keys((0.6, 70), (2.6, 60), (4.8, 0)), breathing(8, 1)),
        },
        "Mossback": {
            "throat": breathing(26, 0.5),
            "eyelids": keys((0.5, 0), (0.8, 160), (3.4, 160), (4.9, 0)),
            "crouch": keys((0.6, 0), (0.9, -62), (3.2, -62), (4.7, 0)),
        },
    }),
    "Lullaby": ("Hazel hums the other two to sleep.", 10, {
        "Corvin": {
            "head_nod": keys((2, 0), (4.5, -62), (4.9, -8), (8, -88), (9.9, -88)),
            "head_tilt": breathing(18, 5),
            "beak": pulses(170, 1.8, 1),
            "body_lean": together(breathing(6, 2.5), keys((8, 42))),
        },
        "Hazel": {
            "head_tilt": breathing(48, 2.5),
            "eyelids": keys((1.5, -90), (8, -90), (9.5, -190)),
            "beak": pulses(80, 1, 0.7, 1.9, 3.2, 4.4, 5.7, 7),
            "chest": breathing(34, 2.5),
        },
        "Mossback": {"throat": breathing(30, 2.5), "eyelids": keys((4, -85)), "crouch": keys((6, -50))},
    }),
    "Corvin looks about": ("Idle.", 6, {"Corvin": {
        "head_turn": glances(0.22, (0.8, -34), (2.6, 28), (4.9, 0)),
        "head_tilt": glances(0.2, (3.4, 24), (4.9, 0)),
        "body_lean": breathing(5, 3),
    }}),
    "Corvin preens": ("Idle.", 6, {"Corvin": {
        "head_turn": glances(0.4, (1, 88), (4.2, 0)),
        "head_nod": together(glances(0.4, (1.2, -55), (4, 0)), pulses(-16, 0.3, 2, 2.4, 3.1)),
        "wings": glances(0.5, (1, 48), (4.3, 0)),
        "body_lean": breathing(5, 3),
    }}),
    "Hazel watches": ("Idle.", 8, {"Hazel": {
        "head_turn": glances(1.2, (1.5, 40), (5.6, 0)),
        "eyelids": pulses(-200, 0.4, 1.3, 5.4),
        "chest": breathing(22, 4),
    }}),
    "Mossback dozes": ("Idle.", 6, {"Mossback": {"throat": breathing(14, 1.5), "eyelids": pulses(-70, 4, 1)}}),
}  # fmt: skip

# The pitch of each voice in "Evening chatter", in Hz, and the joint whose opening sounds it.
VOICES = {"Corvin": (520, "beak"), "Hazel": (350, "beak"), "Mossback": (95, "mouth")}

STANDBY = [90, -90, 180, 0, 0, 180]


def slug(name: str) -> str:
    return name.lower().replace(" ", "-")


def creature(name: str) -> Json:
    description, channel, inputs = CAST[name]
    return {
        "id": f"demo-{slug(name)}",
        "name": name,
        "description": description,
        "universe": 1,
        "channel_offset": channel,
        "idle_animation_ids": [
            f"demo-{slug(title)}" for title, (_, _, parts) in ANIMATIONS.items() if list(parts) == [name]
        ],
        "inputs": [
            {"name": joint, "slot": slot, "width": 1, "rest": rest, "max_speed": speed}
            for slot, (joint, rest, speed) in enumerate(inputs)
        ],
    }


def frame(name: str, curves: dict[str, Curve], time: float) -> str:
    values = [rest + (curves[joint](time) if joint in curves else 0) for joint, rest, _ in CAST[name][2]]
    return base64.b64encode(bytes(round(value) for value in values)).decode()


def animation(title: str) -> Json:
    note, seconds, parts = ANIMATIONS[title]
    sound = "evening-chatter.wav" if title == "Evening chatter" else ""
    times = [index * FRAME_MS / 1000 for index in range(round(seconds * 1000 / FRAME_MS))]
    return {
        "id": f"demo-{slug(title)}",
        "metadata": {"title": title, "note": note, "milliseconds_per_frame": FRAME_MS, "sound_file": sound},
        "tracks": [
            {"creature_id": f"demo-{slug(name)}", "frames": [frame(name, curves, time) for time in times]}
            for name, curves in parts.items()
        ],
        **({"joint_tracks": [arm_track()]} if sound else {}),
    }


def arm() -> Json:
    return {"id": "demo-arm", "name": "Arm", "model": "parol6", "link": {"kind": "sim"}}


def arm_track() -> Json:
    """It leans towards each speaker in turn, and ends where it began."""
    keys = {
        0: STANDBY,
        1.5: [55, -75, 190, 0, 25, 180],
        3: [55, -75, 190, 0, 25, 180],
        5: [110, -80, 170, 20, -20, 180],
        7: [80, -65, 200, -20, 35, 220],
        9: STANDBY,
    }
    return {"robot_id": "demo-arm", "times": list(keys), "positions": list(keys.values())}


def write_motion() -> None:
    """The file holds offsets, and the link file adds the standby pose."""
    rows = ["loop = 0", "# Time J1 J2 J3 J4 J5 J6"]
    for index in range(201):
        swell = math.sin(math.pi * index / 200) ** 2
        wave = swell * math.sin(2 * math.pi * index / 100)
        offsets = [-30 * swell, 10 * swell, 20 * swell, 20 * wave, 25 * wave, 0]
        rows.append(" ".join(f"{round(value, 4) + 0.0:g}" for value in [index / 50, *offsets]))
    links = [
        {
            "Source": {"Path": "root/MotionPlayer/output", "Index": joint, "Length": 1},
            "Destination": {"Path": "root/Robots/demo-arm", "Index": joint},
            "Offset": offset,
        }
        for joint, offset in enumerate(STANDBY)
    ]
    folder = FOLDER.with_name("demo-motion")
    (folder / "motionfiles").mkdir(parents=True, exist_ok=True)
    (folder / "motionfiles/00_Wave.csv").write_text("\n".join(rows) + "\n")
    linking = {"Version": "1.0.0", "Groups": [{"Name": "Demo", "SystemMode": "All", "Links": links}]}
    (folder / "motion-player.link.json").write_text(json.dumps(linking, indent=2) + "\n")


def lantern() -> Json:
    def pattern(name: str, red: int, green: int, blue: int, fade_in_ms: int) -> Json:
        values = [
            {"channel": "red", "value": red},
            {"channel": "green", "value": green},
            {"channel": "blue", "value": blue},
        ]
        return {"id": slug(name), "name": name, "values": values, "fade_in_ms": fade_in_ms, "fade_out_ms": 1000}

    def binding(reason: str, pattern_id: str) -> Json:
        return {"creature_id": "demo-corvin", "on_reason": reason, "on_state": "running", "pattern_id": pattern_id}

    return {
        "id": "demo-lantern",
        "name": "Lantern",
        "type": "light",
        "assigned_universe": 1,
        "channel_offset": 31,
        "channels": [
            {"offset": offset, "name": name, "kind": f"color_{name}"}
            for offset, name in enumerate(["red", "green", "blue"])
        ],
        "patterns": [pattern("Warm", 255, 150, 40, 800), pattern("Moonlight", 20, 40, 110, 2000)],
        "bindings": [binding("play", "warm"), binding("playlist", "warm"), binding("idle", "moonlight")],
    }


def playlist() -> Json:
    items = [{"animation_id": f"demo-{name}", "weight": 1} for name in ["evening-chatter", "startle", "lullaby"]]
    return {"id": "demo-evening", "name": "Evening", "mode": "ordered", "gap_ms": 4000, "items": items}


def scene() -> Json:
    """A belt brings a treat to the hatch, where it breaks a beam."""
    belt = {"pose": [600, 0, 20, 0, 0, 90], "size": [1200, 120, 100]}
    return {
        "id": "demo-porch",
        "name": "Porch",
        "props": [{"name": "treat", "pose": [600, -400, 20, 0, 0, 0], "shape": {"box": [40, 40, 40]}}],
        "sensors": [{"name": "hatch", "beam": {"from": [500, 200, 20], "to": [700, 200, 20]}}],
        "movers": [{"name": "treat belt", "kind": "conveyor", "zone": belt, "speed": 200}],
    }


def sequence() -> Json:
    def belt(command: str) -> Json:
        return {"mover": {"name": "treat belt", "command": command}}

    trick = [{"name": "trick", "do": [{"play": "Startle"}]}]
    treat = [
        {"name": "fetch", "do": [belt("start")], "until": {"signal": "hatch"}},
        {"name": "offer", "do": [belt("stop"), {"play": "Corvin looks about"}]},
    ]
    arms = [{"when": {"signal": "grown_up"}, "steps": trick}, {"when": "otherwise", "steps": treat}]
    knock = [{"at": 1, "set": {"knock": True}}]
    return {
        "id": "demo-trick-or-treat",
        "name": "Trick or treat",
        "signals": {"knock": False, "grown_up": False},
        "steps": [{"name": "wait", "until": {"rising": "knock"}}, {"name": "who", "select": arms}],
        "scenarios": {"child": {"events": knock}, "parent": {"signals": {"grown_up": True}, "events": knock}},
        "expect": [{"scenario": "child", "step": "fetch", "end": [3.5, 4.5], "no_limit_hit": True}],
    }


def write_chatter() -> None:
    """Each voice is a few harmonics, as loud as its mouth is open, and rising in pitch as it opens."""
    samples = [0.0] * (9 * SAMPLE_RATE)
    for name, (pitch, joint) in VOICES.items():
        phase = 0.0
        for index in range(len(samples)):
            opening = ANIMATIONS["Evening chatter"][2][name][joint](index / SAMPLE_RATE) / 190
            phase += 2 * math.pi * pitch * (1 + 0.2 * opening) / SAMPLE_RATE
            harmonics = [1] if name == "Hazel" else [1, 2, 3, 4]
            samples[index] += 0.15 * opening * sum(math.sin(n * phase) / n for n in harmonics)
    (FOLDER / "sounds").mkdir(exist_ok=True)
    with wave.open(str(FOLDER / "sounds/evening-chatter.wav"), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes(b"".join(struct.pack("<h", round(32767 * sample)) for sample in samples))


def write(kind: str, name: str, document: Json, indent: int | None = 2) -> None:
    path = FOLDER / kind / f"{slug(name)}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, indent=indent) + "\n")


def main() -> None:
    for name in CAST:
        write("creatures", name, creature(name))
    for title in ANIMATIONS:
        write("animations", title, animation(title), indent=None)
    write("fixtures", "Lantern", lantern())
    write("playlists", "Evening", playlist())
    write("robots", "Arm", arm())
    write("scenes", "Porch", scene())
    write("sequences", "Trick or treat", sequence())
    write_chatter()
    write_motion()


if __name__ == "__main__":
    main()
