"""Write simulated tracking data: eight animals, features on each frame, and the few clips that hold a chase.

python examples/behaviour/make_data.py FOLDER        # needs NumPy

A frame is a chase if the animal is fast and near its partner. FOLDER/clips.csv says which clips have one, and
FOLDER/by_frame/chases.csv which frames of some clips are one.
"""

import sys
from pathlib import Path

import numpy as np


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    frames, clips, chases = ["clip,frame,speed,distance,posture"], ["clip,animal,chase"], ["clip,frame,animal,chase"]
    for number in range(1200):
        clip, animal, length = f"{number:04}", f"mouse{number % 8}", int(random.integers(10, 30))
        speed, distance = random.gamma(2, 3, length), random.uniform(1, 40, length)
        is_chase = (speed > 14) & (distance < 5)
        for frame in range(length):
            # Trackers lose a value now and then, and sometimes jump.
            seen = "" if random.random() < 0.002 else f"{distance[frame] + 4000 * (random.random() < 0.001):.1f}"
            frames.append(f"{clip},{frame},{speed[frame]:.2f},{seen},{random.choice(['walk', 'rear', 'groom'])}")
            label = "" if number % 3 == 0 else "yes" if is_chase[frame] else "no"
            chases.append(f"{clip},{frame},{animal},{label}")
        clips.append(f"{clip},{animal},{'yes' if is_chase.any() else 'no'}")
    (folder / "by_frame").mkdir(parents=True)
    for name, rows in [("frames.csv", frames), ("clips.csv", clips), ("by_frame/chases.csv", chases)]:
        (folder / name).write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
