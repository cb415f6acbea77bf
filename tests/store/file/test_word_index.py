import random
from collections import Counter

from app.store.file.columns import Columns
from app.store.file.word_index import WordIndex


def test_it_agrees_with_plain_counting_across_runs_changes_and_deletions():
    chance, index, notes = random.Random(0), WordIndex(Columns()), {}
    index.make_room(400)
    vocabulary = [chance.randrange(2**31) for _ in range(300)] + [2**31 - 1, 2**16, 1]
    for _ in range(12):
        rows = chance.sample(range(400), 100)
        terms = [chance.choices(vocabulary, k=chance.choice([0, 1, 30, 700, 700])) for _ in rows]
        index.put(dict(zip(rows, terms, strict=True)))
        notes |= dict(zip(rows, map(Counter, terms), strict=True))
        index.delete(rows[:5])
        notes = {row: counts for row, counts in notes.items() if row not in rows[:5]}
        for term in vocabulary[-20:]:
            rows, counts = index.holders(term)
            found = sorted(zip(rows.tolist(), counts.tolist(), strict=True))
            assert found == sorted((row, held[term]) for row, held in notes.items() if held[term])
