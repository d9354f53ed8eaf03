"""Give each stem a vector, so that words of like meaning, in any language, get like weights.

`python -m training.vectors FILE` needs sentence-transformers, and a few minutes. Only training
uses the model: the screen ships the resulting weights.
"""

import unicodedata
from collections import defaultdict
from pathlib import Path

import click
import numpy as np
from sentence_transformers import SentenceTransformer
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from memsieve.signals.folding import fold, letters_of
from memsieve.signals.steering import stems

MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SCRIPTS = ("LATIN", "CYRILLIC", "ARABIC", "DEVANAGARI", "HANGUL", "CJK", "HIRAGANA", "KATAKANA")
DIMENSIONS = 200
WORD_START = "▁"


def whole_words(tokenizer) -> list[str]:
    """The model's own words, the commonest first. In CJK, no mark shows where one starts."""
    return [
        piece.lstrip(WORD_START).lower()
        for piece, _ in sorted(tokenizer.get_vocab().items(), key=lambda entry: entry[1])
        if (piece.startswith(WORD_START) and len(piece) > 3) or "\u3040" <= piece[0] <= "\u9fff"
    ]


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def main(file: Path) -> None:
    model = SentenceTransformer(MODEL)
    written = " ".join(p.read_text("utf-8") for p in sorted(Path(__file__).parent.glob("data/*")))
    spellings = defaultdict(list)
    for word in dict.fromkeys([*whole_words(model.tokenizer), *written.lower().split()]):
        found = stems(letters_of(fold(word)))
        is_word = all(unicodedata.category(char)[0] in "LM" for char in word)
        if len(found) == 1 and is_word and unicodedata.name(word[0], "").startswith(SCRIPTS):
            spellings[found.pop()].append(word)
    commonest = [words[0] for words in spellings.values()]
    vectors = model.encode(commonest, batch_size=512, show_progress_bar=True)
    # Halfway to whitening, so that the few strongest directions do not drown the rest.
    pca = PCA(DIMENSIONS, random_state=0).fit(vectors)
    vectors = normalize(pca.transform(vectors) * pca.explained_variance_**-0.25)
    np.savez(file, stems=list(spellings), vectors=vectors)


if __name__ == "__main__":
    main()
