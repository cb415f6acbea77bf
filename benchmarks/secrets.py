"""How much of real conversations the privacy rules take out, and how fast they read.

python -m benchmarks.secrets DATA [--show]
"""

import argparse
import json
import time
from pathlib import Path

from app.language.keepable import keepable
from app.language.privacy import asks_to_forget, is_off_the_record
from app.language.secrets import secrets_in


def exchanges_in(folder: Path) -> list[tuple[str, str]]:
    people = [json.loads(path.read_bytes()) for path in sorted(folder.glob("*.json"))]
    conversations = [conversation for person in people for conversation in person["conversations"]]
    return [(one["prompt"], one["reply"]) for conversation in conversations for one in conversation["exchanges"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets, which holds real/")
    parser.add_argument("--show", action="store_true", help="print all that is taken out")
    options = parser.parse_args()
    exchanges = exchanges_in(options.data / "real")
    texts = [text for exchange in exchanges for text in exchange]
    size = sum(map(len, texts))
    masked = [(secret, text) for text in texts for secret in secrets_in(text)]
    dropped = [prompt for prompt, _ in exchanges if is_off_the_record(prompt) or asks_to_forget(prompt)]
    if options.show:
        for secret, text in masked:
            start = text.index(secret)
            print(f"masked {secret!r} in {text[max(start - 50, 0) : start + len(secret) + 20]!r}")
        for prompt in dropped:
            print(f"dropped {prompt[:500]!r}")

    started = time.process_time()
    for exchange in exchanges:
        keepable(*exchange)
    seconds = time.process_time() - started
    print(f"{len(exchanges):,} exchanges, {size:,} characters, read at {size / seconds / 1e6:.1f} million a second")
    print(f"{len(masked)} values masked, {sum(len(secret) for secret, _ in masked):,} characters in all")
    print(f"{len(dropped)} exchanges dropped as off the record or as a request to forget")


if __name__ == "__main__":
    main()
